"""What the shape of the data makes the same: a table's columns, and a taxonomy.

- Values of one column never meet, and two columns of yes and no have only one fact between them.
- A column *restates* another if that one nearly always gives its value, as a town gives its
  county. That is one fact, and not one for each town.
- An item and its ancestor always meet.

An item is *related* to the items that it implies, or is implied by, in the last two ways. A finding
about one is also a finding about the other.
"""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.plan import words_column
from mrtool.dataset.table import Table
from mrtool.jit import Ints
from mrtool.mining.findings.scope import Scope
from mrtool.mining.kernels.pairs import Pairs

NO_COLUMN = -1
_MIN_RESTATED_SHARE = 0.9
"""One column restates another if that removes this share of the errors in guessing its value."""


class Redundancy:
    """The relations among the items of a search, which are name indexes."""

    column_names: list[str]
    columns: Ints
    """Each item's column. A multi-select question's answers have `NO_COLUMN`, as in baskets."""
    restatements: dict[int, list[int]]
    """For a column, the columns that restate it."""

    def __init__(self, scope: Scope, table: Table | None, ties: Pairs | None) -> None:
        self._n_items = len(scope.items)
        self.column_names = []
        self.columns = np.full(self._n_items, NO_COLUMN, np.int32)
        self.restatements = {}
        self._related: dict[int, set[int]] = defaultdict(set)
        self._numeric_columns: set[int] = set()
        if table is not None:
            self._place_in_columns(scope, table)
        self._values = Counter(self.columns.tolist())
        if table is not None and ties is not None:
            self._find_restatements(scope, ties)

        ancestors = scope.items.ancestors
        descendants = np.repeat(np.arange(len(ancestors.starts[1:])), np.diff(ancestors.starts))
        self._relate(descendants, ancestors.items)
        self._lineage_keys = _both_ways(descendants, ancestors.items, self._n_items)
        self._members: dict[int, set[int]] = defaultdict(set)
        for descendant, group in zip(descendants.tolist(), ancestors.items.tolist(), strict=True):
            self._members[group].add(descendant)
        restated = [(one, other) for one, others in self.restatements.items() for other in others]
        self._same_columns: dict[int, set[int]] = defaultdict(set)
        for one, other in restated:
            self._same_columns[one].add(other)
            self._same_columns[other].add(one)
        first, second = np.array(restated, np.int64).reshape(-1, 2).T
        self._restated_keys = _both_ways(first, second, len(self.column_names))

    def related(self, item: int) -> set[int]:
        """Return the items that an item implies or is implied by."""
        return self._related.get(item, set())

    def is_lineage(self, first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
        """Return whether each pair is an item and its ancestor, or two groups that overlap."""
        keys = first.astype(np.int64) * self._n_items + second
        is_lineage = _is_among(keys, self._lineage_keys)
        if self._members:
            groups = list(self._members)
            of_groups = np.unique(keys[np.isin(first, groups) & np.isin(second, groups)]).tolist()
            is_lineage |= np.isin(keys, list(filter(self._overlap, of_groups)))
        return is_lineage

    def _overlap(self, key: int) -> bool:
        one, other = divmod(key, self._n_items)
        return not self._members[one].isdisjoint(self._members[other])

    def is_restatement(self, first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
        """Return whether, in each pair, the column of one item restates that of the other."""
        one, other = self.columns[first].astype(np.int64), self.columns[second]
        is_listed = _is_among(one * len(self.column_names) + other, self._restated_keys)
        is_listed &= (one != NO_COLUMN) & (other != NO_COLUMN)
        return is_listed

    def clash(self, first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
        """Return whether the shape of the data decides when the items of each pair meet."""
        columns = self.columns[first]
        is_one_column = (columns == self.columns[second]) & (columns != NO_COLUMN)
        is_same: NDArray[np.bool_] = (first == second) | is_one_column
        return is_same | self.is_lineage(first, second) | self.is_restatement(first, second)

    def same_columns(self, column: int) -> list[int]:
        """Return a column, and those that restate it or that it restates."""
        return [column, *self._same_columns.get(column, ())]

    def facts_between(self, one: int, other: int) -> int:
        """Return how many findings two columns may have between them.

        Two numbers rise or fall together, which is one fact. Otherwise, the last value of the
        column that has fewer can only mirror the rest.
        """
        if {one, other} <= self._numeric_columns:
            return 1
        return max(1, min(self._values[one], self._values[other]) - 1)

    def _place_in_columns(self, scope: Scope, table: Table) -> None:
        """Find each item's column from its name, `column=value`. Either part may hold `=` too."""
        word_columns = {words_column(name) for name in table.plan.types}
        columns = [
            column
            for column in table.attributes.columns
            if not table.plan.type_of(column.name).separator and column.name not in word_columns
        ]
        self.column_names = [column.name for column in columns]
        self._numeric_columns = {number for number, one in enumerate(columns) if one.is_numeric}
        numbers = {name.encode(): number for number, name in enumerate(self.column_names)}
        for item, name in enumerate(scope.items.names):
            prefix = name
            while prefix and self.columns[item] == NO_COLUMN:
                prefix = prefix.rpartition(b"=")[0]
                self.columns[item] = numbers.get(prefix, NO_COLUMN)

    def _find_restatements(self, scope: Scope, ties: Pairs) -> None:
        """Find the pairs of columns by Goodman and Kruskal's lambda, and relate their values.

        With nothing to go on, the best guess at a column is its commonest value. Any other value
        is in at most half of the rows, so a value that implies it has a tie to it.
        """
        counts = scope.counts
        items_by_column: dict[int, list[int]] = defaultdict(list)
        for item in scope.items.name_indices.tolist():
            items_by_column[int(self.columns[item])].append(item)
        filled = {column: counts[items].sum() for column, items in items_by_column.items()}
        errors = {column: counts[items[1:]].sum() for column, items in items_by_column.items()}
        is_commonest = np.zeros(self._n_items, np.bool_)
        is_commonest[[items[0] for items in items_by_column.values()]] = True

        causes = np.concatenate([ties.rarer, ties.commoner])
        effects = np.concatenate([ties.commoner, ties.rarer])
        both = np.tile(ties.counts, 2)
        gains = both - (counts[causes] - both)  # guessing the effect also makes some new errors
        in_columns = (self.columns[causes] != NO_COLUMN) & (self.columns[effects] != NO_COLUMN)
        is_gain = in_columns & (gains > 0) & ~is_commonest[effects]
        causes, effects, gains = causes[is_gain], effects[is_gain], gains[is_gain]

        n_columns = len(self.column_names)
        keys = self.columns[causes].astype(np.int64) * n_columns + self.columns[effects]
        distinct_keys, positions = np.unique(keys, return_inverse=True)
        for key, gain in zip(distinct_keys.tolist(), np.bincount(positions, gains), strict=True):
            column, restating = divmod(key, n_columns)
            # A column with some blanks is judged by the rows that it fills, if they are most.
            share = min(1, filled[column] / filled[restating])
            share = share if share > 0.5 and len(items_by_column[column]) > 1 else 1
            if gain < _MIN_RESTATED_SHARE * share * errors[restating]:
                continue
            self.restatements.setdefault(column, []).append(restating)
            is_of_pair = keys == key
            self._relate(causes[is_of_pair], effects[is_of_pair])
            others = np.array(sorted({*items_by_column[column]} - {*causes[is_of_pair].tolist()}))
            self._relate(others, np.full(len(others), items_by_column[restating][0]))

    def _relate(self, first: NDArray[Any], second: NDArray[Any]) -> None:
        for one, other in zip(first.tolist(), second.tolist(), strict=True):
            self._related[one].add(other)
            self._related[other].add(one)


def _both_ways(first: NDArray[Any], second: NDArray[Any], size: int) -> NDArray[Any]:
    """Return a sorted key for each pair of numbers below `size`, in both of its orders."""
    first, second = first.astype(np.int64), second.astype(np.int64)
    return np.sort(np.concatenate([first * size + second, second * size + first]))


def _is_among(keys: NDArray[Any], sorted_keys: NDArray[Any]) -> NDArray[np.bool_]:
    is_found: NDArray[np.bool_] = sorted_keys.searchsorted(keys) < sorted_keys.searchsorted(
        keys + 1
    )
    return is_found
