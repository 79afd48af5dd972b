"""Sorted runs as the records of Spark's shuffle, and back.

Spark moves bytes and knows nothing of keys. A run crosses in parcels, each an Arrow stream of its
own. They may arrive in any order, so a reducer puts them on its disk before it merges.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from mrtool.engine.shuffle.spill import Spill
from mrtool.engine.storage.files import FileSystem
from mrtool.sizes import KIB

_PARCEL_BYTES = 256 * KIB  # PySpark holds ten or more for each reducer


class Parcel(NamedTuple):
    run: tuple[int, int]
    """The map task, and its spill."""
    number: int
    records: int
    size_bytes: int
    """These two are of the whole run, and only its first parcel has them."""
    stream: bytes


def parcels(task: int, spills: list[Spill], files: FileSystem) -> Iterator[tuple[int, Parcel]]:
    """A map task's output, each parcel after its reducer. The spills are deleted."""
    for position, spill in enumerate(spills):
        for reducer in (n for n, records in enumerate(spill.records) if records):
            run = spill.run(reducer)
            for number, stream in enumerate(_streams(run.batches(files))):
                totals = (0, 0) if number else (run.records, run.size_bytes)
                yield reducer, Parcel((task, position), number, *totals, stream)
        files.delete(spill.path)


def _streams(batches: Iterator[pa.RecordBatch]) -> Iterator[bytes]:
    for first in batches:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, first.schema) as writer:
            writer.write_batch(first)
            while sink.tell() < _PARCEL_BYTES and (batch := next(batches, None)) is not None:
                writer.write_batch(batch)
        yield sink.getvalue().to_pybytes()


@dataclass(frozen=True)
class FetchedRun:
    path: str
    starts: tuple[int, ...]
    records: int
    size_bytes: int

    def batches(self, files: FileSystem) -> Iterator[pa.RecordBatch]:
        with files.open(self.path) as file:
            for start in self.starts:
                file.seek(start)
                yield from pa.ipc.open_stream(file)


def fetch(arriving: Iterable[Parcel], path: str, files: FileSystem) -> tuple[FetchedRun, ...]:
    """A reducer's runs, in the order of their map tasks."""
    runs: dict[tuple[int, int], list[tuple[int, int, int, int]]] = defaultdict(list)
    with files.create(path) as file:
        for parcel in arriving:
            runs[parcel.run].append((parcel.number, file.tell(), parcel.records, parcel.size_bytes))
            file.write(parcel.stream)
    columns = (tuple(zip(*sorted(runs[run]), strict=True)) for run in sorted(runs))
    return tuple(FetchedRun(path, starts, sum(n), sum(size)) for _, starts, n, size in columns)
