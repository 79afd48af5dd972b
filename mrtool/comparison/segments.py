"""The baskets of a comparison as one dataset, each with its segment and any customer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.comparison.kernels.counting import THE_REST, SegmentedBatch
from mrtool.comparison.labels import LabelledPart
from mrtool.dataset.baskets import (
    CUSTOMER_COLUMN,
    KEPT_COLUMN_PREFIX,
    basket_weights,
    list_lengths,
    total_lengths,
)
from mrtool.dataset.builder import BasketDeduplicator, add_counts, parts_from_job
from mrtool.dataset.parts import with_weights
from mrtool.dataset.plan import ColumnType, Kind, ReadPlan
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import batch_of, from_numpy, offsets_of, to_bytes, to_lists, to_numpy
from mrtool.jit import Floats, Ints, Longs

LEFT_OUT = -1
"""The segment of a basket that takes no part."""
_SEGMENT = "segment"
SEGMENT_COLUMN = KEPT_COLUMN_PREFIX + _SEGMENT
"""The detail that holds the number of a basket's segment."""
_SIZE_CLASS_RATIO = 1.25


def size_classes(lengths: NDArray[Any]) -> Ints:
    """Return the class of each size of basket. Small sizes have one each, and large ones share.

    >>> size_classes(np.array([0, 1, 2, 3, 100, 101])).tolist()
    [0, 3, 4, 6, 20, 20]
    """
    classes: Ints = (np.log1p(lengths) / np.log(_SIZE_CLASS_RATIO)).astype(np.int32)
    return classes


@dataclass(frozen=True)
class Segments:
    """Baskets in numbered segments. Those in `tested` are each compared with the `baseline`."""

    dataset: Dataset
    names: list[str]
    tested: Longs
    baseline: int
    """The number of a segment, or `THE_REST`."""
    by_size: Longs
    """How many baskets each segment has in each class of size."""
    lines: Longs
    """The total of the sizes of each segment's baskets."""
    has_customers: bool

    @classmethod
    def write(
        cls,
        dataset: Dataset,
        parts: list[LabelledPart],
        plan: "SegmentPlan",
        runner: Runner,
    ) -> "Segments":
        """Run the job `segment`, which copies the baskets that take part."""
        result = runner.run(_SegmentJob(plan, len(dataset.names)), parts)
        counts = np.zeros(len(dataset.names), np.int64)
        add_counts(result, counts)
        lengths = total_lengths(result.batches("lengths"))
        by_size = np.zeros((len(plan.names), size_classes(np.array(max(lengths))) + 1), np.int64)
        lines = np.zeros(len(plan.names), np.int64)
        for batch in result.batches("sizes"):
            segments, sizes, baskets = map(to_numpy, batch.columns)
            np.add.at(by_size, (segments, size_classes(sizes)), baskets)
            np.add.at(lines, segments, sizes * baskets)
        read_plan = ReadPlan(
            dataset.plan.layout, types={_SEGMENT: ColumnType(Kind.NUMBER)}, kept_columns=(_SEGMENT,)
        )
        parts_written = with_weights(parts_from_job(result))
        written = Dataset(parts_written, dataset.names, counts, lengths, read_plan)
        return cls(
            written.with_details(SEGMENT_COLUMN),
            plan.names,
            np.array(plan.tested, np.int64),
            plan.baseline,
            by_size,
            lines,
            has_customers=bool(result.counters.get("rows_with_customers")),
        )

    @cached_property
    def baskets(self) -> Longs:
        """The number of baskets in each segment."""
        totals: Longs = self.by_size.sum(axis=1)
        return totals

    @cached_property
    def mean_sizes(self) -> tuple[Floats, Floats]:
        """The mean size of a basket in each segment, and in its baseline."""
        lines, baskets = self.in_baseline(self.lines), self.in_baseline(self.baskets)
        return self.lines / np.maximum(self.baskets, 1), lines / np.maximum(baskets, 1)

    @cached_property
    def growths(self) -> Floats:
        """The ratio of those two sizes. It is 1 if a side has no items at all."""
        sizes, baseline_sizes = self.mean_sizes
        has_items = (sizes > 0) & (baseline_sizes > 0)
        ratios: Floats = np.divide(sizes, baseline_sizes, out=np.ones(len(sizes)), where=has_items)
        return ratios

    @property
    def are_mirrored(self) -> bool:
        """Whether there are two segments, both tested, and each is the other's baseline."""
        return self.baseline == THE_REST and len(self.tested) == np.count_nonzero(self.baskets) == 2

    def in_baseline(self, counts: Longs) -> Longs:
        """Given counts whose last axis is the segments, return the counts in their baselines."""
        if self.baseline == THE_REST:
            rest: Longs = counts.sum(axis=-1, keepdims=True) - counts
            return rest
        return np.broadcast_to(counts[..., [self.baseline]], counts.shape)

    @cached_property
    def large_item(self) -> "LargeItem":
        """The extra item, with the size that comes nearest to halving the baskets."""
        sizes, baskets = np.array(sorted(self.dataset.lengths.items())).T
        middle = np.abs(2 * baskets.cumsum() - baskets.sum()).argmin()
        return LargeItem(len(self.dataset.names), int(sizes[middle]))


