"""Sniffing one file: its delimiter, its title, and whether it has a header."""

import re
from dataclasses import dataclass, field, replace

from mrtool.dataset.values import LIST_MARK
from mrtool.options.read import ReadOptions
from mrtool.readers.ambiguity import AS_BASKETS, AS_ORDER_LINES, AmbiguousInputError
from mrtool.readers.request import ReadRequest
from mrtool.readers.sniff import dialect, grid, inherited, words
from mrtool.readers.sniff.headers import Evidence, HeaderCandidate, find_header, names_in_options
from mrtool.readers.sources import TEXT, InputFile, TextSample

_SEPARATOR_LINE = r'"?sep=([ -~\t])"?[,;]*\n'  # Excel's way to declare the delimiter
_LIST_ON_EACH_LINE = r"(?:\s*(?:\[.*\]|\{.*\})[ \t]*(?:\n|\Z))+\s*"
_DIALECT_SAMPLE_CHARACTERS = 1 << 16
_NAMES_IN_MESSAGE = 3


@dataclass(frozen=True)
class SniffedFile:
    """One file, whose `source` now has its delimiter and the number of lines to skip."""

    source: InputFile
    rows: list[list[str]]
    """The first rows below any title and header. Plain space-separated baskets keep none."""
    names: list[str] | None = None
    """The names of the columns, from a header, or made up."""
    has_header: bool = False
    shows_delimiter: bool = True
    """It is false if the delimiter is only a default, as for a file with one item on each line."""
    subheader_lines: int = 0
    """How many of the skipped lines are below the header, as a row of units is."""


@dataclass
class OtherFiles:
    """What the other files of the input have shown so far."""

    reference: SniffedFile | None = None
    """The first file that names its columns."""
    items: set[str] = field(default_factory=set)
    """The cells of the first few files that do not."""
    top_rows: list[list[str]] = field(default_factory=list)
    """The first rows of those files, of which one may yet turn out to be a header."""

    def have_as_items(self, names: list[str]) -> bool:
        """Tell whether a row is mostly items of earlier baskets, and so is no header."""
        if self.reference is not None or names in self.top_rows:
            return False
        return 2 * len(self.items.intersection(names)) > len(names)


def sniff_file(sample: TextSample, options: ReadRequest, others: OtherFiles) -> SniffedFile:
    """Work out how one file is written."""
    source, text = sample.source, sample.text
    if not options.layout:
        dialect.reject_unsupported_formats(source.name, text)
    if source.format == "SPMF":
        return SniffedFile(source, rows=[])

    options = inherited.suited_to_text(options, text)
    given = options.delimiter
    lines_above = 0
    if declaration := re.match(_SEPARATOR_LINE, text):
        text = text[declaration.end() :]
        given = given or declaration[1]
        lines_above = 1
    source = replace(source, skipped_lines=lines_above)

    known_names = others.reference.names if others.reference else None
    delimiter, header = _find_best_header(source.name, text, given, options, known_names or [])
    if header and inherited.has_numbered_columns(options):
        numbered = inherited.numbered_header(header, options)
        header, options = numbered or header, replace(options, header=bool(numbered))
    if header and _accepts_header(source.name, header, options, others):
        source = replace(source, delimiter=delimiter, skipped_lines=lines_above + header.line)
        return SniffedFile(
            source,
            header.body,
            header.names,
            has_header=True,
            subheader_lines=header.subheader_lines,
        )

    start = _dialect_sample(text)
    if not given and re.fullmatch(_LIST_ON_EACH_LINE, start):  # such as ['tea', 'jam']
        # No text has LIST_MARK, so as the delimiter it makes each line a single cell.
        rows = [[line.strip()] for line in start.split("\n") if line.strip()]
        return SniffedFile(replace(source, delimiter=LIST_MARK), rows, ["items"])
    if not given and others.reference and others.reference.source.format == TEXT:
        given = others.reference.source.delimiter
    if not given and header and options.has_columns:
        given = delimiter
    return _sniff_without_header(source, text, sample.late_lines, given, options)


def _dialect_sample(text: str) -> str:
    """Return enough whole lines from the start of a text to find its delimiter and its title."""
    line_end = text.find("\n", _DIALECT_SAMPLE_CHARACTERS)
    return text if line_end < 0 else text[: line_end + 1]


