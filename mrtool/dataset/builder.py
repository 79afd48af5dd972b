"""Making one dataset of several, and merging items that turn out to be the same."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names, NameTable, resized
from mrtool.dataset.kernels.recode import make_sets
from mrtool.dataset.transactions import (
    Dataset,
    LinePart,
    count_lengths,
    ids_of,
    lines_of,
    total_lengths,
)
from mrtool.engine import Job, JobResult, Runner, Task
from mrtool.engine.arrays import batch_of, to_lists, to_numpy
from mrtool.engine.parts import write_part
from mrtool.jit import Ints, Longs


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
        _add_counts(result, self._counts)
        self._lengths += total_lengths(result.batches("lengths"))


class SetMaker:
    """Drops repeated and negative items from a task's baskets, and counts what is left."""

    def __init__(self, task: Task | None) -> None:
        self._task = task
        self._stamps, self._counts = np.zeros((2, 0), np.int64)
        self._seen = 0

    def make(
        self, offsets: Ints, items: Ints, known: int, ids: Names | None, keep_emptied: bool = True
    ) -> pa.RecordBatch:
        """Lines from lists of items below `known`. Their lengths go to the task's output."""
        if known > len(self._counts):
            size = max(known, 2 * len(self._counts))
            self._stamps, self._counts = resized(self._stamps, size), resized(self._counts, size)
        new_offsets, new_items = np.empty_like(offsets), np.empty_like(items)
        make_sets(offsets, items, self._stamps, self._seen, self._counts, new_offsets, new_items)
        self._seen += len(offsets) - 1
        if not keep_emptied:
            is_kept = (np.diff(new_offsets) > 0) | (np.diff(offsets) == 0)
            new_offsets = new_offsets[np.append(True, is_kept)]
        lines = lines_of(new_offsets, new_items[: new_offsets[-1]], ids)
        if self._task:
            self._task.write("lengths", count_lengths(lines))
        return lines

    def counts(self, known: int) -> Longs:
        return resized(self._counts[:known], known)

    def write_counts(self) -> None:
        assert self._task
        present = np.flatnonzero(self._counts)
        self._task.write("counts", batch_of(item=present, count=self._counts[present]))


def counted(result: JobResult, names: Names, runner: Runner) -> Dataset:
    """The dataset of a job whose tasks used a `SetMaker`, without the names that it never met."""
    counts = np.zeros(len(names), np.int64)
    _add_counts(result, counts)
    ids, present = None, np.flatnonzero(counts)
    if len(present) < len(names):
        new_ids = batch_of(id=np.cumsum(counts > 0, dtype=np.int32) - 1)
        ids = write_part(runner.files, runner.new_path("ids.arrow"), new_ids)
        names, counts = names.take(present), counts[present]
    parts = [LinePart(part, ids) for part in result.parts()]
    return Dataset(parts, names, counts, total_lengths(result.batches("lengths")))


def _add_counts(result: JobResult, totals: Longs) -> None:
    for counts in result.batches("counts"):
        totals[to_numpy(counts["item"])] += to_numpy(counts["count"])


@dataclass
class _MakeSets(Job):
    """Rewrites baskets without repeated items, and counts them afresh."""

    items: int
    keep_emptied: bool
    name = "deduplicate"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        sets = SetMaker(task)
        for batch in batches:
            ids = ids_of(batch)
            keeps = self.keep_emptied or ids is not None
            yield sets.make(*to_lists(batch["items"]), self.items, ids, keeps)
        sets.write_counts()
