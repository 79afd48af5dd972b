"""Reading a taxonomy as pairs of a child and its parent.

A file of two columns has such a pair in each row, in either order. A wider one is a table of
products: one column has the items, and of the others those are *levels* that put the items into
ever larger groups. Here the levels are aisle and department, as the brands cut across them:

    department  brand  item     price  aisle
    dairy       Acme   cheddar  2.50   cheese
    dairy       Best   brie     3.10   cheese
    drinks      Acme   tea      1.20   hot drinks
"""

import re
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mrtool.dataset.items import Names
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.jit import Ints, Longs
from mrtool.readers.cells.missing import PEER_OF_NA, MissingWords
from mrtool.readers.naming.case_variants import commonest_spellings, group_by_case
from mrtool.readers.naming.products import count_items, find_item_column, sample_values
from mrtool.readers.naming.shown import find_names, fold_names
from mrtool.readers.side_files import SideTable, read_side_table
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.roles import join_names

_REMEDY = "give each row an item and then its parent"
_LEVEL_NAME = (
    r"(?:product|prod|item|article|sub|main|top|super|grand|parent|waren|haupt|unter)*"
    r"(?:parent|group|gruppe|groupe|grupo|cat|[ck]ategor(?:y|ie|ia)|aisle|rayon|department|dept|"
    r"abteilung|famil(?:y|le|ia)|class|type|section|division|segment|commodity|level)"
    r"\d*(?:name|desc|description|id|no|code)?"
)
_MAX_GROUPS_PER_ITEM = 0.8  # a column with more describes the items, and does not group them
_MAX_STRAY_SHARE = 0.1  # of the rows, which may be outside the parent that their group mostly has


class TaxonomyFile(NamedTuple):
    """The pairs of a child and its parent, and for the user which columns they came from."""

    pairs: list[tuple[str, str]]
    columns: list[str]
    """The items' column and then each level's. It is empty for the plain form, child and parent."""
    unused_columns: list[str]


class _Level(NamedTuple):
    """A column that may be a level. Its cell is 0 for an item that has no group there."""

    position: int
    cells: Ints
    groups: int
    is_named: bool
    """Whether its header is such as `category`."""
    has_ids: bool


def read_taxonomy(
    path: str, spellings: list[Names], ignore_case: bool, runner: Runner
) -> TaxonomyFile:
    """Read a taxonomy of some items, which it may call by any of their `spellings`."""
    table = read_side_table(path, "the taxonomy", runner)
    if ignore_case and (groups := group_by_case(table.names)) is not None:
        counts = np.bincount(table.cells.ravel(), minlength=len(groups))
        respelt = commonest_spellings(groups, counts)[groups].astype(np.int32)
        table = replace(table, cells=respelt[table.cells])
    # A title may be wider than the table.
    filled = np.flatnonzero((table.body if len(table.body) else table.cells).any(axis=0)).tolist()
    table, items = find_item_column(table, spellings, path)
    labels = table.labels
    if len(filled) == 2:
        child, parent = _order_two_columns(table, filled, spellings, path)
        # A header is read as a pair like any other, which is harmless.
        pairs = _pair_up(table.names, table.cells[:, child], table.names, table.cells[:, parent])
        return TaxonomyFile(pairs, [labels[child], labels[parent]] if child > parent else [], [])

    candidates = [_as_level(table, column, items) for column in filled if column != items]
    levels = _choose_levels([level for level in candidates if level])
    if not levels:
        raise InputError(
            f"{path} has the items in {labels[items]}, and none of its columns "
            f"{join_names(labels)} puts them into groups; {_REMEDY}"
        )
    used = [items, *(level.position for level in levels)]
    return TaxonomyFile(
        pairs=_link_levels(table, items, levels, spellings[0]),
        columns=[labels[column] for column in used],
        unused_columns=[labels[column] for column in filled if column not in used],
    )


def _order_two_columns(
    table: SideTable, columns: list[int], spellings: list[Names], path: str
) -> tuple[int, int]:
    """Return the columns of the children and the parents.

    Items may be parents too. So the parents are first only if that column has fewer of the items,
    and is also the one with fewer values.
    """
    first, second = columns
    items, _ = count_items(table, spellings)
    first_values, second_values = (_count_groups(table.cells[:, column]) for column in columns)
    if items[first] < items[second] and first_values < second_values + (not items[first]):
        return second, first
    if not items[first]:
        raise InputError(f"{path} has the input's items only as parents; {_REMEDY}")
    return first, second


def _count_groups(cells: Ints) -> int:
    return int(np.count_nonzero(np.unique(cells)))


