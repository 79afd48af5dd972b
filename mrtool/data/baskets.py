"""The job that parses basket text into line space, one part for each split."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow as pa

from mrtool.data.dataset import Dataset, LinePart, count_lengths, total_lengths
from mrtool.data.kernels import parsing
from mrtool.data.kernels.parsing import FAULT, POSITION, ROWS, Baskets, parse_baskets
from mrtool.data.merging import DatasetBuilder
from mrtool.data.names import Names, NameTable, resized
from mrtool.data.sources import TextSource
from mrtool.data.vocabulary import check_vocabulary
from mrtool.engine import Job, LineSplit, Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, pack, to_numpy, unpack
from mrtool.engine.files import FileSystem
from mrtool.engine.settings import MIB
from mrtool.engine.splits import cut_at_lines
from mrtool.errors import InputError
from mrtool.native import BLOCK

LONGEST_LINE_BYTES = 64 * MIB
_LONG_LINE = -100
_QUOTE_ADVICE = 'close it, or write a quote inside a quoted name as ""'
_FAULTS = {
    parsing.OPEN_QUOTE: f"the file ends inside a quote, so it may be cut short; {_QUOTE_ADVICE}",
    parsing.BROKEN_QUOTE: f"a quoted name does not end at a separator; {_QUOTE_ADVICE}",
    parsing.NUL_BYTE: "a NUL byte, so this is not text or is damaged; check the file",
    parsing.LONG_NAME: "a name is longer than 64 KiB; check the file, or give --delimiter",
    _LONG_LINE: "the line is longer than 64 MiB; put each basket on a line of its own",
}


@dataclass(frozen=True)
class _BasketSplit:
    """Gives a split's raw bytes, with the delimiter to read them by."""

    source: int
    text: LineSplit
    delimiter: int

    @property
    def size_bytes(self) -> int:
        return self.text.size_bytes

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        delimiter = np.array([self.delimiter])
        for chunk in chain(self.text.chunks(task), [b"\n"]):
            yield pack(text=np.frombuffer(chunk, np.uint8), delimiter=delimiter)

    def __str__(self) -> str:
        return str(self.text)


