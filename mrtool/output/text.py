"""The text formats: CSV, TSV, JSON Lines, JSON and FIMI. Workers render their own results."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import orjson
import pyarrow as pa

from mrtool.data.names import Names
from mrtool.engine.arrays import pack, to_lists, to_numpy, unpack
from mrtool.escaping import visible
from mrtool.mining.measures import MEASURES, SIDES, measure
from mrtool.mining.miner import Legend
from mrtool.native import BLOCK, Bytes
from mrtool.output.kernels.text import Lists, Pieces, Template, render_baskets, render_results

_NUMBER_BYTES = 10
_SHORT_NAME_BYTES = 32
_NEEDS_QUOTES = re.compile(r'[\s()\[\]{}"]|^==>$')


@dataclass(frozen=True)
class _Style:
    line: str
    """With @ for each field: the sides, the count and the measures."""
    spell: Callable[[str], str]
    separator: str
    measures: tuple[str, ...]
    header: str = ""


def _json_name(name: str) -> str:
    return visible(orjson.dumps(name).decode())


def _csv_name(name: str) -> str:
    return _json_name(name).replace('"', '""')


def _fimi_name(name: str) -> str:
    return _json_name(name) if _NEEDS_QUOTES.search(name) or not name.isprintable() else name


def _style(format_name: str, target: str) -> _Style:
    sides, measures = SIDES[target], MEASURES[target]
    numbers = ("count", *measures)
    if format_name == "fimi":
        if target == "rules":
            return _Style("@ ==> @ (@, @)\n", _fimi_name, " ", ("confidence",))
        return _Style("@ (@)\n", _fimi_name, " ", ())
    if format_name in ("csv", "tsv"):
        mark, cell, spell = (
            (",", '"[@]"', _csv_name) if format_name == "csv" else ("\t", "[@]", _json_name)
        )
        line = mark.join([cell] * len(sides) + ["@"] * len(numbers))
        return _Style(f"{line}\n", spell, ",", measures, mark.join(sides + numbers) + "\n")
    fields = ",".join([f'"{side}":[@]' for side in sides] + [f'"{name}":@' for name in numbers])
    line = f"{{{fields}}}\n" if format_name == "jsonl" else f",\n{{{fields}}}"
    return _Style(line, _json_name, ",", measures)


class TextWriter:
    """`encode` runs in the workers, and `chunks` puts what they made between header and footer."""

    def __init__(self, format_name: str, legend: Legend) -> None:
        style = _style(format_name, legend.target)
        self._is_array = format_name == "json"
        self._header = style.header.encode()
        self._sides, self._measures = SIDES[legend.target], style.measures
        self._baskets = legend.baskets
        self._line_bytes = len(style.line) + _NUMBER_BYTES
        literals = Names.of(style.line.encode().split(b"@")).padded()
        names = Names.of(
            (style.spell(name.decode()) + style.separator).encode() for name in legend.names
        ).padded()
        self._name_sizes = np.diff(names.offsets)
        self._longest = int(self._name_sizes.max(initial=0))
        self._template = Template(
            Pieces(literals.offsets, literals.data),
            Pieces(names.offsets, names.data),
            len(style.separator),
            len(self._sides),
            len(self._measures),
        )

    def encode(self, results: pa.RecordBatch) -> pa.RecordBatch:
        sides = [Lists(*to_lists(results[side])) for side in self._sides]
        measures = self._measures_text(results)
        size = results.num_rows * self._line_bytes + len(measures) + 2 * BLOCK
        for offsets, items in sides:
            used = items[offsets[0] : offsets[-1]]
            is_short = self._longest <= _SHORT_NAME_BYTES
            size += len(used) * self._longest if is_short else int(self._name_sizes[used].sum())
        out, counts = np.empty(size, np.uint8), to_numpy(results["count"])
        size = render_results(self._template, sides[0], sides[-1], counts, measures, out)
        return pack(text=out[:size])

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        texts = unpacked(encoded)
        first = next(texts, b"")  # so that a run that fails early writes nothing
        yield b"[" if self._is_array else self._header
        yield first[1:] if self._is_array else first
        yield from texts
        if self._is_array:
            yield b"\n]\n"

    def _measures_text(self, results: pa.RecordBatch) -> Bytes:
        """The shortest text that reads back as the same float, for every measure of every row."""
        if not self._measures:
            return np.empty(0, np.uint8)
        values = np.column_stack([measure(name, results, self._baskets) for name in self._measures])
        text = orjson.dumps(values.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
        return np.frombuffer(b"".join([memoryview(text)[1:-1], b",", bytes(BLOCK)]), np.uint8)


def unpacked(encoded: Iterable[pa.RecordBatch]) -> Iterator[memoryview]:
    """The text of encoded batches."""
    return (unpack(record)["text"].data for record in encoded)


def encode_baskets(separator: str, baskets: pa.RecordBatch) -> pa.RecordBatch:
    """A line of item numbers for each basket."""
    lists = Lists(*to_lists(baskets["items"]))
    out = np.empty(len(lists.items) * (_NUMBER_BYTES + 1), np.uint8)
    return pack(text=out[: render_baskets(lists, ord(separator), out)])
