"""Item names, held as one block of bytes so that millions of them stay small.

>>> table = NameTable()
>>> table.add(Names.from_iterable([b"tea", b"jam", b"tea"])).tolist()
[0, 1, 0]
>>> table.names()[1]
'jam'
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.kernels.names import copy_rows, intern_all, rehash
from mrtool.engine.arrays import Array, from_bytes, offsets_of, to_bytes
from mrtool.jit import BLOCK, Bytes, Ints, Longs
from mrtool.jit.intern import InternTable

_NAMES_PER_CHUNK = 1 << 16
_SLOTS_PER_NAME = 2
_WORDS_PER_SLOT = 2
_INITIAL_BYTES_PER_NAME = 16


@dataclass(frozen=True)
class Names:
    """In this sequence of names, name i is `data[offsets[i]:offsets[i + 1]]`.

    Indexing gives a name as text, and iterating gives the names as bytes.
    """

    offsets: Longs
    data: Bytes

    @classmethod
    def from_iterable(cls, names: Iterable[bytes]) -> "Names":
        """Copy names into one block."""
        listed = list(names)
        sizes = np.fromiter(map(len, listed), np.int64, len(listed))
        return cls(offsets_of(sizes), np.frombuffer(b"".join(listed), np.uint8))

    @classmethod
    def from_arrow(cls, column: Array) -> "Names":
        """Return a view of an Arrow column of strings or binaries."""
        return cls(*to_bytes(column))

    def to_arrow(self, *, text: bool = True) -> Array:
        """Return a view as an Arrow column of strings, or without `text` of binaries."""
        return from_bytes(self.offsets, self.data, text=text)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self.chunks():
            text = chunk.data.tobytes()
            for start, end in pairwise(chunk.offsets.tolist()):
                yield text[start:end]

    def chunks(self) -> Iterator["Names"]:
        """Yield the names in chunks that are small enough to handle as Python objects."""
        for start in range(0, len(self), _NAMES_PER_CHUNK):
            offsets = self.offsets[start : start + _NAMES_PER_CHUNK + 1]
            yield Names(offsets - offsets[0], self.data[offsets[0] : offsets[-1]])

    def take(self, indices: NDArray[Any]) -> "Names":
        """Return a copy of the names at some positions."""
        size = (self.offsets[indices + 1] - self.offsets[indices]).sum()
        offsets = np.empty(len(indices) + 1, np.int64)
        data = np.empty(size + BLOCK, np.uint8)
        copy_rows(
            self.offsets, self.data, 1, np.ascontiguousarray(indices, np.int64), offsets, data
        )
        return Names(offsets, data[:-BLOCK])

    def first_bytes(self) -> Bytes:
        """Return the first byte of each name, or 0 for an empty one."""
        starts = self.offsets[:-1]
        if not len(self.data):
            return np.zeros(len(starts), np.uint8)
        firsts: Bytes = self.data.take(starts, mode="clip") * (starts < self.offsets[1:])
        return firsts

    def blanked(self, is_blank: NDArray[np.bool_]) -> "Names":
        """Return the names with the empty name wherever a mask is true."""
        if not is_blank.any():
            return self
        sizes = np.diff(self.offsets)
        data = self.data[self.offsets[0] : self.offsets[-1]][np.repeat(~is_blank, sizes)]
        return Names(offsets_of(np.where(is_blank, 0, sizes)), data)

    def with_prefixes(self, prefixes: Bytes) -> "Names":
        """Return the names with row i of the matrix `prefixes` put before name i."""
        width = prefixes.shape[1]
        data = np.insert(self.data, self.offsets[:-1].repeat(width), prefixes.ravel())
        return Names(self.offsets + width * np.arange(len(self) + 1), data)

    def with_padding(self) -> "Names":
        """Return the same names with BLOCK spare bytes, since kernels read a block at a time."""
        return Names(self.offsets, extend_with_zeros(self.data, len(self.data) + BLOCK))

    def to_lines(self) -> bytes:
        """Return the names as one text, with a newline after each."""
        return np.insert(self.data, self.offsets[1:], ord("\n")).tobytes()

    def is_ascii(self) -> bool:
        return bool(self.data.max(initial=0) < 128)


class NameTable:
    """This hash table numbers names in order of first appearance, and grows as they come.

    A kernel may add names to `table` directly. When it finds that full, call `grow`.
    """

    def __init__(self, capacity: int = 1024, text_bytes: int = 0) -> None:
        self.table = InternTable(
            slots=np.zeros(_WORDS_PER_SLOT * _SLOTS_PER_NAME * capacity, np.int64),
            offsets=np.zeros(capacity + 1, np.int64),
            data=np.empty(text_bytes or _INITIAL_BYTES_PER_NAME * capacity, np.uint8),
            size=np.zeros(1, np.int64),
        )

    def __len__(self) -> int:
        return int(self.table.size[0])

    @property
    def capacity(self) -> int:
        """Return how many names it can hold before it must grow."""
        return len(self.table.offsets) - 1

    def empty_like(self) -> "NameTable":
        """Return a new table with as much room, for a next batch that will need about as much."""
        return NameTable(self.capacity, len(self.table.data))

    def add(self, names: Names) -> Ints:
        """Add the names that are new, and return the id of every name."""
        text = names.with_padding().data
        ids = np.empty(len(names), np.int32)
        done = 0
        while True:
            done += intern_all(self.table, text, names.offsets[done:], ids[done:])
            if done == len(ids):
                return ids
            self.grow()

    def grow(self) -> None:
        """Double whichever capacity ran out: that for names, or that for their bytes."""
        old = self.table
        if len(self) < self.capacity:
            self.table = old._replace(data=extend_with_zeros(old.data, 2 * len(old.data)))
        else:
            self.table = old._replace(
                slots=np.zeros(2 * len(old.slots), np.int64),
                offsets=extend_with_zeros(old.offsets, 2 * len(self) + 1),
            )
            rehash(old.slots, self.table.slots)

    def names(self) -> Names:
        """Return a view of the names so far, in the order of their ids."""
        offsets = self.table.offsets[: len(self) + 1]
        return Names(offsets, self.table.data[: offsets[-1]])


def concatenate_names(sequences: list[Names]) -> Names:
    """Return the names of several sequences, one sequence after another."""
    sizes = np.concatenate([np.diff(names.offsets) for names in sequences])
    texts = [names.data[names.offsets[0] : names.offsets[-1]] for names in sequences]
    return Names(offsets_of(sizes), np.concatenate(texts))


def extend_with_zeros(values: NDArray[Any], size: int) -> NDArray[Any]:
    """Return a copy of an array that is filled out with zeros to `size` elements."""
    extended = np.zeros(size, values.dtype)
    extended[: len(values)] = values
    return extended
