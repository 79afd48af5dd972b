"""Finding the row that names the columns, below any title."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from mrtool.options.reading import ReadOptions
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.grid import Row, Rows

_TITLE_ROWS = 20


class Evidence(IntEnum):
    """Why a row may be a header, from no reason to the best."""

    DATA = 0
    """It is like the rows below."""
    NONE = 1
    UNLIKE = 2
    """Its cells never come again, and the rows below are as wide."""
    COLUMNS = 3
    """And their values keep to their columns."""
    TYPES = 4
    """It has a word above a column of numbers or flags."""
    NAMES = 5
    """It has the names that headers have, or those that the user gave."""


class Header(NamedTuple):
    evidence: Evidence
    names: list[str]
    line: int
    body: list[list[str]]


def find_header(rows: list[Row], options: ReadOptions, known: Sequence[str] = ()) -> Header:
    """The likeliest header of some rows. `known` has the names of another file's columns."""
    best, best_rank = None, (0, False)
    widest_above = 0
    for position, (cells, line, follows_gap) in enumerate(rows[:_TITLE_ROWS]):
        names = cells[: grid.width(cells)]
        filled = len(names) - names.count("")
        is_below_title = filled > widest_above or follows_gap
        is_remark = cells[0].startswith("# ") or cells[0].endswith(":")
        widest_above = widest_above if is_remark else max(widest_above, filled)
        is_named = _is_named(names, options, known)
        if not (is_named or is_below_title):
            continue
        body = [row.cells for row in rows[position + 1 :] if row.cells != cells]
        if _lacks_index_name(names, body) and not is_named:
            names = ["", *names]
        evidence = _evidence(names, body, is_named, options, is_first=not position)
        if not body and _are_known(names, known):  # a title, a header, and nothing sold
            evidence = Evidence.NAMES
        rank = evidence, all(names[1:])
        # A row of data is never passed over for a weak header further down.
        is_enough = evidence >= (
            Evidence.TYPES if best_rank[0] == Evidence.DATA else Evidence.UNLIKE
        )
        if best is None or (rank > best_rank and is_enough):
            best, best_rank = Header(evidence, names, line, body), rank
        if best_rank == (Evidence.NAMES, True):  # which nothing beats
            break
    assert best
    return best


def numbered_columns(names: Sequence[str]) -> tuple[str, list[int]]:
    """The stem and positions of the longest run of names such as `Item 1`, `Item 2`."""
    runs: dict[str, list[tuple[int, int]]] = {}
    for position, name in enumerate(names):
        if parts := words.numbered(name):
            runs.setdefault(parts[0], []).append((parts[1], position))
    stem = max(runs, key=lambda stem: len(runs[stem]), default="")
    numbers = sorted(number for number, _ in runs.get(stem, []))
    if len(numbers) < 2 or numbers[0] > 2 or numbers[-1] - numbers[0] != len(numbers) - 1:
        return "", []
    return stem, [position for _, position in runs[stem]]


def _are_known(names: list[str], known: Sequence[str]) -> bool:
    return bool(known) and set(map(words.squashed, names)) == set(map(words.squashed, known))


def _is_named(names: list[str], options: ReadOptions, known: Sequence[str]) -> bool:
    if _are_known(names, known):
        return True
    if given := [name for name in options.named_columns if not name.isdigit()]:
        return set(map(words.squashed, names)).issuperset(map(words.squashed, given))
    if len(names) == 1:
        return words.names_items(names[0]) or words.names_item(names[0])
    if not any(words.names_item(name) or words.names_items(name) for name in names):
        return False
    if options.layout == "baskets":
        return any(not name or words.names_order(name) or words.names_row(name) for name in names)
    return any(map(words.names_id, names)) or not names[0]


def _lacks_index_name(names: list[str], body: Rows) -> bool:
    """R writes a header that is one cell short, above row names."""
    is_wider = len(body) > 2 and all(grid.width(row) == len(names) + 1 for row in body)
    return is_wider and len(names) > 1 and grid.counts_up(grid.column(body, 0))


def _evidence(
    names: list[str], body: Rows, is_named: bool, options: ReadOptions, is_first: bool
) -> Evidence:
    regular = sum(grid.width(row) <= len(names) <= len(row) for row in body) / max(1, len(body))
    if is_named and (is_first or regular >= 0.5):
        # A shop may sell a `book` and a `ticket`.
        are_items = 2 * len(set(names) & {cell for row in body for cell in row if cell}) > len(
            names
        )
        is_lone = len(names) == 1 and regular < 0.9 and not words.names_items(names[0])
        return Evidence.DATA if are_items or is_lone else Evidence.NAMES
    if _is_numbered(names, body):
        return Evidence.NAMES
    if regular < 0.5 or (len(names) < 2 and not options.has_columns):
        return Evidence.NONE
    columns = [(name, grid.column(body, at)) for at, name in enumerate(names) if name]
    if any(_is_above_type(name, cells, len(body)) for name, cells in columns):
        return Evidence.TYPES
    if all(grid.are_flags(cells) for _, cells in columns) and not grid.are_flags(names):
        return Evidence.TYPES
    if any(_is_like(name, cells) for name, cells in columns):
        return Evidence.DATA
    if len(body) < 2 - is_first or not all(names[1:]):
        return Evidence.NONE
    if regular >= 0.7 and grid.keeps_to_columns(body):
        return Evidence.COLUMNS
    recurs = not all(map(set(filter(None, names)).isdisjoint, body))
    return Evidence.UNLIKE if regular >= 0.9 and not recurs else Evidence.NONE


def _is_numbered(names: list[str], body: Rows) -> bool:
    stem, positions = numbered_columns(names)
    if (
        not positions
        or not body
        or (len(positions) < len(names) - 1 and not words.names_item(stem))
    ):
        return False
    shape = grid.shape(names[positions[0]])
    cells = {cell for position in positions for cell in grid.column(body, position)}
    fits = sum(grid.width(row) <= len(names) for row in body) >= 0.9 * len(body)
    return fits and shape not in map(grid.shape, cells)


def _is_above_type(name: str, cells: list[str], rows: int) -> bool:
    if words.is_quantity(name) or words.is_missing(name) or name in cells:
        return False
    if words.is_flag(name) and not any(map(words.is_quantity, cells)):
        return False
    present = [cell for cell in cells if not words.is_missing(cell)]
    typed = sum(words.is_quantity(cell) or words.is_flag(cell) for cell in present)
    return 2 * len(present) >= rows and typed >= 0.9 * len(present) > 0


def _is_like(name: str, cells: list[str]) -> bool:
    """Whether a cell could be one of those below it."""
    if name in cells:
        return True
    if words.is_quantity(name):
        return any(map(words.is_quantity, cells))
    shape = grid.shape(name)
    return shape != name and sum(grid.shape(cell) == shape for cell in cells) > len(cells) / 2
