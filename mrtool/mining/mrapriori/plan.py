"""MRApriori, from chapter 4 of the thesis: from line space to item space and back, level by level.

    initialize   numbers the lines and the items
    to_items_k   joins the itemsets within each line, and gathers each candidate's lines
    to_lines_k   gathers each line's frequent itemsets, and drops lines that have too few

Only the first job reads the baskets. The others read what is still alive, which soon shrinks.

The thesis sends a record for each itemset in each line. Here a record carries an itemset's lines
in a whole block, packed, and the two spaces are two orders of the same records: item space is
sorted by itemset and then block, and line space by block and then itemset.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Groups, Job, Part, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_numpy, offsets_of, to_lists, to_numpy
from mrtool.engine.parts import gathered, pieces
from mrtool.engine.shuffle.reduce_input import rereadable
from mrtool.jit import Longs
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.kernels.tid_sets import (
    BLOCK_LINES,
    BLOCK_WORDS,
    WORD_LINES,
    Owners,
    keep_living,
    mark_living,
)
from mrtool.mining.levels import ItemsetKeys, LevelFinished, LevelJob, Levels
from mrtool.mining.mrapriori.tid_sets import (
    empty_sets,
    intersect_families,
    line_sets,
    pack_block,
    records_of,
    without_empty,
)
from mrtool.mining.mrapriori.trace import SpaceTracer
from mrtool.mining.query.spec import SearchSpec
from mrtool.mining.ranges import reducers_for
from mrtool.mining.recode import Ranking, RankJob
from mrtool.mining.results.filters import Mask
from mrtool.mining.results.job import ResultPlan
from mrtool.sizes import KIB, MIB

_GROWTH = 4  # of the records, from a line space to the next item space; only a guess is needed


def plan_mrapriori(
    dataset: Dataset, items: FrequentItems, goal: SearchSpec, runner: Runner
) -> ResultPlan:
    """Find every level."""
    _refuse_the_hopeless(dataset, items, goal, runner)
    started = time.perf_counter()
    numbers = items.ranks.copy()  # the items that level 1 will drop come after the others
    numbers[numbers < 0] = np.arange(len(items), len(numbers))
    keys = ItemsetKeys(len(numbers))
    levels = Levels(items, keys, dataset.baskets, goal, runner)
    tracer = SpaceTracer(dataset, numbers, keys, levels.min_count, runner) if goal.trace else None
    first_lines = offsets_of([part.lines.records for part in dataset.parts])
    initialize = _Initialize(runner.share(numbers=numbers, first_lines=first_lines), keys)
    line_space, lines = runner.run(initialize, dataset.parts).parts(), dataset.baskets
    while lines:
        line_seconds = time.perf_counter() - started
        size_bytes = sum(part.size_bytes for part in line_space)
        known = runner.submit(levels.last.shared_filter, levels.last.parts) if len(levels) else None
        to_items = _ToItemSpace(levels.next(_GROWTH * size_bytes), known, goal.trace)
        item_space = runner.run(to_items, _splits(line_space, runner))
        levels.add(item_space.parts("level"))
        if tracer:
            tracer.show(len(levels), line_space, item_space.parts("traced"))
        runner.discard([*line_space, *([known.part] if known else [])])
        candidates, seconds = (
            item_space.counters["REDUCE_INPUT_GROUPS"],
            time.perf_counter() - started,
        )
        runner.emit(
            LevelFinished(len(levels), lines, candidates, len(levels.last), seconds, line_seconds)
        )
        started, lines, parts = time.perf_counter(), 0, item_space.parts()
        if levels.can_grow():
            to_lines = _ToLineSpace(len(levels), keys, dataset.baskets)
            to_lines.reducers = reducers_for(sum(p.size_bytes for p in parts), runner.settings)
            result = runner.run(to_lines, _splits(parts, runner))
            line_space, lines = result.parts(), result.counters.get("LINES", 0)
        runner.discard(parts)
    return levels.plan()


def _refuse_the_hopeless(
    dataset: Dataset, items: FrequentItems, goal: SearchSpec, runner: Runner
) -> None:
    """Levels would take minutes to show what one long basket, often enough, shows at once."""
    ranking = Ranking.of(items, goal, runner)
    long_baskets = sum(n for size, n in dataset.lengths.items() if size >= ranking.limits.too_long)
    if long_baskets >= goal.min_count and ranking.limits.too_long <= len(items):
        runner.discard(runner.run(RankJob(ranking), dataset.parts).parts())


def _splits(parts: list[Part], runner: Runner) -> list[Part]:
    size_bytes = max(256 * KIB, sum(part.size_bytes for part in parts) // 16)
    size_bytes = min(size_bytes, 8 * runner.settings.split_bytes)
    return [split for part in parts for split in part.cut(size_bytes)]


def _batch_bytes(task: Task) -> int:
    return min(MIB, task.memory_bytes // 64)


@dataclass
class _Initialize(Job):
    """Gives line space. A block is small enough for its largest family to be joined in memory."""

    side: SideData
    keys: ItemsetKeys
    name = "initialize"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        side = self.side.load(task)
        baskets = (batch.select(["items"]) for batch in batches)
        first_line = side["first_lines"][task.index]
        for block in gathered(baskets, min(16 * MIB, task.memory_bytes // 24), BLOCK_LINES):
            offsets, ids = to_lists(block["items"])
            numbers = side["numbers"][ids[offsets[0] : offsets[-1]]]
            items, sets = pack_block(offsets - offsets[0], numbers, self.keys.items)
            blocks = np.full(len(items), first_line, np.int32)
            records = records_of(sets, blocks, itemset=self.keys.encode(items[:, None]))
            yield from pieces(records, _batch_bytes(task))
            first_line += block.num_rows


@dataclass
class _ToItemSpace(LevelJob):
    """Gives the frequent itemsets' records, and as the output `level` their counts."""

    known: SideData | None
    """The filter of the level before."""
    is_traced: bool
    streams_groups = True

    @property
    def name(self) -> str:
        return f"to_items_{self.level.length}"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterable[pa.RecordBatch]:
        return batches if self.known is None else self._join(batches, self.known, task)

    def _join(
        self, batches: Iterator[pa.RecordBatch], known: SideData, task: Task
    ) -> Iterator[pa.RecordBatch]:
        keys = self.level.keys
        for families in keys.families(batches):
            matrix, blocks = keys.decode(families.records), to_numpy(families.records["block"])
            owners = Owners(
                matrix.shape[1], matrix.reshape(-1), families.starts, known.load(task)["known"]
            )
            sets, words_at_once = line_sets(families.records), _batch_bytes(task) // 4
            for later, earlier, common in intersect_families(sets, owners, words_at_once):
                itemsets = keys.encode(np.column_stack([matrix[later], matrix[earlier, -1]]))
                yield records_of(common, blocks[later], itemset=itemsets)
                task.progress()

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for some in rereadable(groups, task):
            if isinstance(some, Part):
                read = partial(some.batches, task.files)
                for batch in read() if self.is_traced else ():
                    task.write("traced", batch)
                total = sum(int(to_numpy(batch["count"]).sum()) for batch in read())
                if self._judge(next(read()).slice(0, 1), np.array([total]), task)[0]:
                    yield from read()
                continue
            if self.is_traced:
                task.write("traced", some.records)
            firsts = some.records.select(["itemset"]).take(from_numpy(some.starts[:-1]))
            is_frequent = self._judge(firsts, to_numpy(some.sum("count")), task)
            kept = np.flatnonzero(np.repeat(is_frequent, np.diff(some.starts)))
            yield some.records.take(from_numpy(kept))

    def _judge(self, itemsets: pa.RecordBatch, counts: Longs, task: Task) -> Mask:
        is_wanted = self.level.keys.first_items(itemsets) < self.level.cuts[-1]
        is_frequent: Mask = (counts >= self.level.min_count) & is_wanted
        if is_frequent.any():
            frequent = itemsets["itemset"].take(from_numpy(np.flatnonzero(is_frequent)))
            task.write("level", batch_of(itemset=frequent, count=counts[is_frequent]))
            task.counters["ITEMSETS"] += len(frequent)
        return is_frequent


