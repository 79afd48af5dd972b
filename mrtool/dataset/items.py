"""Item names, held as one block of bytes so that millions of them stay small."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.kernels.names import copy_names, intern_all, rehash
from mrtool.engine.arrays import Array, from_bytes, offsets_of, to_bytes
from mrtool.jit import BLOCK, Bytes, Ints, Longs
from mrtool.jit.intern import InternTable

_CHUNK_NAMES = 1 << 16
_SLOTS_PER_NAME = 2


@dataclass(frozen=True)
class Names:
    """Name i is `data[offsets[i]:offsets[i + 1]]`."""

    offsets: Longs
    data: Bytes

    @classmethod
    def of(cls, names: Iterable[bytes]) -> "Names":
        listed = list(names)
        sizes = np.fromiter(map(len, listed), np.int64, len(listed))
        return cls(offsets_of(sizes), np.frombuffer(b"".join(listed), np.uint8))

    @classmethod
    def from_arrow(cls, column: Array) -> "Names":
        return cls(*to_bytes(column))

    def to_arrow(self, *, text: bool = True) -> Array:
        return from_bytes(self.offsets, self.data, text=text)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, name: int) -> str:
        return self.data[self.offsets[name] : self.offsets[name + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self.chunks():
            text = chunk.data.tobytes()
            yield from (text[start:end] for start, end in pairwise(chunk.offsets.tolist()))

    def chunks(self) -> Iterator["Names"]:
        """The names in runs short enough to handle as Python objects."""
        for start in range(0, len(self), _CHUNK_NAMES):
            offsets = self.offsets[start : start + _CHUNK_NAMES + 1]
            yield Names(offsets - offsets[0], self.data[offsets[0] : offsets[-1]])

    def take(self, chosen: NDArray[Any]) -> "Names":
        """The names at some positions."""
        starts = self.offsets[chosen]
        offsets = offsets_of(self.offsets[chosen + 1] - starts)
        taken = Names(offsets, np.empty(offsets[-1], np.uint8))
        copy_names(self.data, starts, offsets, taken.data)
        return taken

    def prefixed(self, prefixes: Bytes) -> "Names":
        """`prefixes` has a row of bytes for each name."""
        width = prefixes.shape[1]
        data = np.insert(self.data, self.offsets[:-1].repeat(width), prefixes.ravel())
        return Names(self.offsets + width * np.arange(len(self) + 1), data)

    def padded(self) -> "Names":
        """The same names with the slack that block operations need."""
        return Names(self.offsets, resized(self.data, len(self.data) + BLOCK))

    def lines(self) -> bytes:
        """The names as one text, a line each."""
        return np.insert(self.data, self.offsets[1:], ord("\n")).tobytes()

    def is_ascii(self) -> bool:
        return bool(self.data.max(initial=0) < 128)


class NameTable:
    """Numbers names in order of first appearance, and grows as they come."""

    def __init__(self, capacity: int = 1024) -> None:
        self.table = InternTable(
            np.zeros(2 * _SLOTS_PER_NAME * capacity, np.int64),
            np.zeros(capacity + 1, np.int64),
            np.zeros(16 * capacity, np.uint8),
            np.zeros(1, np.int64),
        )

    def __len__(self) -> int:
        return int(self.table.size[0])

    @property
    def capacity(self) -> int:
        return len(self.table.offsets) - 1

    def add(self, names: Names) -> Ints:
        """The id of each name."""
        text, ids, done = names.padded().data, np.empty(len(names), np.int32), 0
        while True:
            done += intern_all(self.table, text, names.offsets[done:], ids[done:])
            if done == len(ids):
                return ids
            self.grow()

    def grow(self) -> None:
        """Double whichever ran out: the number of names, or their bytes."""
        slots, offsets, data, size = self.table
        if len(self) < self.capacity:
            self.table = InternTable(slots, offsets, resized(data, 2 * len(data)), size)
        else:
            self.table = InternTable(
                np.zeros(2 * len(slots), np.int64), resized(offsets, 2 * len(self) + 1), data, size
            )
            rehash(slots, self.table.slots)

    def names(self) -> Names:
        offsets = self.table.offsets[: len(self) + 1]
        return Names(offsets, self.table.data[: offsets[-1]])


def joined(runs: list[Names]) -> Names:
    """One run of names after another."""
    sizes = np.concatenate([np.diff(names.offsets) for names in runs])
    return Names(offsets_of(sizes), np.concatenate([names.data for names in runs]))


def resized(values: NDArray[Any], size: int) -> NDArray[Any]:
    """A longer copy, filled out with zeros."""
    longer = np.zeros(size, values.dtype)
    longer[: len(values)] = values
    return longer
