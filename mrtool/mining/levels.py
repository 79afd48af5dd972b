"""The level-wise (breadth-first) search that Apriori and MRApriori share.

Level k holds the frequent itemsets of k items. An itemset is its ranks, rarest item first, and a
level is sorted by them. Itemsets that differ only in their last item are then neighbours, and form
a *family*, which Eclat calls a prefix equivalence class. The join step of apriori-gen turns any two
of a family into a candidate of the next level, and the candidates come out in order too:

    level 2   (1 0)   (2 0) (2 1)   (3 0) (3 1) (3 2)
    level 3           (2 1 0)       (3 1 0) (3 2 0) (3 2 1)

A level is stored as parts with the columns `itemset` and `count`, and need not fit in memory.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine import Groups, Job, Part, Runner, SideData, Task
from mrtool.engine.arrays import Array, batch_of, from_lists, from_matrix, to_matrix, to_numpy
from mrtool.engine.groups import regroup_batches
from mrtool.engine.workspace import Workspace
from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.kernels.candidates import add_to_bloom_filter
from mrtool.mining.query.result_limit import ResultLimit
from mrtool.mining.query.spec import SearchSpec
from mrtool.mining.ranges import balanced_bounds, choose_reducers, partition_by_range
from mrtool.mining.results.job import ResultPlan, stored_plan
from mrtool.sizes import GIB

_FILTER_WORDS_PER_ITEMSET = 4
_MAX_FILTER_WORDS = 2**30
_MAX_FAMILY_BYTES = 2 * GIB


@dataclass(frozen=True)
class ItemsetKeys:
    """Encodes itemsets of one length as binary shuffle keys, which sort as the itemsets do.

    Each rank is big-endian, in the smallest unsigned type that holds `item_count`.

    >>> ItemsetKeys(item_count=300).encode(np.array([[258, 1]])).to_pylist()[0].hex()
    '01020001'
    """

    item_count: int

    @property
    def _rank_type(self) -> np.dtype[Any]:
        return np.min_scalar_type(self.item_count).newbyteorder(">")

    def encode(self, itemsets: NDArray[Any]) -> Array:
        """Return the key of each row of a matrix."""
        return from_matrix(itemsets.astype(self._rank_type))

    def decode(self, records: pa.RecordBatch) -> Ints:
        """Return the column `itemset` as a new matrix."""
        return to_matrix(records["itemset"], self._rank_type).astype(np.int32)

    def first_items(self, records: pa.RecordBatch) -> NDArray[Any]:
        """Return the rank of each itemset's rarest item."""
        return to_matrix(records["itemset"], self._rank_type)[:, 0]

    def group_by_family(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Groups]:
        """Recut sorted records into whole families, with the added key column `family`.

        If the records have a `block`, as in MRApriori, each block has families of its own.
        """
        keyed = (self._add_family_key(records) for records in batches if records.num_rows)
        return regroup_batches(keyed, ("family",), _MAX_FAMILY_BYTES, None)

    def _add_family_key(self, records: pa.RecordBatch) -> pa.RecordBatch:
        """Add a key that is the itemset with its block, or 0, in place of its last item."""
        matrix = self.decode(records)
        matrix[:, -1] = to_numpy(records["block"]) if "block" in records.schema.names else 0
        return records.append_column("family", from_matrix(matrix))


@dataclass(frozen=True)
class NextLevel:
    """What a job needs to know of the level that it is to count."""

    length: int
    keys: ItemsetKeys
    reducer_bounds: Longs
    """Reducer r takes the itemsets whose first item is from bound r up to bound r + 1."""
    min_count: int
    result_limit: ResultLimit
    earlier_itemsets: int
    """How many the levels below have, since they count towards the limit too."""


@dataclass
class LevelJob(Job):
    """A job that groups by itemset, and counts the frequent ones as ITEMSETS.

    Each reducer takes a range of first items, so their outputs, end to end, are a sorted level.
    """

    level: NextLevel
    key = ("itemset",)

    def __post_init__(self) -> None:
        self.reducers = len(self.level.reducer_bounds) - 1

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        return partition_by_range(self.level.reducer_bounds, self.level.keys.first_items(batch))

    def check(self, counters: Mapping[str, int]) -> None:
        self.level.result_limit.check(self.level.earlier_itemsets + counters.get("ITEMSETS", 0))


