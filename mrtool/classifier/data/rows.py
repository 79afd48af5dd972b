"""Blocks of rows, and passes over them that work alike in memory and on the engine.

A learner sees its rows through `TrainingRows`, mostly as sums over their blocks. `StoredRows` makes
each pass a job. `InMemoryRows` makes it on the spot, for a fold that is itself a task, and for
arrays that the caller already holds.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine import Job, Part, Runner, SideData, Split, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.engine.workspace import Answer, RemoteCall, Workspace
from mrtool.jit import Floats, Ints

NamedArrays: TypeAlias = dict[str, NDArray[Any]]
"""Flat arrays by name, the form in which arguments and results travel to and from tasks."""
BlockFunction: TypeAlias = Callable[..., NamedArrays]
"""It is called as `function(block, memory_bytes, **arrays)`, and may use that much memory."""
MergeFunction: TypeAlias = Callable[[NamedArrays, NamedArrays], NamedArrays]
"""It combines the results of two blocks into one."""


class Block(NamedTuple):
    """Some rows, held by feature: each row of a matrix is one feature, as the kernels read them.

    At first the numeric features are in `numbers`, where NaN is missing, and the nominal ones are
    in `codes`, where 0 is missing. After `FeatureSchema.encode`, every feature is in `codes`.
    """

    numbers: Floats
    codes: NDArray[Any]
    labels: Ints

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.labels)

    def take(self, rows: NDArray[Any]) -> "Block":
        """Return a copy of the rows at some positions."""
        return Block(self.numbers.take(rows, 1), self.codes.take(rows, 1), self.labels[rows])

    def slice(self, start: int, stop: int) -> "Block":
        """Return a view of a range of rows."""
        return Block(
            self.numbers[:, start:stop], self.codes[:, start:stop], self.labels[start:stop]
        )

    def sorted_by_class(self) -> "Block":
        """Return the rows in the order of their labels. Those of a class keep their order."""
        # NumPy sorts 16-bit integers by radix, in linear time.
        return self.take(np.argsort(self.labels.astype(np.int16), kind="stable"))

    def to_arrays(self) -> NamedArrays:
        return {"numbers": self.numbers.ravel(), "codes": self.codes.ravel(), "labels": self.labels}

    def to_record(self) -> pa.RecordBatch:
        """Return one record that holds the whole block."""
        return pack(**self.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: NamedArrays) -> "Block":
        labels = arrays["labels"]
        shape = (-1, len(labels))
        return cls(arrays["numbers"].reshape(shape), arrays["codes"].reshape(shape), labels)

    @classmethod
    def concatenate(cls, blocks: Iterable["Block"]) -> "Block":
        numbers, codes, labels = zip(*blocks, strict=True)
        return cls(np.hstack(numbers), np.hstack(codes), np.concatenate(labels))


BlockReader: TypeAlias = Callable[[Iterator[pa.RecordBatch], Task], Iterator[Block]]
"""It turns the batches of a split into blocks, none of which is empty."""


def add_arrays(first: NamedArrays, second: NamedArrays) -> NamedArrays:
    """Return the sums of the arrays of each name."""
    return {name: values + second[name] for name, values in first.items()}


def read_blocks(records: Iterable[pa.RecordBatch], task: Task | None = None) -> Iterator[Block]:
    """Yield the blocks of records that `Block.to_record` made. It serves as a `BlockReader`."""
    return (Block.from_arrays(unpack(record)) for record in records)


class TrainingRows(Protocol):
    """Labelled rows in blocks. Where a pass is a job, `name` is what events call it."""

    @property
    def memory_bytes(self) -> int:
        """How much memory a learner may hold."""

    def aggregate(
        self,
        name: str,
        function: BlockFunction,
        merge: MergeFunction = add_arrays,
        /,
        **arrays: NDArray[Any],
    ) -> NamedArrays:
        """Call a function on each block, with `arrays`, and return the merged results."""

    def map_blocks(self, name: str, function: Callable[[Block], Block]) -> "TrainingRows":
        """Return the rows that a function makes of each block."""

    def blocks(self) -> Iterator[Block]:
        """Stream the blocks to the caller. Stored rows must have come from `map_blocks`."""

    def map_parts(self, function: Callable[[int, Iterator[Block]], Answer]) -> list[Answer]:
        """Call a function with the number and the blocks of each part, near where the part is.

        Stored rows must have come from `map_blocks`.
        """


@dataclass(frozen=True)
class InMemoryRows:
    """`TrainingRows` that are one block in this process."""

    block: Block
    memory_bytes: int

    def aggregate(
        self,
        name: str,
        function: BlockFunction,
        merge: MergeFunction = add_arrays,
        /,
        **arrays: NDArray[Any],
    ) -> NamedArrays:
        return function(self.block, self.memory_bytes, **arrays)

    def map_blocks(self, name: str, function: Callable[[Block], Block]) -> "InMemoryRows":
        return InMemoryRows(function(self.block), self.memory_bytes)

    def blocks(self) -> Iterator[Block]:
        yield self.block

    def map_parts(self, function: Callable[[int, Iterator[Block]], Answer]) -> list[Answer]:
        return [function(0, self.blocks())]


@dataclass(frozen=True)
class StoredRows:
    """`TrainingRows` that are in files, and so may be larger than memory."""

    splits: Sequence[Split]
    runner: Runner
    read: BlockReader = read_blocks

    @property
    def memory_bytes(self) -> int:
        return self.runner.settings.memory_bytes // 2

    def aggregate(
        self,
        name: str,
        function: BlockFunction,
        merge: MergeFunction = add_arrays,
        /,
        **arrays: NDArray[Any],
    ) -> NamedArrays:
        with self.runner.temporary_files():
            side_data = self.runner.share(**arrays) if arrays else None
            job = _AggregateJob(name, self.read, function, merge, side_data)
            return reduce(merge, map(unpack, self.runner.stream(job, self.splits)))

    def map_blocks(self, name: str, function: Callable[[Block], Block]) -> "StoredRows":
        parts = self.runner.run(_MapBlocksJob(name, self.read, function), self.splits).parts()
        return StoredRows(parts, self.runner)

    def blocks(self) -> Iterator[Block]:
        for part in self.splits:
            yield from _read_part(part, self.runner)

    def map_parts(self, function: Callable[[int, Iterator[Block]], Answer]) -> list[Answer]:
        def remote_call(number: int, part: Split) -> RemoteCall[Answer]:
            return lambda workspace: function(number, _read_part(part, workspace))

        calls = [remote_call(number, part) for number, part in enumerate(self.splits)]
        return self.runner.submit_all(calls, sum(part.size_bytes for part in self.splits))


def _read_part(part: Split, workspace: Workspace) -> Iterator[Block]:
    assert isinstance(part, Part)
    return read_blocks(part.batches(workspace.files))


@dataclass
class _BlockJob(Job):
    """A map-only job over blocks, whose caller names it."""

    job_name: str
    read: BlockReader

    @property
    def name(self) -> str:
        return self.job_name


@dataclass
class _AggregateJob(_BlockJob):
    """Each task gives one record, with the merged results of its blocks, unless it has no rows."""

    function: BlockFunction
    merge: MergeFunction
    side_data: SideData | None

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        arrays = self.side_data.load(task) if self.side_data else {}
        total = None
        for block in self.read(batches, task):
            task.counters["ROWS"] += block.size
            result = self.function(block, task.memory_bytes, **arrays)
            total = result if total is None else self.merge(total, result)
        if total is not None:
            yield pack(**total)


@dataclass
class _MapBlocksJob(_BlockJob):
    function: Callable[[Block], Block]

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return (self.function(block).to_record() for block in self.read(batches, task))
