"""Looking up the counts of itemsets by a reduce-side join, when no task can hold them all.

What asks for a count is a rule, and every record has a rule's columns:

    items, count      the whole itemset
    consequent_mask   the positions in `items` that are the consequent
    serial            the itemset's split in the high half, and its position there in the low

Each itemset is sent once under its own key, as a record with an empty consequent. Each rule is sent
under the key of the side whose count it needs. The itemsets' splits come first, and ties stay in
the order of splits, so a group's first record has the answer for all the others:

    key of {a}    {a}, count 7    {a} => {b}    {a} => {b, c}

Keys are 64-bit hashes, as in `kernels.count_table`. If two itemsets have the same key, the first
job counts that as EQUAL_KEYS and is run again with another seed, so the answers are exact.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.engine import Groups, Job, JobResult, Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, from_numpy, to_lists, to_numpy
from mrtool.jit import Longs
from mrtool.mining.kernels.count_table import draw_item_keys
from mrtool.mining.kernels.rules import ITEMSET, RULE_CURSOR_FIELDS
from mrtool.mining.kernels.sides import compute_side_keys, grow_consequents
from mrtool.mining.ranges import choose_reducers
from mrtool.mining.results.buffers import batch_capacity

_RECORD_BYTES = 64
_SERIAL_POSITION_BITS = 32
_ALL_POSITIONS = -1


@dataclass(frozen=True)
class JoinSpec:
    """What all joins with one collection of itemsets have in common."""

    lookup_splits: int
    """How many of a job's splits, from the first, are the itemsets to look up."""
    item_count: int
    seed: int


class CountLookups(NamedTuple):
    """Some rules, each with a mask of the positions of the side whose count it needs."""

    rules: pa.RecordBatch
    side_masks: Longs


class JoinedRules(NamedTuple):
    """A reducer's batch, with the itemset that each rule in it asked for."""

    records: pa.RecordBatch
    rule_positions: Longs
    """Which of the records are rules, and not itemsets."""
    answers: dict[str, Longs]
    """Some columns of those itemsets, with a value for each rule."""


