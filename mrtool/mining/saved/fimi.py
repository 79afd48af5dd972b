"""Results in the FIMI format, as a source of rows. A line is `a b (3)` or `a ==> b (3, 0.5)`.

A name that has a space or a quote, or that is an arrow, is a JSON string.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrtool.dataset.items import Names
from mrtool.engine import LineSplit, Runner, Task
from mrtool.engine.arrays import Array, batch_of, from_lists, from_numpy, to_numpy
from mrtool.engine.storage.files import FileSystem
from mrtool.mining.saved.cells import REMEDY
from mrtool.readers.cells.lists import unescape_item
from mrtool.readers.cells.names import Coded, distinct_values, flatten_lists
from mrtool.readers.decompress import unpack_files
from mrtool.readers.rows import Projection, RowError, Rows, RowSource, Span
from mrtool.readers.sources import TextSample
from mrtool.readers.text.chunks import TextSource

_ARROW = " ==> "
_LINE_PATTERNS = {
    ("antecedent", "consequent", "count", "confidence"): r"^.+ ==> .+ \(\d+, [^()]+\)$",
    ("antecedent", "consequent", "count"): r"^.+ ==> .+ \(\d+\)$",
    ("items", "count"): r"^.+ \(\d+(?:, [^()]+)?\)$",
}
_NAME_WITH_SPACE = re.compile(rb'"(?<!\S")(?:[^"\\\n ]|\\.)*+ (?:[^"\\\n]|\\.)*+"')


@dataclass(frozen=True, kw_only=True)
class FimiResults(TextSource, RowSource):
    """Its columns are those that its first line has."""

    def sample(self, files: FileSystem) -> list[list[str]]:
        return []

    def read(
        self, span: Span, projection: Projection, task: Task, left_out: Counter[str]
    ) -> Iterator[Rows]:
        start = span.start
        for block in LineSplit(self.file.path, span.start, span.stop).blocks(task):
            yield _parse_lines(block.replace(b"\r", b"\n") + b"\n", start, self.columns)
            start += len(block)


def open_fimi(sample: TextSample, runner: Runner) -> FimiResults | None:
    """Return the source for a file, if its first line is a result in this format."""
    line = _hide_spaces(sample.text.lstrip().partition("\n")[0].strip().encode(errors="replace"))
    for columns, pattern in _LINE_PATTERNS.items():
        if re.match(pattern.encode(), line):
            (file,) = unpack_files([replace(sample.source, encoding=sample.encoding)], runner)
            return FimiResults(name=file.name, file=file, columns=columns, notes=())
    return None


def _hide_spaces(text: bytes) -> bytes:
    """Escape the spaces in quoted names, so that every other space is a separator."""
    return _NAME_WITH_SPACE.sub(lambda name: name[0].replace(b" ", rb"\u0020"), text)


def _parse_lines(text: bytes, start: int, columns: tuple[str, ...]) -> Rows:
    """Return the results in some whole lines, which are at the offset `start` of their file."""
    try:
        text.decode()
    except UnicodeDecodeError as error:
        raise RowError(start + error.start, f"the text is not UTF-8; {REMEDY}") from error
    lines = pc.ascii_trim_whitespace(_split_lines(_hide_spaces(text)).to_arrow())
    rows = Rows(batch_of(line=lines), start + _split_lines(text).offsets[:-1])
    rows = rows.filter(to_numpy(pc.binary_length(lines)) > 0)
    is_result = pc.match_substring_regex(rows["line"], _LINE_PATTERNS[columns])
    if is_result.false_count:
        raise rows.error(is_result.to_pylist().index(False), f"this is not a rule; {REMEDY}")

    halves = pc.split_pattern(rows["line"], " (", max_splits=1, reverse=True)
    numbers = pc.split_pattern(pc.ascii_rtrim(_member(halves, 1), ")"), ", ")
    sides = [_member(halves, 0)]
    if "antecedent" in columns:
        halves = pc.split_pattern(sides[0], _ARROW, max_splits=1)
        sides = [_member(halves, 0), _member(halves, 1)]
    arrays = list(map(_split_names, sides))
    arrays += [_member(numbers, at) for at in range(len(columns) - len(sides))]
    return Rows(pa.RecordBatch.from_arrays(arrays, list(columns)), rows.positions)


def _split_lines(text: bytes) -> Names:
    data = np.frombuffer(text, np.uint8)
    return Names(np.append(0, np.flatnonzero(data == ord("\n")) + 1), data)


def _member(lists: Array, position: int) -> Array:
    offsets, members = flatten_lists(lists)
    return members.take(from_numpy(offsets[:-1] + position))


def _split_names(side: Array) -> Array:
    offsets, words = flatten_lists(pc.ascii_split_whitespace(pc.ascii_trim_whitespace(side)))
    distinct, codes = distinct_values(words)
    names = Names.from_iterable(
        unescape_item(word[:-1]).encode() if word.startswith(b'"') else word
        for word in Names.from_arrow(distinct)
    )
    return from_lists(offsets, Coded(names, codes).to_arrow())
