"""Reading `--names FILE`, a table of products that has a name for each item's code."""

import re
from dataclasses import replace

import numpy as np

from mrtool.dataset.items import Names
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.jit import Ints
from mrtool.readers.cells.missing import MissingWords
from mrtool.readers.naming.shown import (
    LISTED_LINES,
    find_codes,
    find_names,
    fold_names,
    merge_descriptions,
    sum_descriptions,
)
from mrtool.readers.request import ReadRequest
from mrtool.readers.side_files import SideTable, read_side_table
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.roles import find_column, join_names

_NAME_WORDS = ("description|desc", "name|title|label|bezeichnung|nom|nombre|nome")  # best last
_MIN_SHARE_OF_MOST_ITEMS = 0.5  # with this, a header such as `sku` beats a column with more items


def describe_by_table(
    dataset: Dataset, request: ReadRequest, runner: Runner
) -> tuple[Dataset, str]:
    """Return the dataset with the table's names among its descriptions, and a note for the user.

    The names of all products are kept, since a later file may bring their codes.
    """
    path = request.names
    assert path is not None
    wanted = request.name_column if request.is_given("name_column") else None
    known_column = wanted if wanted and not wanted.isdecimal() else None
    table = read_side_table(path, "the names", runner, known_column)
    table, code_column = find_item_column(table, [dataset.names], path)
    labels = table.labels
    if wanted is None:
        name_column = _choose_name_column(table, code_column, path)
    else:
        name_column = labels.index(find_column(path, labels, wanted, "--name-column"))

    is_missing = MissingWords.from_option(None).find(table.names)
    rows = table.body[:, [code_column, name_column]]
    rows = rows[(rows[:, 0] > 0) & ~is_missing[rows[:, 1]]]
    codes, names = map(table.names.take, rows.T)
    listed = sum_descriptions(codes, names, np.ones(len(rows), np.int64))
    listed = listed._replace(lines=listed.lines + LISTED_LINES)
    if (earlier := dataset.descriptions) is not None:  # in which an older table must give way
        is_listed_again = find_codes(earlier.codes, codes) >= 0
        lines = np.where(is_listed_again, earlier.lines % LISTED_LINES, earlier.lines)
        earlier = earlier._replace(lines=lines)

    note = f"named by {labels[name_column]} for {labels[code_column]} in {path}"
    if unnamed := np.count_nonzero(find_codes(dataset.names, codes) < 0):
        note += f", which has no name for {unnamed:,} of the items"
    return replace(dataset, descriptions=merge_descriptions([earlier, listed])), note


def count_items(table: SideTable, spellings: list[Names]) -> tuple[list[int], Ints]:
    """Return how many items each column has, and the rows of the title and header that have one."""
    folded = fold_names(table.names)
    is_item = np.any([find_names(folded, fold_names(names)) >= 0 for names in spellings], axis=0)
    is_item[0] = False
    counts = [len(np.unique(column[is_item[column]])) for column in table.cells.T]
    return counts, is_item[table.cells[: table.top_rows]]


def find_item_column(table: SideTable, spellings: list[Names], path: str) -> tuple[SideTable, int]:
    """Return the column that has the input's items, which may be spelt in several ways.

    Also return the table, which has no header after all if an item stands in the place of one.
    """
    counts, is_item_on_top = count_items(table, spellings)
    if not any(counts):
        examples = join_names([spellings[0][at] for at in range(min(3, len(spellings[0])))])
        raise InputError(
            f"{path} has none of the input's items, such as {examples}, in any column; "
            "check the file, and which column of the input is read as the items"
        )
    labels = table.labels

    def rank(column: int) -> tuple[bool, int, int]:
        has_enough = counts[column] >= _MIN_SHARE_OF_MOST_ITEMS * max(counts)
        is_named = has_enough and words.is_item_name(labels[column])
        return is_named, counts[column], len(np.unique(table.cells[:, column]))

    best = max(range(len(counts)), key=rank)
    return table.without_header() if is_item_on_top[:, best].any() else table, best


def sample_values(table: SideTable, column: Ints) -> list[str]:
    """Return the first cells of a column that are not empty."""
    return [table.names[cell] for cell in column[column > 0][: grid.MAX_SAMPLE_ROWS]]


def _choose_name_column(table: SideTable, code_column: int, path: str) -> int:
    """Return a column such as `name` or `description`, or else the most varied one of words."""
    labels = table.labels
    ranks = {}
    for position, column in enumerate(table.body.T):
        cells = sample_values(table, column)
        has_words = 2 * sum(map(_is_wordy, cells)) > len(cells)
        header_rank = _rank_header(labels[position])
        if cells and (has_words or header_rank):
            ranks[position] = (header_rank, len(np.unique(column)))
    are_items_names = code_column in ranks and ranks.pop(code_column)[0] > 0
    if are_items_names or not ranks:
        raise InputError(
            f"{path} has the items in {labels[code_column]}, and no column of names for them; "
            f"give --name-column one of {join_names(labels)}, or leave out --names"
        )
    return max(ranks, key=ranks.__getitem__)


def _is_wordy(cell: str) -> bool:
    """Tell whether a cell is such as `Green tea`, and unlike `A-17`, `12 OZ` or a link."""
    return cell[0].isalpha() and not words.is_code(cell) and "://" not in cell


def _rank_header(label: str) -> int:
    """Return 2 for such as `product_name`, 1 for `description`, and 0 for `brand_name`."""
    for rank, pattern in enumerate(_NAME_WORDS, 1):
        rest, found = re.subn(f"^(?:{pattern})|(?:{pattern})$", "", words.simplify(label))
        if found and (not rest or words.is_item_name(rest)):
            return rank
    return 0
