"""Building a dataset from others, or from the output of a job, so that every basket is a set."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import (
    VALUES_COLUMN,
    basket_batch,
    basket_ids,
    basket_weights,
    count_lengths,
    total_lengths,
)
from mrtool.dataset.items import Names, NameTable, extend_with_zeros
from mrtool.dataset.kernels.recode import deduplicate_items, sum_values
from mrtool.dataset.parts import DETAILS_OUTPUT, BasketPart, with_weights
from mrtool.dataset.transactions import Dataset
from mrtool.dataset.validation import pair_with_details
from mrtool.engine import Job, JobResult, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, from_numpy, to_lists, to_numpy
from mrtool.engine.parts import write_part
from mrtool.engine.task import MAIN_OUTPUT
from mrtool.jit import Floats, Ints, Longs

_NO_ITEM = -1


class DatasetBuilder:
    """A builder concatenates datasets. Equal names become one item, and an empty name none."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._names = NameTable()
        self._counts = np.zeros(0, np.int64)
        self._lengths: Counter[int] = Counter()
        self._parts: list[BasketPart] = []

    def add(self, dataset: Dataset, *, drop_emptied: bool = False) -> None:
        """Append a dataset. Its parts are rewritten only if some of its names merge or vanish.

        A basket that loses all of its items is dropped if it has no id, or with `drop_emptied`.
        """
        ids = self._assign_ids(dataset.names)
        parts = self._renumber(dataset.parts, ids)
        if _merges_or_drops_items(ids):
            self._deduplicate_and_add(parts, keep_emptied=False if drop_emptied else None)
        else:
            self._parts += parts
            self._counts[ids] += dataset.counts
            self._lengths += dataset.lengths

    def add_uncounted(self, parts: list[BasketPart], names: Names) -> None:
        """Append baskets that may hold an item twice. All are kept, even those with no item."""
        ids = self._assign_ids(names)
        self._deduplicate_and_add(self._renumber(parts, ids), keep_emptied=True)

    def build(self) -> Dataset:
        """Return the dataset of all that has been added."""
        names = self._names.names()
        return Dataset(self._parts, names, self._counts[: len(names)], self._lengths)

    def _assign_ids(self, names: Names) -> Ints:
        """Return the item id of each name, or `_NO_ITEM` for an empty one."""
        nonempty = np.flatnonzero(np.diff(names.offsets))
        ids = np.full(len(names), _NO_ITEM, np.int32)
        ids[nonempty] = self._names.add(names.take(nonempty))
        if len(self._counts) < len(self._names):
            self._counts = extend_with_zeros(self._counts, self._names.capacity)
        return ids

    def _renumber(self, parts: list[BasketPart], ids: Ints) -> list[BasketPart]:
        if np.array_equal(ids, np.arange(len(ids))):
            return parts
        return [part.renumber(self._runner, ids) for part in parts]

    def _deduplicate_and_add(self, parts: list[BasketPart], keep_emptied: bool | None) -> None:
        job = _DeduplicateJob(len(self._names), keep_emptied)
        result = self._runner.run(job, with_weights(parts))
        self._parts += parts_from_job(result)
        add_counts(result, self._counts)
        self._lengths += total_lengths(result.batches("lengths"))


def _merges_or_drops_items(ids: Ints) -> bool:
    """Tell whether two names got the same id, or one got none."""
    in_order = np.sort(ids)
    return bool((in_order[:1] == _NO_ITEM).any() or (np.diff(in_order) == 0).any())


