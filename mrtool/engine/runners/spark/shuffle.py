"""Sorted runs as the records of Spark's shuffle, and back.

Spark moves bytes and knows nothing of keys. A run crosses in *fragments*, each an Arrow stream of
its own. They may arrive in any order, so a reducer writes them all to its disk before it merges.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from mrtool.engine.parts import Part
from mrtool.engine.shuffle.spill import Spill
from mrtool.engine.storage.files import FileSystem
from mrtool.sizes import KIB

_FRAGMENT_BYTES = 256 * KIB  # PySpark holds ten or more for each reducer


class RunFragment(NamedTuple):
    """Consecutive batches of a sorted run, with the totals of the whole run."""

    run_id: tuple[int, int]
    """The index of the map task, and of its spill."""
    number: int
    run_records: int
    run_bytes: int
    stream: bytes


@dataclass(frozen=True)
class FetchedRun:
    """A `SortedRun` whose fragments lie in one file, at the byte offsets `starts`."""

    path: str
    starts: tuple[int, ...]
    records: int
    size_bytes: int

    def batches(self, files: FileSystem) -> Iterator[pa.RecordBatch]:
        with files.open(self.path) as file:
            for start in self.starts:
                file.seek(start)
                yield from pa.ipc.open_stream(file)


def fragment_spills(
    task_index: int, spills: list[Spill], files: FileSystem
) -> Iterator[tuple[int, RunFragment]]:
    """Yield a map task's output as pairs of reducer and fragment, and delete the spills."""
    for spill_index, spill in enumerate(spills):
        for reducer, records in enumerate(spill.records):
            if records == 0:
                continue
            run = spill.run(reducer)
            for number, stream in enumerate(_serialize(run, files)):
                fragment = RunFragment(
                    run_id=(task_index, spill_index),
                    number=number,
                    run_records=run.records,
                    run_bytes=run.size_bytes,
                    stream=stream,
                )
                yield reducer, fragment
        files.delete(spill.path)


def _serialize(run: Part, files: FileSystem) -> Iterator[bytes]:
    """Yield a run as Arrow streams, each of which ends with the batch that fills a fragment."""
    batches = run.batches(files)
    for first in batches:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, first.schema) as writer:
            writer.write_batch(first)
            while sink.tell() < _FRAGMENT_BYTES:
                batch = next(batches, None)
                if batch is None:
                    break
                writer.write_batch(batch)
        yield sink.getvalue().to_pybytes()


def fetch_runs(
    fragments: Iterable[RunFragment], path: str, files: FileSystem
) -> tuple[FetchedRun, ...]:
    """Write a reducer's fragments to a file, and return its runs in the order of their spills."""
    starts: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)  # by run, then by number
    totals: dict[tuple[int, int], tuple[int, int]] = {}
    with files.create(path) as file:
        for fragment in fragments:
            starts[fragment.run_id][fragment.number] = file.tell()
            totals[fragment.run_id] = (fragment.run_records, fragment.run_bytes)
            file.write(fragment.stream)
    runs = []
    for run_id in sorted(starts):
        ordered_starts = tuple(start for _, start in sorted(starts[run_id].items()))
        records, size_bytes = totals[run_id]
        runs.append(FetchedRun(path, ordered_starts, records, size_bytes))
    return tuple(runs)
