"""Adding the columns `value` and `holdout_value` to results, and applying conditions on them.

Each batch of results takes a pass over the chunks of lines. If the chunks fit in memory, that is
done as the results stream by. Otherwise the results are stored first, and read back in large
batches, so that the passes are few.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from mrtool.engine import BatchSplit, Part, Runner, SideData, Split, Task
from mrtool.engine.arrays import from_numpy, to_lists, unpack
from mrtool.engine.batches import coalesce_batches
from mrtool.jit import Ints, Longs
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.kernels.value import (
    RankedResults,
    ResultTrie,
    SummingBuffers,
    ValuedLines,
    fill_result_trie,
    rank_side,
    sum_nodes,
)
from mrtool.mining.measures import SIDES, VALUE_MEASURES, BasketTotals
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.measure_names import shown_values, value_conditions
from mrtool.mining.query.result_limit import NO_RESULT_LIMIT, ResultLimit
from mrtool.mining.results.filters import apply_conditions
from mrtool.mining.results.job import ResultJob, identity_encoder, in_small_batches, stored_plan
from mrtool.mining.value.index import join_splits, store_chunks
from mrtool.options.conditions import Condition
from mrtool.options.query import QueryOptions
from mrtool.sizes import MIB

LastJob: TypeAlias = tuple[ResultJob, Sequence[Split]]

_NO_LIMIT = ResultLimit("results", NO_RESULT_LIMIT, is_final=False)
_MAX_TOP_TO_WAIT = 100_000  # Sorted results share few nodes of the trie, so each costs more.
_MEMORY_SHARE_FOR_CHUNKS = 1 / 8
_MAX_STORED_BATCH_BYTES = 4 * MIB
_STORED_BATCHES_PER_TASK_MEMORY = 16
_MAX_BUFFER_ELEMENTS = 1 << 19
_TASK_BYTES_PER_BUFFER_ELEMENT = 256


class Valuer:
    """Finds the values of one query's results. It indexes the lines when they are first needed."""

    def __init__(
        self, query: QueryOptions, mining_input: MiningInput, items: FrequentItems, runner: Runner
    ) -> None:
        self._query = query
        self._input = mining_input
        self._items = items
        self._runner = runner

    @property
    def can_wait(self) -> bool:
        """Whether a few best results are chosen without values, so that only those need any."""
        query = self._query
        chooses_by_value = query.sort in VALUE_MEASURES or value_conditions(query)
        return not chooses_by_value and query.top is not None and query.top <= _MAX_TOP_TO_WAIT

    def add_to_job(self, job: ResultJob, splits: Sequence[Split]) -> LastJob:
        """Return a job that gives another's results with their values, in the same order."""
        if not self._add_values.keeps_chunks:
            return self.add_after_job(job, splits)
        return replace(job, select=_SelectAndValue(job.select, self._add_values)), splits

    def add_after_job(self, job: ResultJob, splits: Sequence[Split]) -> LastJob:
        """Do the same by running the job now, and storing its results. It keeps its totals."""
        valuing = ResultJob(job.kind, self._add_values.to_stored, job.result_limit, job.encode)
        job.encode = identity_encoder
        if self._add_values.conditions:  # so what is stored is not yet the answer
            job.result_limit = _NO_LIMIT
        stored = stored_plan(self._runner.run(job, splits).parts()).splits
        split_bytes = sum(split.size_bytes for split in stored) // self._runner.settings.width
        return valuing, join_splits(stored, split_bytes + 1)

    def select(
        self, results: pa.RecordBatch, conditions: tuple[Condition, ...]
    ) -> Iterator[pa.RecordBatch]:
        """Yield the results of a batch in the driver that meet some of the query's conditions."""
        produce = replace(self._add_values, conditions=conditions).to_stored
        job = ResultJob(self._query.kind, produce, _NO_LIMIT)
        return self._runner.stream(job, [BatchSplit(results)])

    @cached_property
    def _add_values(self) -> "_AddValues":
        items, runner, valued = self._items, self._runner, self._input.valued
        assert valued is not None
        item_data = runner.share(
            rank_by_item_id=items.ranks, rank_by_name_index=items.ranks[items.ids]
        )
        chunks = {}
        for name in shown_values(self._query):
            parts = valued.mined if name == "value" else valued.held_out
            chunks[name] = store_chunks(parts, valued.decimals, item_data, runner)
        size_bytes = sum(part.size_bytes for parts in chunks.values() for part in parts)
        return _AddValues(
            kind=self._query.kind,
            item_data=item_data,
            chunks=chunks,
            keeps_chunks=size_bytes <= _MEMORY_SHARE_FOR_CHUNKS * runner.settings.memory_bytes,
            decimals=valued.decimals,
            conditions=value_conditions(self._query),
            totals=self._input.totals,
        )