def _sniff_without_header(
    source: InputFile, text: str, late_lines: str, known_delimiter: str | None, options: ReadOptions
) -> SniffedFile:
    start = _dialect_sample(text)
    found = known_delimiter or dialect.find_delimiter(source.name, late_lines + start)
    delimiter = found or dialect.default_delimiter(source.name, start)
    title_lines = 0 if options.layout == "baskets" else dialect.count_title_lines(start, delimiter)
    is_plain = delimiter == dialect.SPACE and not options.has_columns and not text.startswith('"')
    rows = [] if is_plain else grid.read_rows(text, delimiter)
    late_rows = [] if is_plain else grid.read_rows(late_lines, delimiter)
    return SniffedFile(
        replace(source, delimiter=delimiter, skipped_lines=source.skipped_lines + title_lines),
        [row.cells for row in late_rows] + [row.cells for row in rows if row.line > title_lines],
        shows_delimiter=bool(found) or dialect.words_recur(start),
    )


def _find_best_header(
    name: str, text: str, given: str | None, options: ReadOptions, known_names: list[str]
) -> tuple[str, HeaderCandidate | None]:
    """Return the delimiter under which the text has the best header, and that header."""
    if given == dialect.SPACE and not options.has_columns:
        return given, None
    headers = {}
    for delimiter in [given] if given else _candidate_delimiters(name, text, options):
        if rows := grid.read_rows(text, delimiter):
            headers[delimiter] = find_header(rows, options, known_names)
    if not headers:
        return ",", None
    best = max(headers, key=lambda delimiter: _rank_header(headers[delimiter]))
    return best, headers[best]


def _candidate_delimiters(name: str, text: str, options: ReadOptions) -> list[str]:
    """Return the delimiters under which to look for a header.

    Text with no punctuation can have one only if it is a single column, such as `Products`, which
    a comma leaves whole; or if the user has said that there are columns, as in `order item`.
    """
    delimiters = [mark for mark in dialect.PUNCTUATION if mark in text]
    if delimiters:
        return delimiters
    if dialect.default_delimiter(name, text) != dialect.SPACE:
        delimiters.append(",")
    if options.has_columns:
        delimiters.append(dialect.SPACE)
    if not delimiters and words.is_item_list_name(text.partition("\n")[0]):
        delimiters.append(",")
    return delimiters


def _rank_header(header: HeaderCandidate) -> tuple[bool, int, float, int]:
    """Return a key that is greatest for the header that was read with the right delimiter."""
    columns = len(header.names)
    is_one_name = set("".join(header.names)).isdisjoint(dialect.PUNCTUATION)  # not `times;items`
    is_divided = columns > 1 or (is_one_name and header.evidence == Evidence.KNOWN_NAMES)
    strength = header.evidence if header.evidence > Evidence.NONE else 0
    # A decimal comma can look like a delimiter, but it is not in every row.
    regular_share = sum(len(row) == columns for row in header.body) / max(1, len(header.body))
    return is_divided, strength, regular_share, columns


def _accepts_header(
    name: str, header: HeaderCandidate, options: ReadOptions, others: OtherFiles
) -> bool:
    """Decide whether the likeliest header is one, or ask. The first case that applies decides."""
    evidence = header.evidence
    if options.header is not None:
        return options.header
    if evidence == Evidence.KNOWN_NAMES:
        return True
    if not others.reference and names_in_options(options):
        # An option names a column that is not here. The error for that will list these names.
        return evidence > Evidence.LIKE_DATA
    if options.layout == "baskets" or others.have_as_items(header.names):
        return False
    if others.reference:  # whose names this row does not have, so it needs strong evidence
        return evidence >= Evidence.WORD_ABOVE_NUMBERS
    if evidence >= Evidence.ABOVE_TABLE and len(header.names) > 1:
        return True

    start = f"{name} starts with {', '.join(header.names[:_NAMES_IN_MESSAGE])}"
    if options.has_columns:
        if evidence == Evidence.LIKE_DATA and options.layout == "table" and not header.recurs():
            # Such as `2023,2024` above numbers.
            choices = {"if it names the columns": ["--header"], "if not": ["--no-header"]}
            raise AmbiguousInputError(f"{start}, which may be data", choices)
        return evidence > Evidence.LIKE_DATA
    if evidence == Evidence.UNLIKE_DATA:
        choices = AS_BASKETS | {
            "if it is a header above baskets": ["--layout", "baskets", "--header"],
            "if it is a table's header": ["--layout", "table"],
        }
        if len(header.names) == 2:
            choices |= AS_ORDER_LINES
        raise AmbiguousInputError(f"{start}, which may be a header", choices)
    return False