class CountJoins:
    """Runs jobs that make rules of some itemsets, and look up the counts of their sides.

    Any side that is not among `itemsets` must be in `subsets`.
    """

    def __init__(
        self, itemsets: list[Part], subsets: list[Part], item_count: int, runner: Runner
    ) -> None:
        self._runner = runner
        self.itemset_splits = self._cut_into_splits(itemsets)
        self.lookup_splits = self.itemset_splits + self._cut_into_splits(subsets)
        self.spec = JoinSpec(len(self.lookup_splits), item_count, seed=0)

    def run_first(self, make_job: Callable[[JoinSpec], Job]) -> list[Part]:
        """Run a join that makes its rules from the itemsets, and settle the seed in `spec`.

        A second seed is hardly ever needed.
        """
        while True:
            result = self._run(make_job(self.spec), self.lookup_splits + self.itemset_splits)
            if not result.counters.get("EQUAL_KEYS"):
                return result.parts()
            self.spec = replace(self.spec, seed=self.spec.seed + 1)

    def run(self, job: Job, first_splits: list[Part], parts: list[Part]) -> list[Part]:
        """Run a later job on some splits as they are, followed by the output of an earlier job."""
        return self._run(job, first_splits + self._cut_into_splits(parts)).parts()

    def _run(self, job: Job, splits: list[Part]) -> JobResult:
        records = sum(split.records for split in splits)
        job.reducers = choose_reducers(records * _RECORD_BYTES, self._runner.settings)
        return self._runner.run(job, splits)

    def _cut_into_splits(self, parts: list[Part]) -> list[Part]:
        """Return few splits, since every one leaves at least a run for each reducer."""
        settings = self._runner.settings
        total_bytes = sum(part.size_bytes for part in parts)
        split_bytes = max(settings.split_bytes // 8, total_bytes // (2 * settings.width))
        return [split for part in parts for split in part.cut(split_bytes)]


@dataclass
class CountJoinJob(Job):
    """The base of jobs that look up one side of each rule.

    A subclass says in `lookups` which rules and sides those are, and its `reduce` calls `join`.
    """

    spec: JoinSpec
    key = ("side_key",)
    streams_groups = True
    keeps_items = True
    """Whether the reducers need the rules' items. If not, those stay out of the shuffle."""

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        item_keys = np.empty(self.spec.item_count, np.int64)
        draw_item_keys(self.spec.seed, item_keys)
        if task.index < self.spec.lookup_splits:
            for itemsets in as_rules(batches, task.index):
                keys = _side_keys(itemsets, np.full(itemsets.num_rows, _ALL_POSITIONS), item_keys)
                yield clear_items(itemsets).append_column("side_key", from_numpy(keys))
        else:
            for rules, side_masks in self.lookups(batches, task):
                keys = _side_keys(rules, side_masks, item_keys)
                records = rules if self.keeps_items else clear_items(rules)
                yield records.append_column("side_key", from_numpy(keys))

    def lookups(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[CountLookups]:
        """Yield the rules of a split that follows the itemsets, with the sides to look up."""
        raise NotImplementedError

    def first_round_rules(
        self, batches: Iterator[pa.RecordBatch], task: Task
    ) -> Iterator[pa.RecordBatch]:
        """Number a split's itemsets under `run_first` as they are numbered for looking up."""
        return as_rules(batches, task.index - self.spec.lookup_splits)

    def join(
        self, groups: Iterator[Groups], task: Task, columns: tuple[str, ...] = ("count",)
    ) -> Iterator[JoinedRules]:
        """Give each rule some columns of the itemset that leads its group."""
        carried: dict[str, int] = {}  # the answer for a group that began in an earlier batch
        for grouped in groups:
            records = grouped.records
            rule_positions = np.flatnonzero(to_numpy(records["consequent_mask"]))
            itemset_count = records.num_rows - len(rule_positions)
            new_groups = len(grouped) - 1 if carried else len(grouped)
            task.counters["EQUAL_KEYS"] += itemset_count - new_groups

            by_group = {name: to_numpy(records[name])[grouped.starts[:-1]] for name in columns}
            for name, value in carried.items():
                by_group[name][0] = value
            carried = {name: by_group[name][-1] for name in columns} if grouped.continues else {}

            record_groups = np.repeat(np.arange(len(grouped)), np.diff(grouped.starts))
            rule_groups = record_groups[rule_positions]
            answers = {name: values[rule_groups] for name, values in by_group.items()}
            yield JoinedRules(records.drop_columns(["side_key"]), rule_positions, answers)


def _side_keys(rules: pa.RecordBatch, side_masks: Longs, item_keys: Longs) -> Longs:
    offsets, items = to_lists(rules["items"])
    keys = np.empty(rules.num_rows, np.int64)
    compute_side_keys(offsets, items, side_masks, item_keys, keys)
    return keys


def as_rules(itemsets: Iterable[pa.RecordBatch], split_index: int) -> Iterator[pa.RecordBatch]:
    """Yield a split's itemsets as rules with empty consequents, and with their serial numbers."""
    first_serial = split_index << _SERIAL_POSITION_BITS
    for batch in itemsets:
        yield batch_of(
            items=batch["items"],
            count=batch["count"],
            consequent_mask=np.zeros(batch.num_rows, np.int64),
            serial=np.arange(first_serial, first_serial + batch.num_rows),
        )
        first_serial += batch.num_rows


def grow_rules(
    rules: Iterable[pa.RecordBatch], max_added: int, task: Task
) -> Iterator[CountLookups]:
    """Add up to `max_added` later items to each consequent, and look up the new antecedents."""
    capacity = batch_capacity(task.memory_bytes)
    for batch in rules:
        offsets, _ = to_lists(batch["items"])
        masks = to_numpy(batch["consequent_mask"])
        cursor = np.zeros(RULE_CURSOR_FIELDS, np.int64)
        while cursor[ITEMSET] < batch.num_rows:
            parents, grown_masks = np.empty((2, capacity), np.int64)
            found = grow_consequents(offsets, masks, max_added, cursor, parents, grown_masks)
            itemsets = batch.select(["items", "count", "serial"]).take(from_numpy(parents[:found]))
            grown = batch_of(
                items=itemsets["items"],
                count=itemsets["count"],
                consequent_mask=grown_masks[:found],
                serial=itemsets["serial"],
            )
            yield CountLookups(grown, side_masks=~grown_masks[:found])
            task.progress()


def partition_by_serial(batch: pa.RecordBatch, split_count: int, reducers: int) -> Longs:
    """Give each reducer a range of splits, so that sorting by `serial` restores their order."""
    split_indexes: Longs = to_numpy(batch["serial"]) >> _SERIAL_POSITION_BITS
    return split_indexes * reducers // split_count


def clear_items(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return a batch with empty lists as its `items`, which are added last if it has none."""
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    columns["items"] = from_lists(np.zeros(batch.num_rows + 1, np.int32), np.empty(0, np.int32))
    return batch_of(**columns)
