"""Making one dataset of several, and merging items that turn out to be the same."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.data.dataset import Dataset, LinePart, count_lengths, total_lengths
from mrtool.data.kernels.recoding import make_sets
from mrtool.data.names import Names, NameTable, resized
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, to_lists, to_numpy
from mrtool.native import Ints


class DatasetBuilder:
    """Joins datasets end to end. Equal names become one item, and an empty name none."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._names = NameTable()
        self._counts = np.zeros(0, np.int64)
        self._lengths: Counter[int] = Counter()
        self._parts: list[LinePart] = []

    def add(self, dataset: Dataset) -> None:
        """Append a dataset, whose parts are rewritten only if some of its names merge or vanish."""
        ids, parts = self._renumber(dataset.parts, dataset.names)
        if (np.diff(np.sort(ids), prepend=-1) == 0).any():
            self._add_as_sets(parts, keep_emptied=False)
        else:
            self._parts += parts
            self._counts[ids] += dataset.counts
            self._lengths += dataset.lengths

    def add_uncounted(self, parts: list[LinePart], names: Names) -> None:
        """Append baskets that may hold an item twice. All are kept, even with no item."""
        self._add_as_sets(self._renumber(parts, names)[1], keep_emptied=True)

    def build(self) -> Dataset:
        names = self._names.names()
        return Dataset(self._parts, names, self._counts[: len(names)], self._lengths)

    def _renumber(self, parts: list[LinePart], names: Names) -> tuple[Ints, list[LinePart]]:
        """The item id of each name, or -1 for an empty one, and the parts in those ids."""
        kept = np.flatnonzero(np.diff(names.offsets))
        ids = np.full(len(names), -1, np.int32)
        ids[kept] = self._names.add(Names(names.offsets[np.append(kept, len(names))], names.data))
        if len(self._counts) < len(self._names):
            self._counts = resized(self._counts, self._names.capacity)
        if np.array_equal(ids, np.arange(len(ids))):
            return ids, parts
        return ids, [part.renumbered(self._runner, ids) for part in parts]

    def _add_as_sets(self, parts: list[LinePart], keep_emptied: bool) -> None:
        result = self._runner.run(_MakeSets(len(self._names), keep_emptied), parts)
        self._parts += map(LinePart, result.parts())
        for counts in result.batches("counts"):
            self._counts[to_numpy(counts["item"])] += to_numpy(counts["count"])
        self._lengths += total_lengths(result.batches("lengths"))


@dataclass
class _MakeSets(Job):
    """Rewrites baskets without repeated items, and counts them afresh."""

    items: int
    keep_emptied: bool
    name = "deduplicate"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        stamps, counts = np.zeros(self.items, np.int64), np.zeros(self.items, np.int64)
        seen = 0
        for batch in batches:
            offsets, items = to_lists(batch["items"])
            new_offsets, new_items = np.empty_like(offsets), np.empty_like(items)
            make_sets(offsets, items, stamps, seen, counts, new_offsets, new_items)
            seen += batch.num_rows
            if not self.keep_emptied:
                is_kept = (np.diff(new_offsets) > 0) | (np.diff(offsets) == 0)
                new_offsets = new_offsets[np.append(True, is_kept)]
            lines = batch_of(items=from_lists(new_offsets, new_items[: new_offsets[-1]]))
            task.write("lengths", count_lengths(lines))
            yield lines
        present = np.flatnonzero(counts)
        task.write("counts", batch_of(item=present, count=counts[present]))