def _as_level(table: SideTable, position: int, item_column: int) -> _Level | None:
    """Return a column as a level, unless it is such as a price, a flag or a description."""
    cells = table.body[:, position]
    keeps_na = any(re.fullmatch(PEER_OF_NA, value) for value in sample_values(table, cells))
    cells = np.where(MissingWords.from_option(None).find(table.names, keeps_na)[cells], 0, cells)
    values = sample_values(table, cells)
    label = table.labels[position]
    is_named = bool(re.fullmatch(_LEVEL_NAME, words.simplify(label)))
    are_numbers = 2 * sum(map(words.is_quantity, values)) > len(values)
    groups = _count_groups(cells)
    if not groups:
        return None
    if not is_named:
        may_be_ids = words.has_id_suffix(label) or not table.header
        are_ids = may_be_ids and all(map(str.isdecimal, values))
        items = _count_groups(table.body[cells > 0, item_column])
        is_constant = groups == 1 and bool(table.header)  # such as the currency
        if (are_numbers and not are_ids) or grid.are_flags(values) or is_constant:
            return None
        if groups > _MAX_GROUPS_PER_ITEM * items:
            return None
    return _Level(position, cells, groups, is_named, are_numbers or words.has_id_suffix(label))


def _choose_levels(candidates: list[_Level]) -> list[_Level]:
    """Return the best chain of levels, from the smallest groups to the largest.

    That has most headers such as `category`, then most levels, and then most names rather than ids.
    """

    def rank(chain: list[_Level]) -> tuple[int, int, int]:
        named = sum(level.is_named for level in chain)
        return named, len(chain), sum(not level.has_ids for level in chain)

    chains: list[list[_Level]] = []  # the best one that ends in each candidate
    for level in sorted(candidates, key=lambda level: -level.groups):
        below = [chain for chain in chains if _is_within(chain[-1], level)]
        chains.append([*max(below, key=rank, default=[]), level])
    return max(chains, key=rank, default=[])


def _is_within(lower: _Level, upper: _Level) -> bool:
    """Tell whether the groups of one level are parts of those of another."""
    children, parents, rows = _count_links(lower.cells, upper.cells)
    if not len(rows):
        return False
    is_same_level = len(rows) == _count_groups(children) == _count_groups(parents)
    if is_same_level and (lower.has_ids or upper.has_ids):  # as `aisle_id` is with `aisle`
        return False
    if lower.is_named and upper.is_named:
        return True
    rows_in_usual_parent = np.maximum.reduceat(rows, np.unique(children, return_index=True)[1])
    strays = rows.sum() - rows_in_usual_parent.sum()
    # A group's first row cannot stray, and by chance few do if one parent has nearly all rows.
    certain_rows = max(len(rows_in_usual_parent), np.bincount(parents, rows).max())
    return bool(strays <= _MAX_STRAY_SHARE * (rows.sum() - certain_rows))


def _count_links(children: Ints, parents: Ints) -> tuple[Ints, Ints, Longs]:
    """Return the distinct pairs of cells that are not empty, in order, and the rows of each."""
    is_pair = (children > 0) & (parents > 0)
    pairs = children[is_pair].astype(np.int64) << 32 | parents[is_pair]
    distinct, rows = np.unique(pairs, return_counts=True)
    return (distinct >> 32).astype(np.int32), distinct.astype(np.int32), rows


def _pair_up(
    child_names: Names, children: Ints, parent_names: Names, parents: Ints
) -> list[tuple[str, str]]:
    children, parents, _ = _count_links(children, parents)
    pairs = zip(child_names.take(children), parent_names.take(parents), strict=True)
    return [(child.decode(), parent.decode()) for child, parent in pairs]


def _link_levels(
    table: SideTable, item_column: int, levels: list[_Level], shown: Names
) -> list[tuple[str, str]]:
    """Put each item under all groups in its row, and each group under those that hold all of it.

    So an aisle `other`, which several departments have, takes no item into the wrong one.
    """
    items = table.body[:, item_column]
    names = [_name_groups(table, items, levels, depth, shown) for depth in range(len(levels))]
    named_levels = list(zip(names, (level.cells for level in levels), strict=True))
    pairs = [pair for level in named_levels for pair in _pair_up(table.names, items, *level)]
    for (lower_names, lower), (upper_names, upper) in combinations(named_levels, 2):
        children, _, _ = _count_links(lower, upper)
        has_one_parent = np.bincount(children, minlength=len(table.names)) == 1
        pairs += _pair_up(lower_names, lower * has_one_parent[lower], upper_names, upper)
    return pairs


def _name_groups(
    table: SideTable, items: Ints, levels: list[_Level], depth: int, shown: Names
) -> Names:
    """Return the table's names, with a level's groups as `aisle=7` where `7` would be ambiguous.

    That is so for a number, and for the name of an item or of a larger group. But one level alone
    is a column of parents, which may be in the column of items on purpose. `shown` has the names
    by which the input's items are shown.
    """
    level = levels[depth]
    label = table.labels[level.position]
    groups = np.unique(level.cells)
    texts = table.names.take(groups)
    is_ambiguous = np.array([words.is_quantity(text.decode()) for text in texts])
    if len(levels) > 1:
        taken = np.unique([items, *(upper.cells for upper in levels[depth + 1 :])])
        for names in (table.names.take(taken), shown):
            is_ambiguous |= find_names(fold_names(texts), fold_names(names)) >= 0
    elif words.simplify(label).startswith("parent"):
        return table.names
    spelt = list(table.names)
    for group in groups[is_ambiguous].tolist():
        spelt[group] = b"%b=%b" % (label.encode(), spelt[group])
    return Names.from_iterable(spelt)
