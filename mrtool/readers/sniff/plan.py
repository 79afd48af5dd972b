"""From the samples of all inputs to one way of reading them."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.options.reading import ReadOptions
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.sniff import dialect, grid, words
from mrtool.readers.sniff.headers import Evidence, Header, find_header
from mrtool.readers.sources import LIST_MARK, TEXT, TextSample, TextSource, sample_of

if TYPE_CHECKING:
    from mrtool.readers.sniff.roles import Roles

_SEPARATOR_LINE = r'"?sep=([ -~\t])"?[,;]*\n'  # Excel's way to declare the delimiter
_DIALECT_CHARACTERS, _MOST_ITEMS, _TOP_ROWS = 1 << 16, 100_000, 4
_AS_BASKETS = {"if each row is a basket": ["--layout", "baskets"]}


@dataclass(frozen=True)
class SniffedFile:
    """One source, with the first of its rows below any header."""

    source: TextSource
    rows: list[list[str]]
    names: list[str] | None = None
    has_header: bool = False
    is_marked: bool = True
    """Whether it showed its delimiter."""


class ReadPlan(NamedTuple):
    """With no roles, the sheets are plain baskets. Otherwise each has distinct names."""

    sheets: list[SniffedFile]
    roles: "Roles | None"


def plan(samples: list[TextSample], options: ReadOptions, files: FileSystem) -> ReadPlan:
    """Say how to read some files that are not blank, or refuse them before any long work."""
    sheets, lead = _sheets(samples, options, files)
    if lead is None:
        sheets = _share_delimiter(sheets)
        names = _implied_names(sheets, options)
        if names is None:
            return ReadPlan(sheets, None)
        sheets = [replace(sheet, names=names) for sheet in sheets]
        lead = sheets[0]
    from mrtool.readers.sniff.columns import plan_columns

    return plan_columns(sheets, lead, options)


class _Others(NamedTuple):
    """What other files have shown."""

    lead: SniffedFile | None
    """The first that names its columns."""
    items: set[str]
    """The cells of the first few that do not."""
    tops: list[list[str]]
    """Their first rows, of which one may yet turn out to be a header."""

    def have_as_items(self, names: list[str]) -> bool:
        is_common = 2 * len(self.items.intersection(names)) > len(names)
        return self.lead is None and is_common and names not in self.tops


def _sheets(
    samples: list[TextSample], options: ReadOptions, files: FileSystem
) -> tuple[list[SniffedFile], SniffedFile | None]:
    sheets: list[SniffedFile] = []
    others = _Others(None, set(), [])
    for sample in samples:
        sheet = _like(sheets[-1], sample, options, others) if sample.is_brief and sheets else None
        if sheet is None:
            whole = sample_of(sample.source, files) if sample.is_brief else sample
            sheet = _sheet(whole, options, others)
        if others.lead is None and sheet.names:
            others = others._replace(lead=sheet)
            # A file with no rows has a header only in the light of this one.
            for position, earlier in enumerate(samples[: len(sheets)]):
                if earlier.is_whole and (again := _sheet(earlier, options, others)).has_header:
                    sheets[position] = again
        elif others.lead is None and not sample.is_brief and len(others.items) < _MOST_ITEMS:
            others.items.update(*sheet.rows)
            others.tops.extend(sheet.rows[:_TOP_ROWS])
        sheets.append(sheet)
    return sheets, others.lead


def _like(
    before: SniffedFile, sample: TextSample, options: ReadOptions, others: _Others
) -> SniffedFile | None:
    """A brief sample is enough, if it shows a file that is laid out as the one before it."""

    def form(sheet: SniffedFile) -> tuple[object, ...]:
        return sheet.source.delimiter, sheet.source.skipped_lines, sheet.names

    try:
        sheet = _sheet(sample, options, others)
    except InputError:
        return None
    return sheet if form(sheet) == form(before) else None


def _sheet(sample: TextSample, options: ReadOptions, others: _Others) -> SniffedFile:
    source, text, lead = sample.source, sample.text, others.lead
    if source.schema:
        rows = [row.cells for row in grid.read_rows(text, ",")]
        return SniffedFile(source, rows, source.schema.names)
    if not options.layout:
        dialect.refuse_other_formats(source.name, text)
    if source.format == "SPMF":
        return SniffedFile(source, [])
    declared = re.match(_SEPARATOR_LINE, text)
    text, above = (text[declared.end() :], 1) if declared else (text, 0)
    given = options.delimiter or (declared[1] if declared else None)
    given = given if source.format == TEXT else ","
    known = lead.names if lead and lead.names else []
    delimiter, header = _best_header(source.name, text, given, options, known)
    if header and _is_accepted(source.name, header, options, others):
        source = replace(source, delimiter=delimiter, skipped_lines=above + header.line)
        return SniffedFile(source, header.body, header.names, has_header=True)
    start = text[: text.find("\n", _DIALECT_CHARACTERS) + 1 or None]
    if not given and re.fullmatch(r"(?:\s*(?:\[.*\]|\{.*\})[ \t]*(?:\n|\Z))+\s*", start):
        lines = [[line.strip()] for line in start.split("\n") if line.strip()]
        return SniffedFile(replace(source, delimiter=LIST_MARK), lines, ["items"])
    found = given or (lead and lead.source.schema is None and lead.source.delimiter)
    found = found or (delimiter if header and options.has_columns else None)
    found = found or dialect.find_delimiter(source.name, start)
    delimiter = found or dialect.plain_delimiter(source.name, start)
    title = 0 if options.layout == "baskets" else dialect.title_lines(start, delimiter)
    source = replace(source, delimiter=delimiter, skipped_lines=above + title)
    is_plain = delimiter == dialect.SPACE and not options.has_columns and not text.startswith('"')
    below = [] if is_plain else grid.read_rows(text, delimiter)
    is_marked = bool(found) or dialect.repeats_words(start)
    return SniffedFile(
        source, [row.cells for row in below if row.line > title], is_marked=is_marked
    )


def _best_header(
    name: str, text: str, given: str | None, options: ReadOptions, known: list[str]
) -> tuple[str, Header | None]:
    """The delimiter under which the text has the best header, and that header."""
    marks = [given] if given else [mark for mark in dialect.PUNCTUATION if mark in text]
    if not marks:
        is_one_column = dialect.plain_delimiter(name, text) != dialect.SPACE
        marks = [","] * is_one_column + [dialect.SPACE] * options.has_columns
        if not marks and words.names_items(text.partition("\n")[0]):
            marks = [","]
    if given == dialect.SPACE and not options.has_columns:
        return given, None
    headers = {
        mark: find_header(rows, options, known)
        for mark in marks
        if (rows := grid.read_rows(text, mark))
    }

    def rank(mark: str) -> tuple[bool, int, float, int]:
        evidence, names, _, body = headers[mark]
        regular = sum(len(row) == len(names) for row in body) / max(1, len(body))
        # A decimal comma can look like a delimiter, but it is not in every row.
        is_divided = len(names) > 1 or evidence == Evidence.NAMES
        return is_divided, evidence * (evidence > Evidence.NONE), regular, len(names)

    best = max(headers, key=rank, default=None)
    return (best, headers[best]) if best else (",", None)


def _is_accepted(name: str, header: Header, options: ReadOptions, others: _Others) -> bool:
    """Whether the likeliest header is one."""
    evidence, first, lead = header.evidence, ", ".join(header.names[:3]), others.lead
    if options.header is not None:
        return options.header
    if evidence == Evidence.NAMES:
        return True
    if any(not column.isdigit() for column in options.named_columns) and not lead:
        return evidence > Evidence.DATA  # the message for a name that is not there will list these
    if options.layout == "baskets" or others.have_as_items(header.names):
        return False
    if lead or (evidence >= Evidence.COLUMNS and len(header.names) > 1):
        return evidence >= (Evidence.TYPES if lead else Evidence.COLUMNS)
    if options.has_columns:
        recurs = any(cell in grid.column(header.body, at) for at, cell in enumerate(header.names))
        if evidence == Evidence.DATA and not recurs and options.layout == "table":
            choices = {"if it names the columns": ["--header"], "if not": ["--no-header"]}
            raise AmbiguousInputError(f"{name} starts with {first}, which may be data", choices)
        return evidence > Evidence.DATA
    if evidence == Evidence.UNLIKE:
        raise AmbiguousInputError(
            f"{name} starts with {first}, which may be a header",
            _AS_BASKETS
            | {
                "if it is a header above baskets": ["--layout", "baskets", "--header"],
                "if it is a table's header": ["--layout", "table"],
            }
            | ({"for order lines": ["--layout", "long"]} if len(header.names) == 2 else {}),
        )
    return False


def _share_delimiter(sheets: list[SniffedFile]) -> list[SniffedFile]:
    """A part that holds only baskets of one item shows no delimiter, but its neighbours do."""
    marks = (sheet.source.delimiter for sheet in sheets if sheet.is_marked)
    shared = next((mark for mark in marks if mark != dialect.SPACE), None)
    return [
        sheet
        if sheet.is_marked or shared is None
        else replace(sheet, source=replace(sheet.source, delimiter=shared))
        for sheet in sheets
    ]


def _implied_names(sheets: list[SniffedFile], options: ReadOptions) -> list[str] | None:
    """Names for the columns of files with no header, or None if they are plain baskets."""
    rows = [row for sheet in sheets for row in sheet.rows]
    if not rows:
        return None
    widths = Counter(map(grid.width, rows))
    if options.has_columns:
        usual = Counter(map(len, rows)).most_common(1)[0][0]
        count = max(widths) if options.layout in (None, "baskets") else min(usual, max(widths))
        return [f"column{number}" for number in range(1, count + 1)]
    if options.layout:
        return None
    is_counted = all(_starts_with_id(sheet.rows) for sheet in sheets)
    if max(widths) == 1 or (max(widths) == 2 and grid.are_distinct(grid.column(rows, 0))):
        lists = grid.column(rows, max(widths) - 1)
        if options.item_separator or grid.list_separator(lists, is_promised=False):
            return ["id", "items"][-max(widths) :]
    if is_counted and len(widths) > 1:
        return ["id", *(f"item{number}" for number in range(1, max(3, *widths)))]
    if any(sheet.source.delimiter != dialect.SPACE for sheet in sheets):
        _refuse_columns(sheets[0].source.name, rows, widths)
    return None


def _starts_with_id(rows: list[list[str]]) -> bool:
    first = [row[0] for row in rows]
    if not grid.counts_up(first):
        return False
    return grid.shape(first[0]) not in {grid.shape(cell) for row in rows for cell in row[1:]}


def _refuse_columns(name: str, rows: list[list[str]], widths: Counter[int]) -> None:
    """Stop at rows of one width, whose columns may mean something. Padded baskets pass."""
    usual, count = widths.most_common(1)[0]
    if len(rows) < 2 or usual < 2 or count < 0.9 * len(rows):
        return
    has_words = not all(words.is_quantity(cell) for row in rows[:20] for cell in row if cell)
    if (has_words and grid.wanders(rows)) or (len(widths) > 1 and not grid.keeps_to_columns(rows)):
        return
    columns = ["--basket-column", "1", "--item-column", "2"]
    layout = "onehot" if grid.are_flags([cell for row in rows for cell in row]) else "table"
    raise AmbiguousInputError(
        f"{name} has no header, and {usual} cells in a row, so its columns may mean something",
        _AS_BASKETS
        | {
            "for order lines": ["--no-header", *columns],
            "for a table": ["--no-header", "--layout", layout],
        },
    )
