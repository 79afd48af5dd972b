"""Exact counts of some rules' itemsets, in each segment and in baskets of each size."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.comparison.candidates import CandidateRules
from mrtool.comparison.kernels.counting import ItemsetIndex, tally_itemsets
from mrtool.comparison.segments import LargeItem, Segments
from mrtool.engine import Job, Runner, SideData, Task
from mrtool.engine.arrays import offsets_of, pack, unpack
from mrtool.jit import Ints, Longs
from mrtool.mining.findings.counting import NO_ITEM, distinct_rows

_BYTES_PER_CELL = 400
"""What counting and testing one rule in one segment may take, at most."""
_MAX_CELLS = 1 << 21


class RuleTallies(NamedTuple):
    """The two tables have a row for each distinct itemset. The other arrays say which, by rule."""

    by_segment: Longs
    by_size: Longs
    whole: Longs
    antecedent: Longs
    consequent: Longs


def tally_in_slices(
    rules: CandidateRules, segments: Segments, runner: Runner
) -> Iterator[tuple[slice, RuleTallies]]:
    """Count as many rules at a time as fit in memory. Yield each slice with its counts."""
    task_bytes = runner.settings.memory_bytes // runner.settings.workers
    cells = min(_MAX_CELLS, task_bytes // _BYTES_PER_CELL)
    step = max(1, cells // (len(segments.names) + segments.by_size.shape[1] // 4))
    for start in range(0, rules.size, step):
        span = slice(start, start + step)
        with runner.temporary_files():
            tallies = _tally(rules.select(span), segments, runner)
        yield span, tallies


def _tally(rules: CandidateRules, segments: Segments, runner: Runner) -> RuleTallies:
    itemsets, positions = distinct_rows(np.sort(np.vstack(rules.itemsets())))
    tables = [np.zeros((len(itemsets), width), np.int64) for width in segments.by_size.shape]
    side_data = runner.share(**index_arrays(itemsets, segments))
    job = _TallyJob(side_data, segments.large_item, *segments.by_size.shape)
    for record in runner.stream(job, segments.dataset.parts):
        arrays = unpack(record)
        tables[arrays["table"][0]].ravel()[arrays["cells"]] += arrays["counts"]
    by_segment, by_size = tables
    is_empty = (itemsets == NO_ITEM).all(axis=1)
    by_segment[is_empty] = segments.baskets
    by_size[is_empty] = segments.by_size.sum(axis=0)
    return RuleTallies(by_segment, by_size, *positions.reshape(3, -1))


def index_arrays(itemsets: Ints, segments: Segments) -> dict[str, NDArray[Any]]:
    """Return the arrays from which `load_index` makes the index of some itemsets."""
    n_items = max(segments.large_item.item, int(itemsets.max())) + 1
    counts = np.zeros(n_items + 1, np.int64)
    counts[: len(segments.dataset.counts)] = segments.dataset.counts
    counts[NO_ITEM] = np.iinfo(np.int64).max
    rarest = itemsets[np.arange(len(itemsets)), counts[itemsets].argmin(axis=1)]
    listed = np.flatnonzero(rarest != NO_ITEM)
    return {
        "members": itemsets.ravel(),
        "width": np.array([itemsets.shape[1]]),
        "starts": offsets_of(np.bincount(rarest[listed], minlength=n_items)),
        "itemsets": listed[np.argsort(rarest[listed], kind="stable")].astype(np.int32),
    }


def load_index(arrays: Mapping[str, NDArray[Any]]) -> ItemsetIndex:
    """Return an index with buffers of its own."""
    width = int(arrays["width"][0])
    return ItemsetIndex(
        members=arrays["members"],
        width=width,
        starts=arrays["starts"],
        itemsets=arrays["itemsets"],
        is_held=np.zeros(len(arrays["starts"]), np.uint8),
        found=np.empty(len(arrays["members"]) // width, np.int32),
    )


@dataclass
class _TallyJob(Job):
    """Each task gives the cells of both tables that are not 0."""

    side_data: SideData
    large_item: LargeItem
    n_segments: int
    n_classes: int
    name = "compare"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        index = load_index(self.side_data.load(task))
        by_segment = np.zeros(len(index.found) * self.n_segments, np.int64)
        by_size = np.zeros(len(index.found) * self.n_classes, np.int64)
        for batch in batches:
            tally_itemsets(index, self.large_item.add_to(batch), by_segment, by_size)
            task.progress()
        for number, table in enumerate((by_segment, by_size)):
            cells = np.flatnonzero(table)
            yield pack(table=np.array([number]), cells=cells, counts=table[cells])