@dataclass
class _ToLineSpace(Job):
    """Gives line space in batches of whole families, so that it can be split at any batch."""

    length: int
    keys: ItemsetKeys
    lines: int
    key = ("block",)
    streams_groups = True

    @property
    def name(self) -> str:
        return f"to_lines_{self.length}"

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        return to_numpy(batch["block"]).astype(np.int64) * reducers // self.lines

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        living = (
            batch for block in _each_group(groups, task) for batch in self._living(block, task)
        )
        return (some.records.drop_columns(["family"]) for some in self.keys.families(living))

    def _living(
        self, block: Callable[[], Iterator[pa.RecordBatch]], task: Task
    ) -> Iterator[pa.RecordBatch]:
        """A line that holds a candidate of k + 1 items also holds its k + 1 subsets."""
        tallies = np.zeros(BLOCK_WORDS * WORD_LINES, np.uint8)
        living = np.zeros(BLOCK_WORDS, np.int32)
        for batch in block():
            words = line_sets(batch).words
            task.counters["LINES"] += mark_living(words, self.length + 1, tallies, living)
        for batch in (piece for whole in block() for piece in pieces(whole, _batch_bytes(task))):
            sets = line_sets(batch)
            out = empty_sets(batch.num_rows, len(sets.words))
            keep_living(sets, living, out)
            kept, out = without_empty(out)
            itemsets = batch["itemset"].take(from_numpy(kept))
            yield records_of(out, to_numpy(batch["block"])[kept], itemset=itemsets)


def _each_group(
    groups: Iterator[Groups], task: Task
) -> Iterator[Callable[[], Iterator[pa.RecordBatch]]]:
    for some in rereadable(groups, task):
        if isinstance(some, Part):
            yield partial(some.batches, task.files)
        else:
            for start, stop in pairwise(some.starts):
                yield partial(iter, [some.records.slice(start, stop - start)])
