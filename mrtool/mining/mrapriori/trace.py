"""MRApriori's two spaces in the notation of the thesis's Tables 4-4 to 4-6.

`(1,2)4` is the itemset of columns 1 and 2 whose first line is line 4. In baskets each item is a
column, and columns are numbered in the order of the items' names.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Event, Part, Runner
from mrtool.errors import LimitError
from mrtool.jit import Ints
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.levels import ItemsetKeys
from mrtool.mining.mrapriori.tid_sets import listed_lines

MOST_ENTRIES = 5_000_000
_ENTRY_BYTES = 128
_Columns: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class SpaceTraced(Event):
    """One table of a trace."""

    title: str
    rows: list[tuple[str, str]]


class SpaceTracer:
    def __init__(
        self, dataset: Dataset, numbers: Ints, keys: ItemsetKeys, min_count: int, runner: Runner
    ) -> None:
        self._keys, self._min_count, self._runner = keys, min_count, runner
        every = FrequentItems.of(dataset, 0)
        self._names = every.names
        self._columns = np.empty(len(numbers), np.int64)
        self._columns[numbers] = every.labels[every.ranks] + 1
        self._ids: dict[_Columns, str] = {}

    def show(self, level: int, line_space: list[Part], item_space: list[Part]) -> None:
        """Emit the line space that a level read, and the item space that it gave."""
        lines_by_itemset, before = self._read(item_space), self._ids
        self._ids = {
            columns: f"({','.join(map(str, columns))}){lines[0]}"
            for columns, lines in lines_by_itemset.items()
        }
        if level == 1:
            before = self._ids
            names = [name.decode() for name in self._names]
            self._emit("Items", [(text, names[one - 1]) for (one,), text in self._ids.items()])
        itemsets_by_line = defaultdict(list)
        for columns, lines in self._read(line_space).items():
            for line in lines:
                itemsets_by_line[line].append(before[columns])
        rows = [(str(line), ",".join(ids)) for line, ids in sorted(itemsets_by_line.items())]
        self._emit(f"Line space {level - 1}", rows)
        rows = [
            (
                self._ids[columns],
                ", ".join(map(str, lines)) + "  (dropped)" * (len(lines) < self._min_count),
            )
            for columns, lines in lines_by_itemset.items()
        ]
        self._emit(f"Item space {level}", rows)

    def _emit(self, title: str, rows: list[tuple[str, str]]) -> None:
        self._runner.emit(SpaceTraced(title, rows))

    def _read(self, parts: list[Part]) -> dict[_Columns, list[int]]:
        """Each itemset's lines, from 1, in the order of their columns."""
        most = min(MOST_ENTRIES, self._runner.settings.memory_bytes // _ENTRY_BYTES)
        found: dict[_Columns, list[int]] = defaultdict(list)
        entries = 0
        for records in (batch for part in parts for batch in part.batches(self._runner.files)):
            offsets, lines = listed_lines(records)
            if (entries := entries + len(lines)) > most:
                options = "--support or --memory" if most < MOST_ENTRIES else "--support"
                raise LimitError(
                    f"--trace cannot show a space of over {most:,} entries; "
                    f"trace fewer baskets, or raise {options}"
                )
            matrix = np.sort(self._columns[self._keys.decode(records)], axis=1)
            for columns, own in zip(
                matrix.tolist(), np.split(lines + 1, offsets[1:-1]), strict=True
            ):
                found[tuple(columns)] += own.tolist()
        return dict(sorted(found.items()))