@dataclass(frozen=True, kw_only=True)
class _AddValues:
    """A function that adds the values to a batch of results, and applies `conditions`."""

    kind: str
    item_data: SideData
    chunks: dict[str, list[Part]]
    """The chunks of lines that each column is summed from."""
    keeps_chunks: bool
    """Whether a worker may hold all of them at once."""
    decimals: int
    conditions: tuple[Condition, ...]
    totals: BasketTotals

    def __call__(self, results: pa.RecordBatch, task: Task) -> pa.RecordBatch:
        ranks = self.item_data.load(task)["rank_by_name_index"]
        trie = _build_trie(_rank_results(results, self.kind, ranks), len(ranks))
        for name, parts in self.chunks.items():
            units = _sum_results(trie, self._read(parts, task), len(ranks), task)
            results = results.append_column(name, from_numpy(units / 10**self.decimals))
        return apply_conditions(results, self.conditions, self.totals)

    def to_stored(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        """Be the `Producer` of stored results with their values."""
        max_bytes = min(
            _MAX_STORED_BATCH_BYTES, task.memory_bytes // _STORED_BATCHES_PER_TASK_MEMORY
        )
        valued = (self(results, task) for results in coalesce_batches(batches, max_bytes))
        return in_small_batches(valued, task)

    def _read(self, parts: list[Part], task: Task) -> Iterator[ValuedLines]:
        for part in parts:
            for record in task.load(part) if self.keeps_chunks else part.batches(task.files):
                yield ValuedLines(**unpack(record))


@dataclass(frozen=True)
class _SelectAndValue:
    """A job's filter, if it has one, followed by `_AddValues`."""

    select: Callable[[pa.RecordBatch, Task], pa.RecordBatch] | None
    add_values: _AddValues

    def __call__(self, results: pa.RecordBatch, task: Task) -> pa.RecordBatch:
        if self.select is not None:
            results = self.select(results, task)
        return self.add_values(results, task) if results.num_rows else results


def _rank_results(results: pa.RecordBatch, kind: str, rank_by_name_index: Ints) -> RankedResults:
    sides = [to_lists(results[side]) for side in SIDES[kind]]
    offsets = np.add.reduce([own - own[0] for own, _ in sides], dtype=np.int32)
    ranked = RankedResults(
        offsets, ranks=np.empty(offsets[-1], np.int32), rarest=np.zeros(len(results), np.int32)
    )
    cursors = offsets.copy()
    for side in sides:
        rank_side(*side, rank_by_name_index, cursors, ranked)
    return ranked


def _build_trie(results: RankedResults, n_items: int) -> ResultTrie:
    items, depths = np.empty((2, len(results.ranks)), np.int32)
    trie = ResultTrie(items, depths, np.empty_like(results.rarest), np.empty(0, np.int64))
    order = np.argsort(results.rarest, kind="stable")
    is_lacking, path = np.zeros(n_items, np.uint8), np.empty(n_items, np.int32)
    nodes = fill_result_trie(results, order, is_lacking, path, trie)
    return trie._replace(branches=np.append(np.flatnonzero(depths[:nodes] == 0), nodes))


def _sum_results(
    trie: ResultTrie, chunks: Iterable[ValuedLines], n_items: int, task: Task
) -> Longs:
    """Return the value of each result of a trie, in units."""
    size = min(_MAX_BUFFER_ELEMENTS, task.memory_bytes // _TASK_BYTES_PER_BUFFER_ELEMENT)
    words = np.empty((4, max(size, n_items + 1)), np.int64)
    buffers = SummingBuffers(np.zeros(n_items + 1, np.int32), *words)
    totals = np.zeros(trie.branches[-1], np.int64)
    for lines in chunks:
        sum_nodes(lines, trie, buffers, totals)
        task.progress()
    return totals[trie.last_nodes]
