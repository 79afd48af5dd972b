r"""Finding the row that names the columns, below any title.

Each row near the top is compared with the rows below it, which gives its `Evidence`. The row with
the strongest evidence is the candidate. `single_file` then decides whether that is enough.

>>> rows = grid.read_rows("Sales in May\n\nage,town\n30,Ely\n41,Rye\n", ",")
>>> header = find_header(rows, ReadOptions())
>>> header.names, header.line, header.evidence.name
(['age', 'town'], 3, 'WORD_ABOVE_NUMBERS')
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from mrtool.dataset.values import is_absent, is_flag
from mrtool.options.read import ReadOptions
from mrtool.readers.request import DAY_SUFFIX
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.grid import Rows, SampleRow

HEADER_SEARCH_ROWS = 20
_MAX_FIRST_COLUMN_NUMBER = 2  # numbered columns start at 0, 1 or 2
_MIN_ROWS_FOR_ROW_NAMES = 3
_MAX_SUBHEADERS = 2  # a survey tool may write the questions, and then its own ids for them
_IN_BRACKETS = re.compile(r"\(.*\)|\[.*\]|\{.*\}")
_QUESTION = re.compile(r" \S+ ?\?")  # at least two words, and a question mark
_MIN_TYPED_SHARE = 0.9  # of the cells of a column of numbers or flags

# The share of the rows below that must be as wide as a header. Weaker evidence needs more.
_MIN_REGULAR_SHARE = 0.5
_MIN_REGULAR_SHARE_ABOVE_TABLE = 0.7
_NEARLY_ALL = 0.9


class Evidence(IntEnum):
    """Why a row may be a header, from weakest to strongest. In the examples `/` ends a line."""

    LIKE_DATA = 0
    """It is like the rows below: `tea,jam / tea,ham`."""
    NONE = 1
    """Nothing speaks for or against it: `tea,jam / ham / egg,bun,pie`."""
    UNLIKE_DATA = 2
    """Its cells never recur, and the rows below are as wide: `first,second / tea,jam / jam,`."""
    ABOVE_TABLE = 3
    """The values below keep to their columns: `colour,size / red,S / red,M / blue,S`."""
    WORD_ABOVE_NUMBERS = 4
    """It has a word above a column of numbers or flags: `age,town / 30,Ely / 41,Rye`."""
    KNOWN_NAMES = 5
    """It has names such as `order_id,item` or `Item 1,Item 2`, or those that the user gave."""


class HeaderCandidate(NamedTuple):
    """A row that may be the header, with any subheaders, which are rows of units or questions."""

    evidence: Evidence
    names: list[str]
    line: int
    """The rows of data start after this line."""
    body: list[list[str]]
    """These are the rows below, but for any copies of the header and the subheaders."""
    subheader_lines: int = 0

    def recurs(self) -> bool:
        """Tell whether any of the row's cells comes again in its own column."""
        return any(cell in grid.column(self.body, at) for at, cell in enumerate(self.names))


def find_header(
    rows: list[SampleRow], options: ReadOptions, known_names: Sequence[str] = ()
) -> HeaderCandidate:
    """Return the likeliest header of some rows. `known_names` are the columns of another file.

    A row is tried if it has the names of a header, or if what is above it may be a title: it is
    wider than those rows, or follows a blank one. Remarks such as `Shop:,4` have no width. Of two
    rows with the same evidence the first wins, unless only the second has no gaps in its names.
    """
    best: HeaderCandidate | None = None
    best_rank = (Evidence.LIKE_DATA, False)
    widest_above = 0
    for position, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        names = row.cells[: grid.width(row.cells)]
        filled = len(names) - names.count("")
        is_below_title = filled > widest_above or row.follows_blank_row
        if not _is_remark(row):
            widest_above = max(widest_above, filled)
        is_named = _has_header_names(names, options, known_names)
        if not (is_named or is_below_title):
            continue

        body = [below.cells for below in rows[position + 1 :] if below.cells != row.cells]
        subheaders, body = _split_subheaders(row, rows[position + 1 :], body)
        last_line = subheaders[-1].line if subheaders else row.line
        if not is_named and _lacks_index_name(names, body):
            names = ["", *names]
        if not body and _are_same_names(names, known_names):  # a day on which nothing was sold
            evidence = Evidence.KNOWN_NAMES
        else:
            evidence = _weigh_evidence(names, body, options, is_named, is_first_row=position == 0)

        rank = (evidence, _has_no_gaps(names))
        if best is None or (rank > best_rank and _may_replace(best.evidence, evidence)):
            best = HeaderCandidate(evidence, names, last_line, body, last_line - row.line)
            best_rank = rank
        if best_rank == (Evidence.KNOWN_NAMES, True):  # which nothing beats
            break
    assert best
    return best


