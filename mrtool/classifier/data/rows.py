"""Training rows, which a learner sees only through sums over their blocks.

`StoredRows` makes each sum a job on the engine. `HeldRows` makes it on the spot, for a fold that
is itself a task, and for arrays that the caller already holds.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import starmap
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine import Job, Part, Runner, SideData, Split, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.engine.workspace import Answer, RemoteCall, Workspace
from mrtool.jit import Floats, Ints

Arrays: TypeAlias = dict[str, NDArray[Any]]
Work: TypeAlias = Callable[..., Arrays]
"""From a block, the bytes that it may use, and flat arrays by name, to flat arrays."""
Add: TypeAlias = Callable[[Arrays, Arrays], Arrays]


class Block(NamedTuple):
    """Some rows. The matrices have a row for each column, which is how the kernels read them.

    Code 0 and NaN are missing. Once the numbers are cut, every column is among `codes`.
    """

    numbers: Floats
    codes: NDArray[Any]
    labels: Ints

    def take(self, rows: NDArray[Any]) -> "Block":
        return Block(self.numbers.take(rows, 1), self.codes.take(rows, 1), self.labels[rows])

    def packed(self) -> pa.RecordBatch:
        return pack(**{name: values.ravel() for name, values in self._asdict().items()})

    @classmethod
    def of(cls, arrays: Arrays) -> "Block":
        numbers, codes, labels = (arrays[name] for name in cls._fields)
        return cls(numbers.reshape(-1, len(labels)), codes.reshape(-1, len(labels)), labels)

    @classmethod
    def joined(cls, blocks: Iterable["Block"]) -> "Block":
        return cls(*(np.concatenate(alike, axis=-1) for alike in zip(*blocks, strict=True)))


Reader: TypeAlias = Callable[[Iterator[pa.RecordBatch], Task], Iterator[Block]]
"""It gives no empty block."""


def add_up(first: Arrays, second: Arrays) -> Arrays:
    return {name: values + second[name] for name, values in first.items()}


def unpacked(batches: Iterable[pa.RecordBatch], task: Task | None = None) -> Iterator[Block]:
    return (Block.of(unpack(record)) for record in batches)


class TrainingRows(Protocol):
    @property
    def memory_bytes(self) -> int:
        """What a learner may hold."""

    def total(self, name: str, work: Work, add: Add = add_up, /, **arrays: NDArray[Any]) -> Arrays:
        """What `work` gives for each block, added up."""

    def rewritten(self, name: str, change: Callable[[Block], Block]) -> "TrainingRows":
        """Rows whose blocks have been changed."""

    def blocks(self) -> Iterator[Block]:
        """Stream the blocks, which must have been `rewritten`, to the caller."""

    def by_share(self, work: Callable[[int, Iterator[Block]], Answer]) -> list[Answer]:
        """What `work` makes of each numbered share of those blocks, near where they are."""


@dataclass(frozen=True)
class HeldRows:
    block: Block
    memory_bytes: int

    def total(self, name: str, work: Work, add: Add = add_up, /, **arrays: NDArray[Any]) -> Arrays:
        return work(self.block, self.memory_bytes, **arrays)

    def rewritten(self, name: str, change: Callable[[Block], Block]) -> "HeldRows":
        return HeldRows(change(self.block), self.memory_bytes)

    def blocks(self) -> Iterator[Block]:
        yield self.block

    def by_share(self, work: Callable[[int, Iterator[Block]], Answer]) -> list[Answer]:
        return [work(0, self.blocks())]


@dataclass(frozen=True)
class StoredRows:
    splits: Sequence[Split]
    runner: Runner
    read: Reader = unpacked

    @property
    def memory_bytes(self) -> int:
        return self.runner.settings.memory_bytes // 2

    def total(self, name: str, work: Work, add: Add = add_up, /, **arrays: NDArray[Any]) -> Arrays:
        with self.runner.temporary():
            side = self.runner.share(**arrays) if arrays else None
            job = _Total(name, self.read, work, add, side)
            return reduce(add, map(unpack, self.runner.stream(job, self.splits)))

    def rewritten(self, name: str, change: Callable[[Block], Block]) -> "StoredRows":
        parts = self.runner.run(_Rewrite(name, self.read, change), self.splits).parts()
        return StoredRows(parts, self.runner)

    def blocks(self) -> Iterator[Block]:
        for part in self.splits:
            yield from _blocks_of(part, self.runner)

    def by_share(self, work: Callable[[int, Iterator[Block]], Answer]) -> list[Answer]:
        def errand(number: int, part: Split) -> RemoteCall[Answer]:
            return lambda workspace: work(number, _blocks_of(part, workspace))

        errands = list(starmap(errand, enumerate(self.splits)))
        return self.runner.submit_all(errands, sum(part.size_bytes for part in self.splits))


def _blocks_of(part: Split, workspace: Workspace) -> Iterator[Block]:
    assert isinstance(part, Part)
    return unpacked(part.batches(workspace.files))


@dataclass
class _BlockJob(Job):
    title: str
    read: Reader

    @property
    def name(self) -> str:
        return self.title


@dataclass
class _Total(_BlockJob):
    work: Work
    add: Add
    side: SideData | None

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        arrays, total = self.side.load(task) if self.side else {}, None
        for block in self.read(batches, task):
            task.counters["ROWS"] += len(block.labels)
            found = self.work(block, task.memory_bytes, **arrays)
            total = found if total is None else self.add(total, found)
        if total is not None:
            yield pack(**total)


@dataclass
class _Rewrite(_BlockJob):
    change: Callable[[Block], Block]

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return (self.change(block).packed() for block in self.read(batches, task))