class _Parser:
    """Parses chunks that are cut anywhere, holding back a row until all of it has come."""

    def __init__(self) -> None:
        self.names = NameTable()
        self.tallies = np.zeros(2 * self.names.capacity, np.int64)
        self.status = parsing.DONE
        self.fault_at = 0
        self._state = np.zeros(4, np.int64)
        self._cell = np.empty(parsing.LONGEST_NAME_BYTES + BLOCK, np.uint8)
        self._held = bytearray()
        self._consumed = 0

    def feed(self, chunk: memoryview, delimiter: int) -> pa.RecordBatch | None:
        """The baskets that a chunk completes."""
        held, fresh = self._held, len(self._held)
        held += chunk
        size = max(held.rfind(b"\n", fresh), held.rfind(b"\r", fresh)) + 1
        if len(held) - size > LONGEST_LINE_BYTES:
            self.status, self.fault_at = _LONG_LINE, self._consumed + size
        if not size:
            return None
        # A CR's LF may be in the next chunk. Inside quotes the row is then parsed again, whole.
        text = np.frombuffer(held + bytes(2 * BLOCK), np.uint8)
        offsets, items = np.empty(size // 2 + 2, np.int32), np.empty(size // 2 + 1, np.int32)
        offsets[0] = self._state[POSITION] = self._state[ROWS] = 0
        while True:
            out = Baskets(offsets, items, self.tallies, self._state)
            self.status = parse_baskets(text, size, delimiter, self.names.table, self._cell, out)
            if self.status != parsing.TABLE_FULL:
                break
            self.names.grow()
            self.tallies = resized(self.tallies, 2 * self.names.capacity)
        self.fault_at = self._consumed + int(self._state[FAULT])
        self._consumed += int(self._state[POSITION])
        del held[: self._state[POSITION]]
        offsets = offsets[: self._state[ROWS] + 1]
        return batch_of(items=from_lists(offsets, items[: offsets[-1]]))


class _ParseBaskets(Job):
    """A fault is reported, not raised: it is real only if the splits before ended cleanly."""

    name = "parse"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        parser = _Parser()
        for chunk in map(unpack, batches):
            lines = parser.feed(chunk["text"].data, int(chunk["delimiter"][0]))
            if parser.status not in (parsing.DONE, parsing.OPEN_QUOTE):
                break
            if lines is not None:
                task.write("lengths", count_lengths(lines))
                yield lines
        names = parser.names.names()
        counts = parser.tallies[1::2][: len(names)]
        task.write("names", batch_of(name=names.to_arrow(text=False), count=counts))
        task.write("outcome", pack(outcome=np.array([parser.status, parser.fault_at])))


def parse(sources: list[TextSource], runner: Runner) -> Iterator[Dataset]:
    """A dataset for each source, whose names are still the file's bytes.

    Splits are cut at line ends, in the hope that none is inside quotes. One that ends in an open
    quote is joined to the next and parsed again.
    """
    files = runner.files
    splits = [
        _BasketSplit(position, text, ord(source.delimiter))
        for position, source in enumerate(sources)
        for text in cut_at_lines(source.path, _preamble(source, files), runner.settings.split_bytes)
    ]
    outputs: dict[_BasketSplit, dict[str, Part]] = {}
    while fresh := [split for split in splits if split not in outputs]:
        outputs.update(zip(fresh, runner.run(_ParseBaskets(), fresh).outputs, strict=True))
        splits = _rejoin(splits, outputs, sources, files)
    written: list[list[dict[str, Part]]] = [[] for _ in sources]
    for split in splits:
        if "part" in outputs[split]:
            written[split.source].append(outputs[split])
    check_vocabulary([part["names"] for parts in written for part in parts], runner)
    return (_join(parts, runner) for parts in written)


def line_number(path: str, offset: int, files: FileSystem) -> int:
    """The line, from 1, that holds a byte of a file."""
    line, last = 1, b""
    with files.open(path) as file:
        while chunk := file.read(min(MIB, offset - file.tell())):
            line += chunk.count(b"\n") + chunk.count(b"\r") - (last + chunk).count(b"\r\n")
            last = chunk[-1:]
    return line


def _join(parts: list[dict[str, Part]], runner: Runner) -> Dataset:
    builder = DatasetBuilder(runner)
    for part in parts:
        (items,) = part["names"].batches(runner.files)
        names, counts = Names.from_arrow(items["name"]), to_numpy(items["count"])
        lengths = total_lengths(part["lengths"].batches(runner.files))
        builder.add(Dataset([LinePart(part["part"])], names, counts, lengths))
    return builder.build()


def _preamble(source: TextSource, files: FileSystem) -> int:
    """The size of a byte order mark and of the lines to skip."""
    with files.open(source.path) as file:
        head = file.read(MIB if source.skipped_lines else len(codecs.BOM_UTF8))
    text = head.removeprefix(codecs.BOM_UTF8)
    skipped = text.splitlines(keepends=True)[: source.skipped_lines]
    return len(head) - len(text) + sum(map(len, skipped))


def _rejoin(
    splits: list[_BasketSplit],
    outputs: dict[_BasketSplit, dict[str, Part]],
    sources: list[TextSource],
    files: FileSystem,
) -> list[_BasketSplit]:
    """Join each split that ends inside quotes to the next, and raise the first real fault."""
    joined: list[_BasketSplit] = []
    is_open, is_trusted = False, True
    for split, following in zip(splits, [*splits[1:], None], strict=True):
        status, fault_at = unpack(next(outputs[split]["outcome"].batches(files)))["outcome"]
        if is_open:
            joined[-1] = replace(split, text=replace(split.text, start=joined[-1].text.start))
        else:
            joined.append(split)
        goes_on = following is not None and following.source == split.source
        is_open = status == parsing.OPEN_QUOTE and goes_on
        is_trusted &= not is_open
        if status != parsing.DONE and is_trusted:
            line = line_number(split.text.path, split.text.start + fault_at, files)
            raise InputError(f"{sources[split.source].name}, line {line}: {_FAULTS[status]}")
    return joined
