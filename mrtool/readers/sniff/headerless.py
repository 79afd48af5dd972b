"""Files with no header: a delimiter that their samples lack, and whether they have columns."""

from collections import Counter
from dataclasses import replace

from mrtool.dataset.items import Names
from mrtool.engine.storage.files import FileSystem
from mrtool.options.read import ReadOptions
from mrtool.readers.ambiguity import AS_BASKETS, AmbiguousInputError
from mrtool.readers.sniff import dialect, grid, words
from mrtool.readers.sniff.list_cells import find_item_separator
from mrtool.readers.sniff.single_file import SniffedFile
from mrtool.readers.sources import InputFile, TextSample

_MAX_LATE_LINES = grid.MAX_SAMPLE_ROWS // 2  # so that the first lines still count among the rows
_MIN_SAME_WIDTH_SHARE = 0.9  # of the rows, for them to be suspected of having columns
_ROWS_CHECKED_FOR_WORDS = 20
_MIN_ITEM_COLUMNS = 2  # fewer would not be recognised as a numbered series


def share_delimiter(files: list[SniffedFile]) -> list[SniffedFile]:
    """Give files that show no delimiter the first punctuation that another file shows.

    A file with only the line `whole milk` then holds one item, if its neighbour has `tea,jam`.
    """
    shown = (file.source.delimiter for file in files if file.shows_delimiter)
    shared = next((delimiter for delimiter in shown if delimiter != dialect.SPACE), None)
    if shared is None:
        return files
    return [
        file
        if file.shows_delimiter
        else replace(file, source=replace(file.source, delimiter=shared))
        for file in files
    ]


def add_late_lines(
    sample: TextSample, sniffed: SniffedFile, unpacked: InputFile, names: Names, files: FileSystem
) -> TextSample:
    """Return the sample with the first lines that have punctuation, if it has none itself.

    The parsed names show whether to look for those, unless the file starts with one item a line.
    Its tabs may then have been taken for spaces.
    """
    if sample.is_whole or sample.late_lines or _has_punctuation(sample.text.encode()):
        return sample
    if sniffed.shows_delimiter and not _has_punctuation(names.data.tobytes()):
        return sample
    _, lines = unpacked.find_line(_has_punctuation, files)
    late = (line.rstrip(b"\r\n").decode(errors="replace") for line in lines[:_MAX_LATE_LINES])
    return sample._replace(late_lines="".join(f"{line}\n" for line in late))


def _has_punctuation(text: bytes) -> bool:
    return any(mark in text for mark in dialect.PUNCTUATION.encode())


def infer_column_names(files: list[SniffedFile], options: ReadOptions) -> list[str] | None:
    """Return made-up names for the files' columns, or None if the files are plain baskets.

    The names are ones from which `layout` will choose the right roles:

    - `column1`, `column2` and so on, if the user's options say that there are columns.
    - `items`, for a list in the only cell: `"tea,jam"`.
    - `id` and `items`, for a list after a distinct value: `7,"tea,jam"`.
    - `id`, `item1`, `item2` and so on, for ragged rows after a counter: `1,tea,jam` and `2,jam`.
    """
    rows = [row for file in files for row in file.rows]
    if not rows:
        return None
    widths = Counter(map(grid.width, rows))
    max_width = max(widths)
    if options.has_columns:
        count = max_width
        if options.layout not in (None, "baskets"):  # a wider row is then a fault
            commonest_length = Counter(map(len, rows)).most_common(1)[0][0]
            count = min(commonest_length, max_width)
        return words.numbered("column", count)
    if options.layout:
        return None

    if max_width == 1 or (max_width == 2 and grid.are_distinct(grid.column(rows, 0))):
        last_cells = grid.column(rows, max_width - 1)
        if options.item_separator or find_item_separator(last_cells, expects_lists=False):
            return ["items"] if max_width == 1 else ["id", "items"]
    if len(widths) > 1 and all(_starts_with_counter(file.rows) for file in files):
        return ["id", *words.numbered("item", max(_MIN_ITEM_COLUMNS, max_width - 1))]
    if any(file.source.delimiter != dialect.SPACE for file in files):
        _reject_possible_columns(files[0].source.name, rows, widths)
    return None


def _starts_with_counter(rows: list[list[str]]) -> bool:
    """Tell whether the first cells count up, and look unlike the items: `1,tea` but not `1,17`."""
    first_cells = [row[0] for row in rows]
    if not grid.counts_up(first_cells):
        return False
    item_patterns = {grid.digit_pattern(cell) for row in rows for cell in row[1:]}
    return grid.digit_pattern(first_cells[0]) not in item_patterns


def _reject_possible_columns(name: str, rows: list[list[str]], widths: Counter[int]) -> None:
    """Ask about rows of one width, such as `1,tea` and `1,jam`, which need not be baskets.

    They pass if they hold words that move between the columns, as `a,b`, `b,c` and `c,a` do; or
    if a few rows have another width, and the values do not keep to their columns.
    """
    common_width, common_rows = widths.most_common(1)[0]
    if len(rows) < 2 or common_width < 2 or common_rows < _MIN_SAME_WIDTH_SHARE * len(rows):
        return
    first_cells = (cell for row in rows[:_ROWS_CHECKED_FOR_WORDS] for cell in row if cell)
    has_words = not all(map(words.is_quantity, first_cells))
    if has_words and grid.looks_like_baskets(rows):
        return
    if len(widths) > 1 and not grid.looks_like_table(rows):
        return
    layout = "onehot" if grid.are_flags([cell for row in rows for cell in row]) else "table"
    choices = AS_BASKETS | {
        "for order lines": ["--no-header", "--basket-column", "1", "--item-column", "2"],
        "for a table": ["--no-header", "--layout", layout],
    }
    raise AmbiguousInputError(
        f"{name} has no header, and {common_width} cells in a row, "
        "so it could be baskets, order lines or a table",
        choices,
    )