def find_numbered_columns(names: Sequence[str]) -> tuple[str, list[int]]:
    """Return the stem and the positions of the longest series of consecutively numbered names.

    >>> find_numbered_columns(["Receipt", "Item 1", "Item 2"])
    ('item', [1, 2])
    >>> find_numbered_columns(["sales2023", "sales2024"])
    ('', [])
    """
    series: dict[str, list[tuple[int, int]]] = {}
    for position, name in enumerate(names):
        if parts := words.split_number(name):
            stem, number = parts
            series.setdefault(stem, []).append((number, position))
    stem = max(series, key=lambda stem: len(series[stem]), default="")
    numbers = sorted(number for number, _ in series.get(stem, []))
    if len(numbers) < 2 or numbers[0] > _MAX_FIRST_COLUMN_NUMBER:
        return "", []
    if numbers[-1] - numbers[0] != len(numbers) - 1:
        return "", []
    return stem, [position for _, position in series[stem]]


def names_in_options(options: ReadOptions) -> list[str]:
    """Return the columns that options give by their names, and not by their positions."""
    return [one for one in options.named_columns if not one.removesuffix(DAY_SUFFIX).isdigit()]


def _is_remark(row: SampleRow) -> bool:
    return row.cells[0].startswith("# ") or row.cells[0].endswith(":")


def _split_subheaders(
    header: SampleRow, below: list[SampleRow], body: list[list[str]]
) -> tuple[list[SampleRow], list[list[str]]]:
    """Return the rows of units or questions right under a header, and the body without them."""
    subheaders: list[SampleRow] = []
    for row in [] if _is_remark(header) else below[:_MAX_SUBHEADERS]:
        if row.follows_blank_row or any(map(words.is_quantity, row.cells)):
            break
        if set(row.cells) <= {"", *header.cells}:  # items that recur, as baskets' do
            break
        subheaders.append(row)
        texts = [one.cells for one in subheaders]
        data = [cells for cells in body if cells not in texts]
        if all(_is_subheader(cells, data) for cells in texts):
            return subheaders, data
    return [], body


def _is_subheader(row: list[str], data: Rows) -> bool:
    """Tell whether a row has words above columns of numbers or dates, and is not a row of data.

    A row of data may have a stray word, as `Bob,unknown` has. So its other cells must be unlike
    their columns, and one of these must hold:

    - They are empty or in brackets: `,,pcs` or `(text),(years)`.
    - Several different words are above numbers: `Surname,kg,cm`.
    - A cell is a question: `Respondent,What did you buy?`.
    """
    filled = {at: cell for at, cell in enumerate(row) if not is_absent(cell)}
    units = {at: cell for at, cell in filled.items() if _has_only_quantities(data, at)}
    others = {at: cell for at, cell in filled.items() if at not in units}
    if not units or any(
        _is_like_cells_below(cell, grid.column(data, at)) for at, cell in others.items()
    ):
        return False
    return (
        all(_IN_BRACKETS.fullmatch(cell) for cell in others.values())
        or len(set(units.values())) > 1
        or any(_QUESTION.search(cell) for cell in filled.values())
    )


def _has_only_quantities(rows: Rows, position: int) -> bool:
    cells = (row[position] for row in rows if position < len(row) and not is_absent(row[position]))
    are_quantities = (words.is_quantity(words.strip_time(cell)) for cell in cells)
    return next(are_quantities, False) and all(are_quantities)


def _has_no_gaps(names: list[str]) -> bool:
    """Tell whether every column has a name. The first may be an index, which needs none."""
    return all(names[1:])


def _may_replace(above: Evidence, below: Evidence) -> bool:
    """Tell whether a lower row is enough like a header to make a title of the rows above it."""
    if above == Evidence.LIKE_DATA:  # data is never thrown away for a weak header
        return below >= Evidence.WORD_ABOVE_NUMBERS
    return below >= Evidence.UNLIKE_DATA


def _are_same_names(names: list[str], known_names: Sequence[str]) -> bool:
    if not known_names:
        return False
    return set(map(words.simplify, names)) == set(map(words.simplify, known_names))


def _has_header_names(names: list[str], options: ReadOptions, known_names: Sequence[str]) -> bool:
    """Tell whether a row has the names of a header, whatever is below it. The cases are:

    - The names of another file's columns, in any order.
    - All the names that options give, such as `what` for `--item-column what`.
    - A name for items alone: `Products`.
    - A name for items with an id or an unnamed index: `user_id,movie` or `,item`. Under
      `--layout baskets` the id must be an order's or a row's, as in `tid,items`.
    """
    if _are_same_names(names, known_names):
        return True
    if given := names_in_options(options):
        own = set(map(words.simplify, names))
        return all(
            own & set(map(words.simplify, (one, one.removesuffix(DAY_SUFFIX)))) for one in given
        )
    if not any(words.is_item_name(name) or words.is_item_list_name(name) for name in names):
        return False
    if len(names) == 1:
        return True
    if options.layout == "baskets":
        return any(
            not name or words.is_order_name(name) or words.is_row_number_name(name)
            for name in names
        )
    return any(map(words.is_id_name, names)) or not names[0]


