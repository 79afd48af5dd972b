"""Parsing text in parallel: cutting it into splits, and finding its first real fault.

Splits are cut at line ends, in the hope that none of those is inside quotes. A split that ends in
an open quote is joined to the next, and the two are parsed again as one. A split that starts
inside quotes may see faults that are not there. So a task reports a fault rather than raising it,
and the driver believes it only if all splits before it ended cleanly.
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
from mrtool.jit import BLOCK, Bytes
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.kernels.cells import (
    BROKEN_QUOTE,
    DONE,
    FAULT,
    LONG_NAME,
    NUL_BYTE,
    OPEN_QUOTE,
    POSITION,
    ROWS,
    STATE_FIELDS,
)
from mrtool.readers.kernels.rows import LONG_ROW, SHORT_ROW
from mrtool.readers.sources import TextSource
from mrtool.sizes import MIB

MAX_LINE_BYTES = 64 * MIB
_UNLIMITED_BYTES = 1 << 62

# Faults that are found outside the kernels, numbered apart from the kernels' statuses.
_LONG_LINE = -100
LONG_CELL = -101
NO_ID = -102

_QUOTE_ADVICE = 'close it, or write a quote inside a quoted name as ""'
_FAULT_MESSAGES = {
    OPEN_QUOTE: f"the file ends inside a quote, so it may be cut short; {_QUOTE_ADVICE}",
    BROKEN_QUOTE: f"a quoted name does not end at a separator; {_QUOTE_ADVICE}",
    NUL_BYTE: "a NUL byte, so this is not text or is damaged; check the file",
    LONG_NAME: "a name is longer than 64 KiB; check the file, or give --delimiter",
    SHORT_ROW: "the row has fewer cells than there are columns; complete it or remove it",
    LONG_ROW: "the row has more cells than there are columns; "
    "put quotes around any cell that holds the delimiter",
    LONG_CELL: "a cell is longer than 4 MiB; check the file, or give --delimiter",
    _LONG_LINE: "the line is longer than 64 MiB; put each basket on a line of its own",
}
_MISSING_ID_CHOICES = {
    "to leave such rows out": ["--missing-id", "skip"],
    "if they belong to the basket above": ["--missing-id", "above"],
    "if that is an id like any other": ["--missing-id", "keep"],
}

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class TextSplit:
    """A split that gives some lines of a source as raw bytes, with a line end after the last."""

    source_index: int
    text: LineSplit

    @property
    def size_bytes(self) -> int:
        return self.text.size_bytes

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        for chunk in chain(self.text.chunks(task), [b"\n"]):
            yield pack(text=np.frombuffer(chunk, np.uint8))

    def __str__(self) -> str:
        return str(self.text)


def text_split_of(task: Task) -> TextSplit:
    """Return the split of a task of a job that `run_parse_job` runs."""
    assert isinstance(task.split, TextSplit)
    return task.split


class ChunkParser(ABC, Generic[Parsed]):
    """Parses a split from chunks that are cut anywhere, holding a row back until it is complete."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.status = DONE
        self.state = np.zeros(STATE_FIELDS, np.int64)
        self.file_offset = text_split_of(task).text.start
        """Where in the file the text that is being parsed starts."""
        self.skipped_rows: Counter[str] = Counter()
        """How many rows were left out, by the words in which the user is told of them."""

    @abstractmethod
    def parse(self, text: Bytes, size: int) -> Parsed:
        """Parse `text[:size]`, and set `status` and `state` as the kernels do."""

    def read(self, batches: Iterator[pa.RecordBatch]) -> Iterator[Parsed]:
        """Parse the task's split up to its first fault, and write the output `outcome`."""
        pending = bytearray()
        fault_offset = 0
        for chunk in map(unpack, batches):
            chunk_start = len(pending)
            pending += chunk["text"].data
            long_line = _find_long_line(pending, chunk_start)
            if long_line is not None:
                self.status = _LONG_LINE
                fault_offset = self.file_offset + long_line
                break
            # A CR's LF may be in the next chunk. Inside quotes the row is then parsed again.
            size = max(pending.rfind(b"\n", chunk_start), pending.rfind(b"\r", chunk_start)) + 1
            if not size:
                continue
            self.state[POSITION] = self.state[ROWS] = 0
            parsed = self.parse(np.frombuffer(pending + bytes(2 * BLOCK), np.uint8), size)
            fault_offset = self.file_offset + int(self.state[FAULT])
            if self.status not in (DONE, OPEN_QUOTE):
                break
            yield parsed
            consumed = int(self.state[POSITION])
            self.file_offset += consumed
            del pending[:consumed]
        outcome = _Outcome(self.status, fault_offset, self.skipped_rows)
        self.task.write("outcome", outcome.to_batch())


def _find_long_line(pending: bytearray, chunk_start: int) -> int | None:
    """Return the start of the line that the new chunk continues, if that line is too long.

    No other line can be, since a chunk is far shorter than the limit.
    """
    if len(pending) <= MAX_LINE_BYTES:
        return None
    start = max(pending.rfind(line_end, 0, chunk_start) for line_end in b"\r\n") + 1
    stop = start + MAX_LINE_BYTES + 1
    ends_in_time = any(pending.find(line_end, chunk_start, stop) >= 0 for line_end in b"\r\n")
    return None if ends_in_time or len(pending) < stop else start