@dataclass(frozen=True)
class Level:
    """The frequent itemsets of one length.

    The methods that take a workspace read the whole level, and are meant for `Runner.submit`.
    """

    length: int
    keys: ItemsetKeys
    parts: list[Part]

    def __len__(self) -> int:
        return sum(part.records for part in self.parts)

    def batches(self, workspace: Workspace) -> Iterator[pa.RecordBatch]:
        """Yield the level's records in order."""
        for part in self.parts:
            yield from part.batches(workspace.files)

    def build_bloom_filter(self, workspace: Workspace) -> Longs:
        """Return the filter for the prune step, in at most an eighth of a task's memory."""
        max_words = min(_MAX_FILTER_WORDS, workspace.settings.task_bytes // 64)
        bloom_filter = np.zeros(min(max_words, _FILTER_WORDS_PER_ITEMSET * len(self)), np.int64)
        for batch in self.batches(workspace):
            add_to_bloom_filter(self.keys.decode(batch).reshape(-1), self.length, bloom_filter)
        return bloom_filter

    def share_bloom_filter(self, workspace: Workspace) -> SideData:
        """Return side data that has the filter as `bloom_filter`."""
        return workspace.share(bloom_filter=self.build_bloom_filter(workspace))

    def counts_by_first_item(self, item_count: int, workspace: Workspace) -> Floats:
        """Return for each rank the total count of the itemsets that start with it."""
        counts = np.zeros(item_count)
        for batch in self.batches(workspace):
            np.add.at(counts, self.keys.first_items(batch), to_numpy(batch["count"]))
        return counts


class Levels:
    """The levels that have been found so far. Its length is that of the last level's itemsets."""

    def __init__(
        self,
        items: FrequentItems,
        keys: ItemsetKeys,
        baskets: int,
        spec: SearchSpec,
        runner: Runner,
    ) -> None:
        self.keys = keys
        self._items = items
        self._baskets = baskets
        self._spec = spec
        self._runner = runner
        self._parts_by_level: list[list[Part]] = []

    def __len__(self) -> int:
        return len(self._parts_by_level)

    def add(self, parts: list[Part]) -> None:
        """Record the next level, whose parts must be in order."""
        self._parts_by_level.append(parts)

    @property
    def last(self) -> Level:
        """The level of the longest itemsets so far."""
        return Level(len(self), self.keys, self._parts_by_level[-1])

    def can_grow(self) -> bool:
        """Return whether another level is wanted and may have a candidate.

        A candidate of k + 1 items needs k + 1 subsets in level k.
        """
        next_length = len(self) + 1
        return next_length in self._spec.lengths and len(self.last) >= next_length

    def plan_next(self, shuffled_bytes: float) -> NextLevel:
        """Describe the next level, for a job that will shuffle about so many bytes."""
        reducers = choose_reducers(shuffled_bytes, self._runner.settings)
        return NextLevel(
            length=len(self) + 1,
            keys=self.keys,
            reducer_bounds=balanced_bounds(self._estimate_work(), reducers),
            min_count=self._spec.min_count,
            result_limit=self._spec.itemset_limit,
            earlier_itemsets=sum(part.records for part in self._all_parts()),
        )

    def result_plan(self) -> ResultPlan:
        """Return the plan that reads all levels as results, shortest itemsets first."""
        stored = stored_plan(self._all_parts())
        side_data = self._runner.share(name_indices=self._items.name_indices)
        return ResultPlan(_DecodeItemsets(stored, self.keys, side_data), stored.splits)

    def _all_parts(self) -> list[Part]:
        return [part for parts in self._parts_by_level for part in parts]

    def _estimate_work(self) -> Floats:
        """Return a guess at the next level's work under each first item."""
        if len(self) == 0:
            return self._items.counts.astype(np.float64)
        if len(self) == 1:
            return self._items.projection_sizes(self._baskets)
        last = self.last
        return self._runner.submit(partial(last.counts_by_first_item, len(self._items)), last.parts)


@dataclass(frozen=True)
class _DecodeItemsets:
    """A map function from a level's records to results, whose items are rising name indexes."""

    stored: ResultPlan
    keys: ItemsetKeys
    side_data: SideData

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        name_indices = self.side_data.load(task)["name_indices"]
        for batch in self.stored.produce(batches, task):
            matrix = np.sort(name_indices[self.keys.decode(batch)], axis=1)
            yield batch_of(items=from_lists(*flatten_rows(matrix)), count=batch["count"])


def flatten_rows(matrix: Ints) -> tuple[Ints, Ints]:
    """Return the rows of a matrix as offsets and values."""
    offsets = np.arange(0, matrix.size + 1, matrix.shape[1], dtype=np.int32)
    return offsets, matrix.reshape(-1)
