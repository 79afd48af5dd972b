"""Counting given itemsets in some baskets, with Apriori's trie.

That serves a holdout, and a search that was narrowed to some required items, whose rules also
need the counts of the itemsets without them.

So that a holdout's counts reach the rules by any road, they ride in the high half of `count`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Groups, Job, Part, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_lists, offsets_of, to_lists, to_numpy
from mrtool.engine.parts import gathered, pieces
from mrtool.engine.workspace import Workspace
from mrtool.jit import Longs
from mrtool.mining.apriori.candidates import count_in, trie_of
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.kernels.rules import COUNT_BITS
from mrtool.mining.kernels.trie import sort_lists
from mrtool.mining.measures import HOLDOUT
from mrtool.mining.ranges import even_cuts, reducers_for, run_of
from mrtool.mining.recode import Ranking, RankJob, indexed_rows
from mrtool.mining.results.job import Producer, stored_plan
from mrtool.mining.results.order import list_keys
from mrtool.sizes import KIB


def counts_without_roots(
    itemsets: list[Part], dataset: Dataset, items: FrequentItems, runner: Runner
) -> list[Part]:
    """What is left of each itemset without its required items, once, and counted."""
    return _recount([itemsets], dataset, items, items.roots.start, 0, runner)[0]


def with_holdout(
    families: list[list[Part]], held_out: Dataset, items: FrequentItems, runner: Runner
) -> list[list[Part]]:
    """Each list of parts again, in another order, with both counts."""
    return _recount(families, held_out, items, len(items), COUNT_BITS, runner)


@dataclass(frozen=True)
class SplitCounts:
    """Gives the holdout's counts columns of their own."""

    produce: Producer

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in self.produce(batches, task):
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            for name in (name for name in batch.schema.names if name.endswith("count")):
                high, low = np.divmod(to_numpy(batch[name]), 1 << COUNT_BITS)
                columns |= {name: low, HOLDOUT + name: high}
            yield batch_of(**columns)


def _recount(
    families: list[list[Part]],
    dataset: Dataset,
    items: FrequentItems,
    ranks_below: int,
    shift: int,
    runner: Runner,
) -> list[list[Part]]:
    if not ranks_below or not any(families):
        return [[] for _ in families]
    side = runner.share(
        ranks=items.ranks[items.ids], labels=items.labels, counts=dataset.counts[items.ids]
    )
    weights = items.projection_sizes(dataset.baskets)[:ranks_below]
    arranged, is_used = [], np.zeros(len(items) + 1, np.bool_)
    for parts in families:
        cuts = even_cuts(weights, reducers_for(sum(p.size_bytes for p in parts), runner.settings))
        job = _Arrange(side, cuts, keeps_counts=shift > 0)
        arranged.append(runner.run(job, stored_plan(parts).splits).parts())
        is_used |= runner.submit(partial(_ranks_in, arranged[-1], len(is_used)), arranged[-1])
    used = replace(items, ranks=np.where(is_used[items.ranks], items.ranks, np.int32(-1)))
    ranked = runner.run(RankJob(Ranking.plain(used, runner)), dataset.parts).parts()
    # Each slice costs a pass over the rows.
    slice_bytes = max(256 * KIB, sum(part.size_bytes for part in ranked) // 8)
    count = _Count(side, ranked, shift)
    return [
        runner.run(count, [one for part in parts for one in part.cut(slice_bytes)]).parts()
        for parts in arranged
    ]


def _ranks_in(parts: list[Part], ranks: int, workspace: Workspace) -> NDArray[np.bool_]:
    is_used = np.zeros(ranks, np.bool_)
    for batch in (batch for part in parts for batch in part.batches(workspace.files)):
        is_used[to_lists(batch["ranks"])[1]] = True
    return is_used


@dataclass
class _Arrange(Job):
    """Gives distinct itemsets as falling `ranks`, in the order of a trie."""

    side: SideData
    cuts: Longs
    keeps_counts: bool
    key = ("key",)
    name = "arrange"

    def __post_init__(self) -> None:
        self.reducers = len(self.cuts) - 1

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in (one for whole in batches for one in pieces(whole, task.memory_bytes // 64)):
            offsets, labels = to_lists(batch["items"])
            ranks = self.side.load(task)["ranks"][labels[offsets[0] : offsets[-1]]]
            is_kept = ranks < self.cuts[-1]
            offsets = offsets_of(is_kept)[offsets - offsets[0]]
            present = np.flatnonzero(np.diff(offsets))
            offsets, falling = (
                np.append(offsets[present], offsets[-1]).astype(np.int32),
                -ranks[is_kept],
            )
            sort_lists(offsets, falling)
            counts = to_numpy(batch["count"])[present] * self.keeps_counts
            yield batch_of(
                key=list_keys(offsets, -falling), ranks=from_lists(offsets, -falling), count=counts
            )

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        offsets, ranks = to_lists(batch["ranks"])
        return run_of(self.cuts, ranks[offsets[:-1]])

    def combine(self, groups: Groups) -> pa.RecordBatch:
        return batch_of(**{name: groups.first(name) for name in ("key", "ranks", "count")})

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for some in groups:
            yield from pieces(self.combine(some).drop_columns(["key"]), 64 * KIB)


@dataclass
class _Count(Job):
    side: SideData
    rows: list[Part]
    shift: int
    name = "recount"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        side = self.side.load(task)
        for batch in gathered(batches, task.memory_bytes // 16):
            offsets, ranks = to_lists(batch["ranks"])
            chunks = (indexed_rows(one) for part in self.rows for one in part.batches(task.files))
            counts = count_in(chunks, trie_of(offsets, ranks), task).astype(np.int64)
            labels = side["labels"][ranks]
            singles = np.flatnonzero(np.diff(offsets) == 1)  # rows of one item are not kept
            counts[singles] = side["counts"][labels[offsets[singles]]]
            sort_lists(offsets, labels)
            both = to_numpy(batch["count"]) + (counts << self.shift)
            yield from pieces(batch_of(items=from_lists(offsets, labels), count=both), 256 * KIB)