class BasketDeduplicator:
    """This drops repeated and negative item ids from a task's baskets, and counts what is left.

    The counts go to the task's outputs `lengths` and `counts`, which `dataset_from_job` reads.
    With no task, nothing is written.
    """

    def __init__(self, task: Task | None) -> None:
        self._task = task
        self._stamps = np.zeros(0, np.int64)
        self._counts = np.zeros(0, np.int64)
        self._baskets_seen = 0

    def deduplicate(
        self,
        offsets: Ints,
        items: Ints,
        item_count: int,
        ids: Names | None,
        keep_emptied: bool = True,
        weights: Longs | None = None,
        details: pa.RecordBatch | None = None,
    ) -> pa.RecordBatch:
        """Return a batch of baskets from lists of item ids, which are all below `item_count`.

        `ids` are the baskets' own ids. Without `keep_emptied`, a basket that loses all of its
        items is dropped, though one that never had any is kept. Any `details` go to the task's
        output for them, with the values of a repeated item added up.
        """
        if item_count > len(self._counts):
            capacity = max(item_count, 2 * len(self._counts))
            self._stamps = extend_with_zeros(self._stamps, capacity)
            self._counts = extend_with_zeros(self._counts, capacity)
        new_offsets = np.empty_like(offsets)
        new_items = np.empty_like(items)
        deduplicate_items(
            offsets, items, self._stamps, self._baskets_seen, self._counts, new_offsets, new_items
        )
        self._baskets_seen += len(offsets) - 1
        new_items = new_items[: new_offsets[-1]]
        if weights is not None:  # The kernel has counted each row once.
            np.add.at(self._counts, new_items, (weights - 1).repeat(np.diff(new_offsets)))
        if details is not None and VALUES_COLUMN in details.schema.names:
            value_offsets, values = to_lists(details[VALUES_COLUMN])
            values = values[value_offsets[0] :]
            sums = merge_values((offsets, items), values, (new_offsets, new_items), item_count)
            column = details.schema.get_field_index(VALUES_COLUMN)
            details = details.set_column(column, VALUES_COLUMN, from_lists(new_offsets, sums))
        batch = basket_batch(new_offsets, new_items, ids, weights)
        if not keep_emptied:
            is_kept = (np.diff(new_offsets) > 0) | (np.diff(offsets) == 0)
            if not is_kept.all():
                kept = from_numpy(np.flatnonzero(is_kept))
                batch = batch.take(kept)
                details = None if details is None else details.take(kept)
        if self._task:
            self._task.write("lengths", count_lengths(batch))
            if details is not None:
                self._task.write(DETAILS_OUTPUT, details)
        return batch

    def write_counts(self) -> None:
        """Write the items' counts to the task's output. Call this once, after the last batch."""
        assert self._task
        present = np.flatnonzero(self._counts)
        self._task.write("counts", batch_of(item=present, count=self._counts[present]))


def merge_values(
    lines: tuple[Ints, Ints], values: Floats, sets: tuple[Ints, Ints], item_count: int
) -> Floats:
    """Add up the values of some baskets' lines, for each item of the sets that those became."""
    sums = np.full(len(sets[1]), np.nan)
    sum_values(*lines, values, *sets, np.empty(item_count, np.int64), sums)
    return sums


def dataset_from_job(result: JobResult, names: Names, runner: Runner) -> Dataset:
    """Return the dataset that a job wrote through a `BasketDeduplicator`.

    Names that are in no basket are left out, and the others are renumbered to close the gaps.
    """
    counts = np.zeros(len(names), np.int64)
    add_counts(result, counts)
    present = np.flatnonzero(counts)
    id_map = None
    if len(present) < len(names):
        new_ids = np.cumsum(counts > 0, dtype=np.int32) - 1
        id_map = write_part(runner.files, runner.new_path("ids.arrow"), batch_of(id=new_ids))
        names = names.take(present)
        counts = counts[present]
    parts = [replace(part, id_map=id_map) for part in parts_from_job(result)]
    return Dataset(parts, names, counts, total_lengths(result.batches("lengths")))


def parts_from_job(result: JobResult) -> list[BasketPart]:
    """Return a part for each of a job's tasks that wrote any baskets."""
    tasks = [outputs for outputs in result.outputs if MAIN_OUTPUT in outputs]
    return [BasketPart.from_outputs(outputs, result.files) for outputs in tasks]


def add_counts(result: JobResult, totals: Longs) -> None:
    """Add to each item's total the counts that a job's tasks wrote."""
    for counts in result.batches("counts"):
        totals[to_numpy(counts["item"])] += to_numpy(counts["count"])


@dataclass
class _DeduplicateJob(Job):
    """This map-only job rewrites baskets without repeated items, and counts them afresh."""

    item_count: int
    keep_emptied: bool | None
    """None keeps such a basket only if it has an id."""
    name = "deduplicate"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        assert isinstance(task.split, BasketPart)
        deduplicator = BasketDeduplicator(task)
        for batch, details in pair_with_details(batches, task.split.details, task.files):
            offsets, items = to_lists(batch["items"])
            ids, weights = basket_ids(batch), basket_weights(batch)
            keep_emptied = ids is not None if self.keep_emptied is None else self.keep_emptied
            yield deduplicator.deduplicate(
                offsets, items, self.item_count, ids, keep_emptied, weights, details
            )
        deduplicator.write_counts()
