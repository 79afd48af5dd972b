"""Looking up the counts of itemsets through the shuffle, when no task can hold them all.

Each itemset is sent once under its own key, and each question under the key of the itemset that
it is about. Ties stay in the order of splits, so a group's first record has the answer.

A question is a rule: an itemset's `items`, `count` and `serial` number, and in `right` a mask of
the positions that are its right side. An itemset's own record has nothing on the right.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mrtool.engine import Groups, Job, JobResult, Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, from_numpy, to_lists, to_numpy
from mrtool.jit import Longs
from mrtool.mining.kernels.rules import ITEMSET, draw_keys
from mrtool.mining.kernels.sides import grow_consequents, key_sides
from mrtool.mining.ranges import reducers_for
from mrtool.mining.results.buffers import batch_capacity

_RECORD_BYTES = 64


@dataclass(frozen=True)
class Keys:
    """The first `own_splits` of a job are the itemsets to look up."""

    own_splits: int
    items: int
    seed: int


class Joins:
    """Runs jobs that ask about some itemsets, the `subjects`, and may need other `subsets`."""

    def __init__(
        self, subjects: list[Part], subsets: list[Part], items: int, runner: Runner
    ) -> None:
        self._runner = runner
        self.subjects = self._cut(subjects)
        self.known = self.subjects + self._cut(subsets)
        self.keys = Keys(len(self.known), items, seed=0)

    def run_first(self, make_job: Callable[[], Job]) -> list[Part]:
        """Ask about the subjects. As for the table, a second seed is hardly ever needed."""
        while (result := self._run(make_job(), self.known + self.subjects)).counters.get(
            "EQUAL_KEYS"
        ):
            self.keys = replace(self.keys, seed=self.keys.seed + 1)
        return result.parts()

    def run(self, job: Job, first: list[Part], others: list[Part]) -> list[Part]:
        return self._run(job, first + self._cut(others)).parts()

    def _run(self, job: Job, splits: list[Part]) -> JobResult:
        records = sum(split.records for split in splits)
        job.reducers = reducers_for(records * _RECORD_BYTES, self._runner.settings)
        return self._runner.run(job, splits)

    def _cut(self, parts: list[Part]) -> list[Part]:
        """Few splits, since every one leaves at least a run for each reducer."""
        smallest = self._runner.settings.split_bytes // 8
        size_bytes = max(
            smallest, sum(part.size_bytes for part in parts) // (2 * self._runner.settings.width)
        )
        return [split for part in parts for split in part.cut(size_bytes)]


@dataclass
class JoinCounts(Job):
    """Looks up one side of each rule."""

    keys: Keys
    key = ("side",)
    streams_groups = True
    keeps_items = True

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        item_keys, is_own = np.empty(self.keys.items, np.int64), task.index < self.keys.own_splits
        draw_keys(self.keys.seed, item_keys)
        asked: Iterator[tuple[pa.RecordBatch, Longs]]
        if is_own:
            asked = (
                (batch, np.full(batch.num_rows, -1)) for batch in as_rules(batches, task.index)
            )
        else:
            asked = self.sides(batches, task)
        for batch, masks in asked:
            keys = np.empty(batch.num_rows, np.int64)
            key_sides(*to_lists(batch["items"]), masks, item_keys, keys)
            if is_own or not self.keeps_items:
                batch = without_items(batch)
            yield batch.append_column("side", from_numpy(keys))

    def sides(
        self, batches: Iterator[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[pa.RecordBatch, Longs]]:
        """Rules, with masks of the side to look up."""
        return ((rules, to_numpy(rules["right"])) for rules in batches)

    def joined(
        self, groups: Iterator[Groups], task: Task, columns: tuple[str, ...] = ("count",)
    ) -> Iterator[tuple[pa.RecordBatch, Longs, dict[str, Longs]]]:
        """Batches, with the positions of their rules, and some columns of those rules' sides."""
        carried: dict[str, int] = {}
        for some in groups:
            positions = np.flatnonzero(to_numpy(some.records["right"]))
            own_records = some.records.num_rows - len(positions)
            task.counters["EQUAL_KEYS"] += own_records - len(some) + bool(carried)
            own = {name: to_numpy(some.records[name])[some.starts[:-1]] for name in columns}
            for name, value in carried.items():
                own[name][0] = value
            carried = {name: values[-1] for name, values in own.items() if some.continues}
            group = np.repeat(np.arange(len(some)), np.diff(some.starts))[positions]
            answers = {name: values[group] for name, values in own.items()}
            yield some.records.drop_columns(["side"]), positions, answers


def as_rules(itemsets: Iterable[pa.RecordBatch], split: int) -> Iterator[pa.RecordBatch]:
    """Itemsets as rules with nothing on the right, numbered so that their order can be restored."""
    serial = split << 32
    for batch in itemsets:
        serials = np.arange(serial, serial := serial + batch.num_rows)
        zeros = np.zeros(batch.num_rows, np.int64)
        yield batch_of(items=batch["items"], count=batch["count"], right=zeros, serial=serials)


def grown(
    rules: Iterable[pa.RecordBatch], most: int, task: Task
) -> Iterator[tuple[pa.RecordBatch, Longs]]:
    """Each rule with up to `most` later items moved to the right, and masks of the left sides."""
    for batch in rules:
        offsets, cursor = to_lists(batch["items"])[0], np.zeros(2, np.int64)
        while cursor[ITEMSET] < batch.num_rows:
            parents, masks = np.empty((2, batch_capacity(task.memory_bytes)), np.int64)
            found = grow_consequents(
                offsets, to_numpy(batch["right"]), most, cursor, parents, masks
            )
            some = batch.select(["items", "count", "serial"]).take(from_numpy(parents[:found]))
            yield some.add_column(2, "right", from_numpy(masks[:found])), ~masks[:found]
            task.progress()


def run_of_serials(batch: pa.RecordBatch, splits: int, reducers: int) -> Longs:
    runs: Longs = (to_numpy(batch["serial"]) >> 32) * reducers // splits
    return runs


def without_items(batch: pa.RecordBatch) -> pa.RecordBatch:
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    nothing = from_lists(np.zeros(batch.num_rows + 1, np.int32), np.empty(0, np.int32))
    return batch_of(**columns | {"items": nothing})
