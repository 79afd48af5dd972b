"""What the findings so far have said about a table's columns. Baskets have no such limits."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product

from mrtool.mining.findings.redundancy import NO_COLUMN, Redundancy

_MIN_CERTAIN_CONFIDENCE = 0.99


class ColumnFacts:
    """Counts the findings between each pair of columns. Its methods take items."""

    def __init__(self, redundancy: Redundancy) -> None:
        self._redundancy = redundancy
        self._columns: list[int] = redundancy.columns.tolist()
        self._used: Counter[tuple[int, int]] = Counter()
        self._settled: set[tuple[int, int]] = set()
        self._restated: list[set[int]] = []

    def shares_column(self, item: int, others: Iterable[int]) -> bool:
        """Return whether an item is a value of the same column as any of some others."""
        column = self._columns[item]
        return column != NO_COLUMN and any(self._columns[other] == column for other in others)

    def has_any_left(self, one: int, other: int) -> bool:
        """Return whether the columns of two items may have another finding."""
        columns = (self._columns[one], self._columns[other])
        if NO_COLUMN in columns:
            return True
        allowed = self._redundancy.facts_between(*columns)
        return columns not in self._settled and self._used[columns] < allowed

    def use(self, item: int, members: list[int]) -> None:
        """Count one finding between an item's column and that of each member of its family."""
        if self._columns[item] != NO_COLUMN:
            for member in members:
                self._used.update(self._column_pairs(item, member))

    def note_confidence(self, one: int, other: int, confidence: float) -> None:
        """A rule with next to no exceptions, such as that husbands are married, is by definition.

        More of those between the same columns would tell their owner nothing.
        """
        if confidence >= _MIN_CERTAIN_CONFIDENCE:
            self._settled.update(self._column_pairs(one, other))

    def restatement(self, one: int, other: int) -> list[int]:
        """Return the columns of the restatement that two items show, or [] if it has been said.

        The first is the column that gives the most others, and the rest are those.
        """
        shown = {self._columns[one], self._columns[other]}
        if any(shown <= said for said in self._restated):
            return []
        groups = ([source, *others] for source, others in self._redundancy.restatements.items())
        columns = max((group for group in groups if shown.issubset(group)), key=len)
        self._restated.append(set(columns))
        return columns

    def _column_pairs(self, one: int, other: int) -> Iterator[tuple[int, int]]:
        """Yield the columns of two items both ways round, and so for any that restate them."""
        same_columns = self._redundancy.same_columns
        for pair in product(same_columns(self._columns[one]), same_columns(self._columns[other])):
            yield from (pair, pair[::-1])
