"""MRApriori's driver, which goes from line space to item space and back for each level.

    initialize   numbers the baskets and the items
    to_items_k   joins the itemsets within each basket, and gathers each candidate's tid-list
    to_lines_k   gathers each basket's frequent itemsets, and drops baskets that have too few

As in Agrawal and Srikant's AprioriTid, only the first job reads the baskets. The others read the
itemsets and baskets that are still alive, which soon shrink. With a minimum count of 2:

    line space 0   1: a b c    2: a b    3: b d
    item space 1   a: 1 2      b: 1 2 3              (c and d are not frequent)
    line space 1   1: a b      2: a b                (basket 3 can hold no pair)
    item space 2   ab: 1 2

The thesis sends a record for each itemset in each basket. Here a record carries an itemset's tids
in a whole block of baskets, packed, and the two spaces are two orders of the same records. Item
space is sorted by itemset and then block, and line space by block and then itemset.
"""

import time
from collections.abc import Iterable

import numpy as np

from mrtool.dataset.parts import with_weights
from mrtool.dataset.transactions import Dataset
from mrtool.engine import JobResult, Part, Runner
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Ints
from mrtool.mining.events import LevelFinished
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.levels import ItemsetKeys, Levels
from mrtool.mining.mrapriori.jobs import InitializeJob, ToItemSpaceJob, ToLineSpaceJob
from mrtool.mining.mrapriori.trace import SpaceTracer
from mrtool.mining.query.spec import SearchSpec
from mrtool.mining.ranges import choose_reducers
from mrtool.mining.recode import RankJob, Recoder
from mrtool.mining.results.job import ResultPlan
from mrtool.sizes import KIB

_GROWTH = 4  # of the records, from a line space to the next item space; only a guess is needed


def plan_mrapriori(
    dataset: Dataset, items: FrequentItems, spec: SearchSpec, runner: Runner
) -> ResultPlan:
    """Find and store every level, and return the plan that reads them as results."""
    _check_long_baskets(dataset, items, spec, runner)
    started = time.perf_counter()
    ranks = _rank_all_items(items)
    keys = ItemsetKeys(len(ranks))
    levels = Levels(items, keys, dataset.baskets, spec, runner)
    tracer = SpaceTracer(dataset, ranks, keys, spec.min_count, runner) if spec.trace else None
    line_space = _initialize(dataset, ranks, keys, runner)
    live_baskets = dataset.baskets
    while live_baskets:
        line_seconds = time.perf_counter() - started
        item_space = _add_level(levels, line_space, tracer, runner)
        runner.emit(
            LevelFinished(
                level=len(levels),
                lines=live_baskets,
                candidates=item_space.counters["REDUCE_INPUT_GROUPS"],
                items=len(levels.last),
                seconds=time.perf_counter() - started,
                line_seconds=line_seconds,
            )
        )
        started = time.perf_counter()
        if levels.can_grow():
            line_space, live_baskets = _to_line_space(levels, item_space.parts(), dataset, runner)
        else:
            live_baskets = 0
        runner.discard(item_space.parts())
    return levels.result_plan()


def _check_long_baskets(
    dataset: Dataset, items: FrequentItems, spec: SearchSpec, runner: Runner
) -> None:
    """Raise the result limit's error now if one long, frequent basket has too many subsets.

    The levels would take minutes to show that. The job `rank` finds such a basket at once, so it is
    run for its check alone, and only if there are enough long baskets.
    """
    ranking = Recoder.for_search(items, spec, runner)
    too_long = ranking.limits.abort_at_length
    long_baskets = sum(count for length, count in dataset.lengths.items() if length >= too_long)
    if long_baskets >= spec.min_count and too_long <= len(items):
        runner.discard(runner.run(RankJob(ranking), with_weights(dataset.parts)).parts())


def _rank_all_items(items: FrequentItems) -> Ints:
    """Return a rank for every item id. The items that level 1 will drop come after the others."""
    ranks = items.ranks.copy()
    ranks[ranks < 0] = np.arange(len(items), len(ranks))
    return ranks


def _initialize(dataset: Dataset, ranks: Ints, keys: ItemsetKeys, runner: Runner) -> list[Part]:
    """Return the first line space."""
    first_tids = offsets_of([part.rows for part in dataset.parts])
    job = InitializeJob(runner.share(ranks=ranks, first_tids=first_tids), keys)
    return runner.run(job, dataset.parts).parts()


def _add_level(
    levels: Levels, line_space: list[Part], tracer: SpaceTracer | None, runner: Runner
) -> JobResult:
    """Find the next level, discard the line space that it came from, and return its item space."""
    bloom_filter = None
    if len(levels) > 0:
        bloom_filter = runner.submit(levels.last.share_bloom_filter, levels.last.parts)
    level = levels.plan_next(_GROWTH * _total_bytes(line_space))
    job = ToItemSpaceJob(level, bloom_filter, is_traced=tracer is not None)
    item_space = runner.run(job, _cut_into_splits(line_space, runner))
    levels.add(item_space.parts("level"))
    if tracer is not None:
        tracer.emit_level(len(levels), line_space, item_space.parts("traced"))
    used_parts = list(line_space)
    if bloom_filter is not None:
        used_parts.append(bloom_filter.part)
    runner.discard(used_parts)
    return item_space


def _to_line_space(
    levels: Levels, item_space: list[Part], dataset: Dataset, runner: Runner
) -> tuple[list[Part], int]:
    """Return the line space of the last level, and the number of baskets that are left in it."""
    job = ToLineSpaceJob(len(levels), levels.keys, dataset.baskets)
    job.reducers = choose_reducers(_total_bytes(item_space), runner.settings)
    result = runner.run(job, _cut_into_splits(item_space, runner))
    return result.parts(), result.counters.get("LINES", 0)


def _cut_into_splits(parts: list[Part], runner: Runner) -> list[Part]:
    """Cut parts into about 16 splits, unless those would be very small or very large."""
    split_bytes = max(256 * KIB, _total_bytes(parts) // 16)
    split_bytes = min(split_bytes, 8 * runner.settings.split_bytes)
    return [split for part in parts for split in part.cut(split_bytes)]


def _total_bytes(parts: Iterable[Part]) -> int:
    return sum(part.size_bytes for part in parts)