def _lacks_index_name(names: list[str], body: Rows) -> bool:
    """Tell whether a header is one cell short, as R writes `age,town` above `1,30,Ely`."""
    if len(names) < 2 or len(body) < _MIN_ROWS_FOR_ROW_NAMES:
        return False
    are_one_wider = all(grid.width(row) == len(names) + 1 for row in body)
    return are_one_wider and grid.counts_up(grid.column(body, 0))


def _weigh_evidence(
    names: list[str], body: Rows, options: ReadOptions, is_named: bool, is_first_row: bool
) -> Evidence:
    """Return the evidence that `names` are the header of `body`, trying the strongest first."""
    regular_rows = sum(grid.width(row) <= len(names) <= len(row) for row in body)
    regular_share = regular_rows / max(1, len(body))
    if is_named and (is_first_row or regular_share >= _MIN_REGULAR_SHARE):
        is_basket = _is_basket_of_header_words(names, body, regular_share)
        return Evidence.LIKE_DATA if is_basket else Evidence.KNOWN_NAMES
    if _is_numbered_header(names, body):
        return Evidence.KNOWN_NAMES
    if regular_share < _MIN_REGULAR_SHARE or (len(names) < 2 and not options.has_columns):
        return Evidence.NONE

    columns = [(name, grid.column(body, at)) for at, name in enumerate(names) if name]
    if any(_is_word_above_numbers(name, cells, len(body)) for name, cells in columns):
        return Evidence.WORD_ABOVE_NUMBERS
    if all(grid.are_flags(cells) for _, cells in columns) and not grid.are_flags(names):
        return Evidence.WORD_ABOVE_NUMBERS  # a one-hot table, whose items may be numbers: 101,102
    if any(_is_like_cells_below(name, cells) for name, cells in columns):
        return Evidence.LIKE_DATA

    min_rows = 1 if is_first_row else 2
    if len(body) < min_rows or not _has_no_gaps(names):
        return Evidence.NONE
    if regular_share >= _MIN_REGULAR_SHARE_ABOVE_TABLE and grid.looks_like_table(body):
        return Evidence.ABOVE_TABLE
    filled_names = set(names) - {""}
    never_recurs = all(filled_names.isdisjoint(row) for row in body)
    return Evidence.UNLIKE_DATA if regular_share >= _NEARLY_ALL and never_recurs else Evidence.NONE


def _is_basket_of_header_words(names: list[str], body: Rows, regular_share: float) -> bool:
    """Tell whether a row such as `book,ticket` is a basket after all, as a shop may sell those.

    It is if most of its names recur as cells, or if it is a lone `book` above rows of other widths.
    """
    cells = {cell for row in body for cell in row if cell}
    if 2 * len(cells.intersection(names)) > len(names):
        return True
    is_lone_item = len(names) == 1 and not words.is_item_list_name(names[0])
    return is_lone_item and regular_share < _NEARLY_ALL


def _is_numbered_header(names: list[str], body: Rows) -> bool:
    """Tell whether a row is a header such as `V1,V2,V3`, and not a basket of items so named.

    At most one other column may stand beside the series, unless its stem is such as `Item`.
    """
    stem, positions = find_numbered_columns(names)
    if not positions or not body:
        return False
    if len(names) - len(positions) > 1 and not words.is_item_name(stem):
        return False
    if sum(grid.width(row) <= len(names) for row in body) < _NEARLY_ALL * len(body):
        return False
    cells = {cell for position in positions for cell in grid.column(body, position)}
    return grid.digit_pattern(names[positions[0]]) not in map(grid.digit_pattern, cells)


def _is_word_above_numbers(name: str, cells: list[str], rows: int) -> bool:
    """Tell whether a word heads a column that is at least half full, of numbers or flags.

    A flag counts as a word only above numbers, as `x` does above 2.5 but not above `yes`.
    """
    if words.is_quantity(name) or is_absent(name) or name in cells:
        return False
    if is_flag(name) and not any(map(words.is_quantity, cells)):
        return False
    present = [cell for cell in cells if not is_absent(cell)]
    if not present or 2 * len(present) < rows:
        return False
    typed = sum(words.is_quantity(cell) or is_flag(cell) for cell in present)
    return typed >= _MIN_TYPED_SHARE * len(present)


def _is_like_cells_below(name: str, cells: list[str]) -> bool:
    """Tell whether a cell fits its column: `tea` above `tea`, 7 above 12, or `A17` above `A204`."""
    if name in cells:
        return True
    if words.is_quantity(name):
        return any(map(words.is_quantity, cells))
    pattern = grid.digit_pattern(name)
    if pattern == name:
        return False
    return sum(grid.digit_pattern(cell) == pattern for cell in cells) > len(cells) / 2
