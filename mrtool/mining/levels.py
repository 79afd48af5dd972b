"""What the two miners that go level by level share.

Level k holds the frequent itemsets of k items. An itemset is its ranks, rarest item first, and a
level is sorted by them. Itemsets that differ only in their last item are then neighbours, and
form a family. Joining two of a family gives a candidate of the next level, again in order.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine import Event, Groups, Job, Part, Runner, SideData, Task
from mrtool.engine.arrays import Array, batch_of, from_lists, from_matrix, to_matrix, to_numpy
from mrtool.engine.groups import whole_groups
from mrtool.engine.workspace import Workspace
from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.kernels.candidates import remember
from mrtool.mining.query.spec import ResultLimit, SearchSpec
from mrtool.mining.ranges import even_cuts, reducers_for, run_of
from mrtool.mining.results.job import ResultPlan, stored_plan
from mrtool.sizes import GIB

_FILTER_WORDS_PER_ITEMSET = 4


@dataclass(frozen=True)
class LevelFinished(Event):
    """`candidates` of `level` items were counted in `lines`, and `items` of them are frequent.

    `seconds` is all of the level's time. `line_seconds` of it went on making its line space.
    """

    level: int
    lines: int
    candidates: int
    items: int
    seconds: float
    line_seconds: float = 0.0


@dataclass(frozen=True)
class ItemsetKeys:
    """Itemsets as binaries that sort as the rows of their matrix do."""

    items: int

    @property
    def _item(self) -> np.dtype[Any]:
        return np.min_scalar_type(self.items).newbyteorder(">")

    def encode(self, matrix: NDArray[Any]) -> Array:
        return from_matrix(matrix.astype(self._item))

    def decode(self, records: pa.RecordBatch) -> Ints:
        return to_matrix(records["itemset"], self._item).astype(np.int32)

    def first_items(self, records: pa.RecordBatch) -> NDArray[Any]:
        return to_matrix(records["itemset"], self._item)[:, 0]

    def families(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Groups]:
        """Recut sorted records into whole families. In line space each block has its own."""

        def named(records: pa.RecordBatch) -> pa.RecordBatch:
            matrix = self.decode(records)
            matrix[:, -1] = to_numpy(records["block"]) if "block" in records.schema.names else 0
            return records.append_column("family", from_matrix(matrix))

        some = (named(records) for records in batches if records.num_rows)
        return whole_groups(some, ("family",), 2 * GIB, None)


@dataclass(frozen=True)
class NextLevel:
    """A level that is about to be counted, after `earlier` itemsets of the levels below it."""

    length: int
    keys: ItemsetKeys
    cuts: Longs
    min_count: int
    ceiling: ResultLimit
    earlier: int


@dataclass
class LevelJob(Job):
    """Groups by itemset. Reducers take runs of first items, so their outputs are in order."""

    level: NextLevel
    key = ("itemset",)

    def __post_init__(self) -> None:
        self.reducers = len(self.level.cuts) - 1

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        return run_of(self.level.cuts, self.level.keys.first_items(batch))

    def check(self, counters: Mapping[str, int]) -> None:
        self.level.ceiling.check(self.level.earlier + counters.get("ITEMSETS", 0))


@dataclass(frozen=True)
class Level:
    """One that has been found. What reads all of it is an errand."""

    length: int
    keys: ItemsetKeys
    parts: list[Part]

    def __len__(self) -> int:
        return sum(part.records for part in self.parts)

    def batches(self, workspace: Workspace) -> Iterator[pa.RecordBatch]:
        return (batch for part in self.parts for batch in part.batches(workspace.files))

    def filter(self, workspace: Workspace) -> Longs:
        """The level, as the subset check needs it."""
        most = min(2**30, workspace.settings.task_bytes // 64)
        known = np.zeros(min(most, _FILTER_WORDS_PER_ITEMSET * len(self)), np.int64)
        for batch in self.batches(workspace):
            remember(self.keys.decode(batch).reshape(-1), self.length, known)
        return known

    def shared_filter(self, workspace: Workspace) -> SideData:
        return workspace.share(known=self.filter(workspace))

    def counts_by_first_item(self, items: int, workspace: Workspace) -> Floats:
        counts = np.zeros(items)
        for batch in self.batches(workspace):
            np.add.at(counts, self.keys.first_items(batch), to_numpy(batch["count"]))
        return counts


class Levels:
    """The levels found so far, as parts with the columns `itemset` and `count`."""

    def __init__(
        self,
        items: FrequentItems,
        keys: ItemsetKeys,
        baskets: int,
        goal: SearchSpec,
        runner: Runner,
    ) -> None:
        self.keys, self.min_count = keys, goal.min_count
        self._items, self._baskets, self._goal, self._runner = items, baskets, goal, runner
        self._levels: list[list[Part]] = []

    def __len__(self) -> int:
        return len(self._levels)

    def add(self, parts: list[Part]) -> None:
        self._levels.append(parts)

    @property
    def last(self) -> Level:
        return Level(len(self), self.keys, self._levels[-1])

    def can_grow(self) -> bool:
        """A candidate of k + 1 items has k + 1 subsets in level k."""
        return len(self) + 1 in self._goal.lengths and len(self.last) > len(self)

    def next(self, shuffled_bytes: float) -> NextLevel:
        cuts = even_cuts(self._weights(), reducers_for(shuffled_bytes, self._runner.settings))
        earlier = sum(part.records for parts in self._levels for part in parts)
        return NextLevel(
            len(self) + 1, self.keys, cuts, self.min_count, self._goal.ceiling, earlier
        )

    def plan(self) -> ResultPlan:
        """All levels, in the shape of results."""
        stored = stored_plan([part for parts in self._levels for part in parts])
        labelled = _Labelled(stored, self.keys, self._runner.share(labels=self._items.labels))
        return ResultPlan(labelled, stored.splits)

    def _weights(self) -> Floats:
        """A guess at the next level's work under each first item."""
        if not self._levels:
            return self._items.counts.astype(np.float64)
        if len(self) == 1:
            return self._items.projection_sizes(self._baskets)
        last = self.last
        return self._runner.submit(partial(last.counts_by_first_item, len(self._items)), last.parts)


@dataclass(frozen=True)
class _Labelled:
    stored: ResultPlan
    keys: ItemsetKeys
    side: SideData

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        labels = self.side.load(task)["labels"]
        for batch in self.stored.produce(batches, task):
            matrix = np.sort(labels[self.keys.decode(batch)], axis=1)
            offsets = np.arange(0, matrix.size + 1, matrix.shape[1], dtype=np.int32)
            yield batch_of(items=from_lists(offsets, matrix.reshape(-1)), count=batch["count"])
