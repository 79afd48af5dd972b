"""The tables of `--trace`: MRApriori's two spaces, as in the thesis's Tables 4-4 to 4-6.

The thesis numbers baskets (lines) from 1, and writes an itemset as its columns and its first
basket. So `(1,2)4` is the itemset of columns 1 and 2 that first occurs in basket 4. In baskets each
item is a column, and columns are numbered from 1 in the order of the items' names.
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
from mrtool.mining.mrapriori.tid_sets import list_tids

MAX_ENTRIES = 5_000_000  # in one space; an entry is one itemset in one basket
_ENTRY_BYTES = 128
_Itemset: TypeAlias = tuple[int, ...]  # its columns, in rising order
_TidLists: TypeAlias = dict[_Itemset, list[int]]


@dataclass(frozen=True)
class SpaceTraced(Event):
    """One table of a trace is ready. Each row is a key and its text."""

    title: str
    rows: list[tuple[str, str]]


class SpaceTracer:
    """Reads each level's spaces into the driver, and emits them as `SpaceTraced` events."""

    def __init__(
        self, dataset: Dataset, ranks: Ints, keys: ItemsetKeys, min_count: int, runner: Runner
    ) -> None:
        self._keys = keys
        self._min_count = min_count
        self._runner = runner
        all_items = FrequentItems.from_dataset(dataset, 0)
        self._names = all_items.names
        self._column_by_rank = np.empty(len(ranks), np.int64)
        self._column_by_rank[ranks] = all_items.name_indices[all_items.ranks] + 1
        self._previous_ids: dict[_Itemset, str] = {}

    def emit_level(self, level: int, line_space: list[Part], item_space: list[Part]) -> None:
        """Emit the line space that a level read and the item space that it gave, level by level."""
        tid_lists = self._read_tid_lists(item_space)
        ids = {itemset: _format_id(itemset, tids[0]) for itemset, tids in tid_lists.items()}
        if level == 1:
            self._emit_items(ids)
            self._previous_ids = ids  # the first line space has single items too
        self._emit_line_space(level - 1, self._read_tid_lists(line_space), self._previous_ids)
        self._emit_item_space(level, tid_lists, ids)
        self._previous_ids = ids

    def _emit_items(self, ids: dict[_Itemset, str]) -> None:
        names = [name.decode() for name in self._names]
        rows = [(itemset_id, names[column - 1]) for (column,), itemset_id in ids.items()]
        self._runner.emit(SpaceTraced("Items", rows))

    def _emit_line_space(self, level: int, tid_lists: _TidLists, ids: dict[_Itemset, str]) -> None:
        ids_by_tid = defaultdict(list)
        for itemset, tids in tid_lists.items():
            for tid in tids:
                ids_by_tid[tid].append(ids[itemset])
        rows = [(str(tid), ",".join(ids_by_tid[tid])) for tid in sorted(ids_by_tid)]
        self._runner.emit(SpaceTraced(f"Line space {level}", rows))

    def _emit_item_space(self, level: int, tid_lists: _TidLists, ids: dict[_Itemset, str]) -> None:
        rows = []
        for itemset, tids in tid_lists.items():
            text = ", ".join(map(str, tids))
            if len(tids) < self._min_count:
                text += "  (dropped)"
            rows.append((ids[itemset], text))
        self._runner.emit(SpaceTraced(f"Item space {level}", rows))

    def _read_tid_lists(self, space: list[Part]) -> _TidLists:
        """Return each itemset's tids, counting from 1, with the itemsets in order."""
        tid_lists: _TidLists = defaultdict(list)
        entries = 0
        for part in space:
            for records in part.batches(self._runner.files):
                offsets, tids = list_tids(records)
                entries += len(tids)
                self._check_size(entries)
                itemsets = np.sort(self._column_by_rank[self._keys.decode(records)], axis=1)
                tids_by_record = np.split(tids + 1, offsets[1:-1])
                for itemset, record_tids in zip(itemsets.tolist(), tids_by_record, strict=True):
                    tid_lists[tuple(itemset)] += record_tids.tolist()
        return dict(sorted(tid_lists.items()))

    def _check_size(self, entries: int) -> None:
        max_entries = min(MAX_ENTRIES, self._runner.settings.memory_bytes // _ENTRY_BYTES)
        if entries > max_entries:
            options = "--support or --memory" if max_entries < MAX_ENTRIES else "--support"
            raise LimitError(
                f"--trace cannot show a space of over {max_entries:,} entries; "
                f"trace fewer baskets, or raise {options}"
            )


def _format_id(itemset: _Itemset, first_tid: int) -> str:
    columns = ",".join(map(str, itemset))
    return f"({columns}){first_tid}"
