"""Searching every item's projection when the rows do not fit in memory.

The mappers of the job `project` cut the projections, and each reducer searches those of a range of
items. Projections grow with the square of a basket's length. To bound the scratch space, the job
runs in as many waves as it takes, each for a range of the items.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import TypeAlias

import pyarrow as pa

from mrtool.dataset.parts import with_weights
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Groups, Part, Runner, Task
from mrtool.engine.arrays import to_numpy
from mrtool.jit import Longs
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.hybrid.projections import ProjectionSource, ShuffleProjections
from mrtool.mining.ranges import balanced_bounds, choose_reducers, partition_by_range
from mrtool.mining.recode import Recoder
from mrtool.sizes import GIB

ProjectionSearch: TypeAlias = Callable[[ProjectionSource, range, Task], Iterator[pa.RecordBatch]]
"""A picklable function that yields what it finds in the projections on a range of ranks."""

ENTRY_BYTES = 4
_SCRATCH_PER_ROW_BYTE = 4  # one wave of the shuffle may be this many times the size of the rows


def rows_fit_in_memory(dataset: Dataset, items: FrequentItems, runner: Runner) -> bool:
    """Return whether the indexed rows would take at most half of the budget."""
    return _row_bytes(dataset, items) <= runner.settings.memory_bytes // 2


def search_through_shuffle(
    dataset: Dataset,
    items: FrequentItems,
    recoder: Recoder,
    search: ProjectionSearch,
    runner: Runner,
) -> list[Part]:
    """Run the job `project`, and return what its reducers found, in the order of the ranks."""
    sizes = items.projection_sizes(dataset.baskets, keep_rarer_items=recoder.keep_rarer_items)
    mean_weight = dataset.baskets / sum(part.data.records for part in dataset.parts)
    root_bytes = ENTRY_BYTES * sizes[items.roots.start : items.roots.stop] / mean_weight
    # At the worst, one row has all of a part's weight, but for 1 in each other row.
    heaviest = max(part.rows - part.data.records + 1 for part in dataset.parts)
    max_wave_bytes = max(GIB, _SCRATCH_PER_ROW_BYTE * _row_bytes(dataset, items))
    n_waves = 1 + int(root_bytes.sum() // max_wave_bytes)
    parts: list[Part] = []
    for start, stop in pairwise(balanced_bounds(root_bytes, n_waves)):
        wave_bytes = root_bytes[start:stop]
        n_reducers = choose_reducers(wave_bytes.sum(), runner.settings)
        bounds = items.roots.start + start + balanced_bounds(wave_bytes, n_reducers)
        n_found_earlier = sum(part.records for part in parts)
        job = _ProjectJob(recoder, search, bounds, heaviest, n_found_earlier)
        parts += runner.run(job, with_weights(dataset.parts)).parts()
    return parts


def _row_bytes(dataset: Dataset, items: FrequentItems) -> int:
    # Counts are weighted, so they may be far more than the items that the parts have room for.
    stored_bytes = sum(part.size_bytes for part in dataset.parts)
    n_occurrences = min(int(items.counts.sum()), stored_bytes // ENTRY_BYTES)
    # An item in a basket takes an entry in a row and one in the index. Each chunk has its starts.
    return ENTRY_BYTES * (2 * n_occurrences + len(items) * len(dataset.parts))


class _ProjectJob(ShuffleProjections):
    """Mappers cut projections, and reducer r searches ranks `bounds[r]` to `bounds[r + 1]`."""

    name = "project"

    def __init__(
        self,
        recoder: Recoder,
        search: ProjectionSearch,
        bounds: Longs,
        heaviest: int,
        n_found_earlier: int,
    ) -> None:
        super().__init__(recoder.n_items, heaviest, keep_rarer_items=recoder.keep_rarer_items)
        self._recoder = recoder
        self._search = search
        self._bounds = bounds
        self._n_found_earlier = n_found_earlier  # the itemsets of earlier waves
        self.reducers = len(bounds) - 1

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        chunks = self._recoder.chunks(batches, task, self.max_weight)
        return self.records(chunks, range(self._bounds[0], self._bounds[-1]), task)

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        return partition_by_range(self._bounds, to_numpy(batch["item"]))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        ranks = range(self._bounds[task.index], self._bounds[task.index + 1])
        with self.store(groups, task) as projections:
            yield from self._search(projections, ranks, task)

    def check(self, counters: Mapping[str, int]) -> None:
        spec = self._recoder.spec
        if spec is not None:
            spec.itemset_limit.check(self._n_found_earlier + counters.get("ITEMSETS", 0))
