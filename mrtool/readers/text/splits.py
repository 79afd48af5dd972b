"""Parsing text in parallel: cutting it into splits, and finding its first real fault.

Splits are cut at line ends, in the hope that none is inside quotes. One that ends in an open
quote is joined to the next and parsed again. So a task reports a fault rather than raising it:
it is real only if the splits before ended cleanly.
"""

import codecs
import io
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from mrtool.engine import Job, LineSplit, Part, Runner, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.engine.splits import cut_at_lines
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.jit import BLOCK, Bytes, Longs
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.kernels import baskets, rows
from mrtool.readers.kernels.baskets import FAULT, POSITION, ROWS
from mrtool.readers.sources import TextSource
from mrtool.sizes import MIB

LONGEST_LINE_BYTES = 64 * MIB
_LONG_LINE, LONG_CELL, NO_ID = -100, -101, -102
_QUOTE_ADVICE = 'close it, or write a quote inside a quoted name as ""'
_FAULTS = {
    baskets.OPEN_QUOTE: f"the file ends inside a quote, so it may be cut short; {_QUOTE_ADVICE}",
    baskets.BROKEN_QUOTE: f"a quoted name does not end at a separator; {_QUOTE_ADVICE}",
    baskets.NUL_BYTE: "a NUL byte, so this is not text or is damaged; check the file",
    baskets.LONG_NAME: "a name is longer than 64 KiB; check the file, or give --delimiter",
    rows.SHORT_ROW: "the row has fewer cells than there are columns; complete it or remove it",
    rows.LONG_ROW: "the row has more cells than there are columns; "
    "put quotes around any cell that holds the delimiter",
    LONG_CELL: "a cell is longer than 4 MiB; check the file, or give --delimiter",
    _LONG_LINE: "the line is longer than 64 MiB; put each basket on a line of its own",
}
_WITHOUT_ID = {
    "to leave such rows out": ["--missing-id", "skip"],
    "if they belong to the basket above": ["--missing-id", "above"],
    "if that is an id like any other": ["--missing-id", "keep"],
}

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class TextSplit:
    """Gives a split's raw bytes. `source` is a position among the job's sources."""

    source: int
    text: LineSplit

    @property
    def size_bytes(self) -> int:
        return self.text.size_bytes

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        for chunk in chain(self.text.chunks(task), [b"\n"]):
            yield pack(text=np.frombuffer(chunk, np.uint8))

    @staticmethod
    def of(task: Task) -> "TextSplit":
        assert isinstance(task.split, TextSplit)
        return task.split

    def __str__(self) -> str:
        return str(self.text)


class ChunkParser(ABC, Generic[Parsed]):
    """Parses chunks that are cut anywhere, holding back a row until all of it has come."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.status = baskets.DONE
        self.state = np.zeros(4, np.int64)
        self.position = TextSplit.of(task).text.start
        """In the file, of the text that is being parsed."""
        self.tally: Counter[str] = Counter()
        """What the user should hear of."""

    @abstractmethod
    def parse(self, text: Bytes, size: int) -> Parsed:
        """Parse `text[:size]`, and set `status` and `state` as the kernels do."""

    def read(self, batches: Iterator[pa.RecordBatch]) -> Iterator[Parsed]:
        """Parse the task's split up to its first fault, and write the outcome."""
        held, fault_at = bytearray(), 0
        for chunk in map(unpack, batches):
            fresh = len(held)
            held += chunk["text"].data
            size = max(held.rfind(b"\n", fresh), held.rfind(b"\r", fresh)) + 1
            if len(held) > LONGEST_LINE_BYTES and (start := _long_line(held, fresh)) is not None:
                self.status, fault_at = _LONG_LINE, self.position + start
                break
            if not size:
                continue
            # A CR's LF may be in the next chunk. Inside quotes the row is then parsed again.
            self.state[POSITION] = self.state[ROWS] = 0
            parsed = self.parse(np.frombuffer(held + bytes(2 * BLOCK), np.uint8), size)
            fault_at = self.position + int(self.state[FAULT])
            if self.status not in (baskets.DONE, baskets.OPEN_QUOTE):
                break
            yield parsed
            self.position += int(self.state[POSITION])
            del held[: self.state[POSITION]]
        tally = {name: np.array([count]) for name, count in self.tally.items()}
        self.task.write("outcome", pack(outcome=np.array([self.status, fault_at]), **tally))