class _Outcome(NamedTuple):
    """How the parsing of one split ended."""

    status: int
    fault_offset: int
    skipped_rows: Counter[str]

    def to_batch(self) -> pa.RecordBatch:
        counts = {kind: np.array([count]) for kind, count in self.skipped_rows.items()}
        return pack(outcome=np.array([self.status, self.fault_offset]), **counts)

    @classmethod
    def from_batch(cls, batch: pa.RecordBatch) -> "_Outcome":
        arrays = dict(unpack(batch))
        status, fault_offset = arrays.pop("outcome").tolist()
        skipped_rows = Counter({kind: int(count[0]) for kind, count in arrays.items()})
        return cls(status, fault_offset, skipped_rows)


class ParseOutputs(NamedTuple):
    """What the tasks of a parse job wrote, and how many rows they left out in all."""

    by_source: list[list[dict[str, Part]]]
    """For each source, the named outputs of each of its tasks, in the order of the text."""
    skipped_rows: Counter[str]

    def parts(self, output: str) -> list[Part]:
        """Return the parts of one named output, over all sources."""
        return [task[output] for tasks in self.by_source for task in tasks if output in task]


def run_parse_job(
    job: Job, sources: list[TextSource], runner: Runner, one_split_per_source: bool = False
) -> ParseOutputs:
    """Run a job whose tasks each use a `ChunkParser`, or raise the first fault in the text."""
    files = runner.files
    split_bytes = _UNLIMITED_BYTES if one_split_per_source else runner.settings.split_bytes
    splits = [
        TextSplit(index, text)
        for index, source in enumerate(sources)
        for text in _cut_source(source, split_bytes, files)
    ]
    outputs: dict[TextSplit, dict[str, Part]] = {}
    outcomes: dict[TextSplit, _Outcome] = {}
    while unparsed := [split for split in splits if split not in outputs]:
        for split, output in zip(unparsed, runner.run(job, unparsed).outputs, strict=True):
            outputs[split] = output
            outcomes[split] = _Outcome.from_batch(next(output["outcome"].batches(files)))
        splits = _join_open_splits(splits, outcomes, sources, files)

    result = ParseOutputs([[] for _ in sources], Counter())
    for split in splits:
        result.by_source[split.source_index].append(outputs[split])
        result.skipped_rows.update(outcomes[split].skipped_rows)
    return result


class Preamble(NamedTuple):
    """What comes before a source's data: any byte order mark, and the lines to skip."""

    size_bytes: int
    last_line: bytes
    """It is the header, if the source has one."""


def read_preamble(source: TextSource, files: FileSystem) -> Preamble:
    """Measure the start of a source that is not to be parsed."""
    with files.open(source.path) as file:
        has_mark = file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        size = len(codecs.BOM_UTF8) if has_mark else 0
        file.seek(size)
        line = ""
        # Latin-1 has one character for each byte, so the lengths are those in the file.
        for line in islice(io.TextIOWrapper(file, "latin-1", newline=""), source.skipped_lines):
            size += len(line)
    return Preamble(size, line.rstrip("\r\n").encode("latin-1"))


def _cut_source(source: TextSource, split_bytes: int, files: FileSystem) -> list[LineSplit]:
    """Cut the text between a source's preamble and its footer into splits."""
    start = read_preamble(source, files).size_bytes
    splits = cut_at_lines(source.path, start, split_bytes, files)
    if not splits:
        return []
    end = splits[-1].end - source.footer_bytes
    return [replace(split, end=min(split.end, end)) for split in splits if split.start < end]


def _join_open_splits(
    splits: list[TextSplit],
    outcomes: dict[TextSplit, _Outcome],
    sources: list[TextSource],
    files: FileSystem,
) -> list[TextSplit]:
    """Join each split that ends inside quotes to the next, and raise the first real fault."""
    result: list[TextSplit] = []
    is_quote_open = False
    are_faults_real = True
    for split, following in zip(splits, [*splits[1:], None], strict=True):
        if is_quote_open:
            result[-1] = replace(split, text=replace(split.text, start=result[-1].text.start))
        else:
            result.append(split)
        outcome = outcomes[split]
        source_goes_on = following is not None and following.source_index == split.source_index
        is_quote_open = outcome.status == OPEN_QUOTE and source_goes_on
        if is_quote_open:
            are_faults_real = False
        if outcome.status != DONE and are_faults_real:
            raise _fault_error(outcome, sources[split.source_index], files)
    return result


def _fault_error(outcome: _Outcome, source: TextSource, files: FileSystem) -> InputError:
    location = source.describe_offset(outcome.fault_offset, files)
    if outcome.status == NO_ID:
        return AmbiguousInputError(f"{location}: the row has no basket id", _MISSING_ID_CHOICES)
    return InputError(f"{location}: {_FAULT_MESSAGES[outcome.status]}")
