"""The text formats: CSV, TSV, JSON Lines, JSON and FIMI. Workers render their own results."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import orjson
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine.arrays import Array, from_bytes, pack, to_lists, to_numpy, unpack
from mrtool.escape import visible
from mrtool.jit import BLOCK, Bytes, Floats
from mrtool.mining.measures import SIDES, USUAL_MEASURES, is_count, measure
from mrtool.mining.miner import ResultSchema
from mrtool.output.kernels.text import ByteStrings, Lists, Template, render_baskets, render_results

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
    infinity: bytes = b"inf"
    undefined: bytes = b""


def json_name(name: str) -> str:
    return visible(orjson.dumps(name).decode())


def csv_name(name: str) -> str:
    return json_name(name).replace('"', '""')


def _fimi_name(name: str) -> str:
    return json_name(name) if _NEEDS_QUOTES.search(name) or not name.isprintable() else name


def _style(format_name: str, legend: ResultSchema) -> _Style:
    sides, measures = SIDES[legend.kind], legend.measures
    numbers = ("count", *measures)
    if format_name == "fimi":
        asked = measures[len(USUAL_MEASURES[legend.kind]) :]
        shown = ("confidence", *asked) if legend.kind == "rules" else asked
        line = f"{' ==> '.join('@' * len(sides))} (@{', @' * len(shown)})\n"
        return _Style(line, _fimi_name, " ", shown)
    if format_name in ("csv", "tsv"):
        mark, cell, spell = (
            (",", '"[@]"', csv_name) if format_name == "csv" else ("\t", "[@]", json_name)
        )
        line = mark.join([cell] * len(sides) + ["@"] * len(numbers))
        return _Style(f"{line}\n", spell, ",", measures, mark.join(sides + numbers) + "\n")
    fields = ",".join([f'"{side}":[@]' for side in sides] + [f'"{name}":@' for name in numbers])
    line = f"{{{fields}}}\n" if format_name == "jsonl" else f",\n{{{fields}}}"
    return _Style(line, json_name, ",", measures, infinity=b'"inf"', undefined=b"null")


class TextWriter:
    """`encode` runs in the workers, and `chunks` puts what they made between header and footer."""

    def __init__(self, format_name: str, legend: ResultSchema) -> None:
        style = self._style = _style(format_name, legend)
        self._is_array = format_name == "json"
        self._header = style.header.encode()
        self._sides, self._measures = SIDES[legend.kind], style.measures
        self._totals = legend.totals
        self._line_bytes = len(style.line) + _NUMBER_BYTES
        literals = Names.of(style.line.encode().split(b"@")).padded()
        names = Names.of(
            (style.spell(name.decode()) + style.separator).encode() for name in legend.names
        ).padded()
        self._name_sizes = np.diff(names.offsets)
        self._longest = int(self._name_sizes.max(initial=0))
        self._template = Template(
            ByteStrings(literals.offsets, literals.data),
            ByteStrings(names.offsets, names.data),
            len(style.separator),
            len(self._sides),
            len(self._measures),
            sum(is_count(name) << position for position, name in enumerate(self._measures)),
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
        return framed(encoded, self._header, is_array=self._is_array)

    def _measures_text(self, results: pa.RecordBatch) -> Bytes:
        """The shortest text that reads back as the same float, for every measure of every row."""
        if not self._measures:
            return np.empty(0, np.uint8)
        values = np.column_stack([measure(name, results, self._totals) for name in self._measures])
        text = _numbers_text(values.ravel(), self._style.infinity, self._style.undefined)
        return np.frombuffer(b"".join([text, b",", bytes(BLOCK)]), np.uint8)


def _numbers_text(values: Floats, infinity: bytes, undefined: bytes) -> memoryview:
    """With commas between them."""
    is_plain = np.isfinite(values).all()
    # orjson writes both infinity and NaN as null, so the largest float stands in for one.
    values = values if is_plain else np.minimum(values, sys.float_info.max)
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    if not is_plain:
        text = text.replace(orjson.dumps(sys.float_info.max), infinity).replace(b"null", undefined)
    return memoryview(text)[1:-1]


def number_texts(values: Floats, *, in_json: bool) -> Array:
    """A column of numbers, spelt as results have them."""
    import pyarrow.compute as pc

    spellings = (b'"inf"', b"null") if in_json else (b"inf", b"")
    text = np.frombuffer(_numbers_text(values, *spellings), np.uint8)
    return pc.split_pattern(from_bytes(np.array([0, len(text)]), text, text=True), ",").flatten()


def framed(
    encoded: Iterable[pa.RecordBatch], header: bytes, *, is_array: bool
) -> Iterator[bytes | memoryview]:
    """Lines under a header, or as a JSON array, in which case each starts with a comma."""
    texts = unpacked(encoded)
    first = next(texts, b"")  # so that a run that fails early writes nothing
    yield b"[" if is_array else header
    yield first[1:] if is_array else first
    yield from texts
    if is_array:
        yield b"\n]\n"


def unpacked(encoded: Iterable[pa.RecordBatch]) -> Iterator[memoryview]:
    """The text of encoded batches."""
    return (unpack(record)["text"].data for record in encoded)


def encode_baskets(separator: str, baskets: pa.RecordBatch) -> pa.RecordBatch:
    """A line of item numbers for each basket."""
    lists = Lists(*to_lists(baskets["items"]))
    out = np.empty(len(lists.items) * (_NUMBER_BYTES + 1), np.uint8)
    return pack(text=out[: render_baskets(lists, ord(separator), out)])