@dataclass(frozen=True)
class SegmentPlan:
    """Which segment each label is in, and how the segments are compared."""

    names: list[str]
    numbers: dict[str, int]
    """The segment of each label that is not in `other`."""
    tested: list[int]
    baseline: int
    other: int = LEFT_OUT
    hidden_items: tuple[int, ...] = ()
    uses_customers: bool = True


@dataclass(frozen=True)
class LargeItem:
    """An item that stands for having more than `above` items."""

    item: int
    above: int

    def add_to(self, batch: pa.RecordBatch) -> SegmentedBatch:
        """Return a batch of `Segments.dataset` for the kernels, with this item where it belongs."""
        offsets, items = to_lists(batch["items"])
        lengths = np.diff(offsets)
        is_large = lengths > self.above
        return SegmentedBatch(
            offsets=(offsets + offsets_of(is_large)).astype(np.int32),
            items=np.insert(items, offsets[1:][is_large], self.item),
            weights=weights_or_ones(batch),
            segments=to_numpy(batch[SEGMENT_COLUMN]).astype(np.int32),
            size_classes=size_classes(lengths),
        )


def has_customer(batch: pa.RecordBatch) -> NDArray[np.bool_]:
    """Return whether each basket's customer is known."""
    is_known: NDArray[np.bool_] = np.diff(to_bytes(batch[CUSTOMER_COLUMN])[0]) > 0
    return is_known


def weights_or_ones(batch: pa.RecordBatch) -> Longs:
    """Return how many baskets each row stands for."""
    weights = basket_weights(batch)
    return np.ones(len(batch), np.int64) if weights is None else weights


@dataclass
class _SegmentJob(Job):
    """Writes baskets with details, and to `sizes` how many each segment has of each size."""

    plan: SegmentPlan
    item_count: int
    name = "segment"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        assert isinstance(task.split, LabelledPart)
        plan = self.plan
        deduplicator = BasketDeduplicator(task)
        for batch in batches:
            labels, codes = task.split.labeller(batch)
            numbers = [plan.numbers.get(label, plan.other) for label in labels]
            segments = np.array(numbers, np.int32)[codes]
            kept = np.flatnonzero(segments != LEFT_OUT)
            if len(kept) == 0:
                continue
            batch, segments = batch.take(from_numpy(kept)), segments[kept]
            offsets, items = to_lists(batch["items"])
            if plan.hidden_items:
                items = np.where(np.isin(items, plan.hidden_items), np.int32(-1), items)
            details: dict[str, Any] = {SEGMENT_COLUMN: segments.astype(np.float64)}
            if plan.uses_customers and CUSTOMER_COLUMN in batch.schema.names:
                details[CUSTOMER_COLUMN] = batch[CUSTOMER_COLUMN]
                task.counters["rows_with_customers"] += int(has_customer(batch).sum())
            batch = deduplicator.deduplicate(
                offsets,
                items,
                self.item_count,
                None,
                True,
                basket_weights(batch),
                batch_of(**details),
            )
            task.write("sizes", _count_sizes(batch, segments, len(plan.names)))
            yield batch
        deduplicator.write_counts()


def _count_sizes(batch: pa.RecordBatch, segments: Ints, n_segments: int) -> pa.RecordBatch:
    keys = list_lengths(batch["items"]).astype(np.int64) * n_segments + segments
    distinct, positions = np.unique(keys, return_inverse=True)
    baskets = np.bincount(positions, basket_weights(batch)).astype(np.int64)
    return batch_of(segment=distinct % n_segments, size=distinct // n_segments, baskets=baskets)