def _long_line(held: bytearray, fresh: int) -> int | None:
    """Where the line that goes on at `fresh` starts, if it is too long. A chunk is far shorter."""
    start = max(held.rfind(end, 0, fresh) for end in b"\r\n") + 1
    stop = start + LONGEST_LINE_BYTES + 1
    ends_in_time = any(held.find(end, fresh, stop) >= 0 for end in b"\r\n")
    return None if ends_in_time or len(held) < stop else start


class Written(NamedTuple):
    """For each source the outputs of its tasks, and the sum of all their tallies."""

    outputs: list[list[dict[str, Part]]]
    tally: Counter[str]

    def parts(self, output: str) -> list[Part]:
        return [task[output] for tasks in self.outputs for task in tasks if output in task]


def parse_all(job: Job, sources: list[TextSource], runner: Runner, cut: bool = True) -> Written:
    """Run a job whose tasks each use a `ChunkParser`. Without `cut`, a source is one split."""
    files = runner.files
    splits = [
        TextSplit(position, text)
        for position, source in enumerate(sources)
        for text in _cut(source, runner.settings.split_bytes if cut else 1 << 62, files)
    ]
    outputs: dict[TextSplit, dict[str, Part]] = {}
    outcomes: dict[TextSplit, dict[str, Longs]] = {}
    while fresh := [split for split in splits if split not in outputs]:
        for split, output in zip(fresh, runner.run(job, fresh).outputs, strict=True):
            outputs[split], outcomes[split] = output, unpack(next(output["outcome"].batches(files)))
        splits = _rejoin(splits, outcomes, sources, files)
    written = Written([[] for _ in sources], Counter())
    for split in splits:
        written.outputs[split.source].append(outputs[split])
        tally = outcomes[split]
        written.tally.update({name: int(n[0]) for name, n in tally.items() if name != "outcome"})
    return written


def preamble(source: TextSource, files: FileSystem) -> tuple[int, bytes]:
    """The size of a byte order mark and of the lines to skip, and the last of those lines."""
    with files.open(source.path) as file:
        size = len(codecs.BOM_UTF8) * (file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8)
        file.seek(size)
        line = ""
        for line in islice(io.TextIOWrapper(file, "latin-1", newline=""), source.skipped_lines):
            size += len(line)
    return size, line.rstrip("\r\n").encode("latin-1")


def _cut(source: TextSource, split_bytes: int, files: FileSystem) -> list[LineSplit]:
    splits = cut_at_lines(source.path, preamble(source, files)[0], split_bytes, files)
    end = splits[-1].end - source.skipped_bytes if splits else 0
    return [replace(split, end=min(split.end, end)) for split in splits if split.start < end]


def _rejoin(
    splits: list[TextSplit],
    outcomes: dict[TextSplit, dict[str, Longs]],
    sources: list[TextSource],
    files: FileSystem,
) -> list[TextSplit]:
    """Join each split that ends inside quotes to the next, and raise the first real fault."""
    joined: list[TextSplit] = []
    is_open, is_trusted = False, True
    for split, following in zip(splits, [*splits[1:], None], strict=True):
        status, fault_at = outcomes[split]["outcome"]
        if is_open:
            joined[-1] = replace(split, text=replace(split.text, start=joined[-1].text.start))
        else:
            joined.append(split)
        goes_on = following is not None and following.source == split.source
        is_open = status == baskets.OPEN_QUOTE and goes_on
        is_trusted &= not is_open
        if status != baskets.DONE and is_trusted:
            place = sources[split.source].place_of(fault_at, files)
            if status == NO_ID:
                raise AmbiguousInputError(f"{place}: the row has no basket id", _WITHOUT_ID)
            raise InputError(f"{place}: {_FAULTS[status]}")
    return joined
