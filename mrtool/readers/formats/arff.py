"""Weka's ARFF, dense or sparse, as a source of rows. `kernels.arff` parses the values."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from mrtool.dataset.items import Names, NameTable, concatenate_names
from mrtool.dataset.kernels.recode import number_pairs
from mrtool.dataset.plan import Kind
from mrtool.dataset.values import clean_name
from mrtool.engine import Runner, Task
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.jit import BLOCK, Bytes, Ints, Longs
from mrtool.readers.cells.convert import parse_numbers
from mrtool.readers.cells.names import to_names
from mrtool.readers.decompress import unpack_files
from mrtool.readers.kernels import arff as kernels
from mrtool.readers.kernels.cells import FAULT, ROWS, STATE_FIELDS, TABLE_FULL
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import Projection, RowError, Rows, RowSource, Span
from mrtool.readers.sniff.grid import MAX_SAMPLE_ROWS
from mrtool.readers.sources import InputFile
from mrtool.readers.text.chunks import ChunkParser, TextSource, pad
from mrtool.readers.text.columns import CellLayout
from mrtool.readers.text.decoding import NameDecoder

_QUOTED = rb"""(?<![^\s,{])(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_ATTRIBUTE_LINE = re.compile(
    rb"(?i)@attribute\s+(?P<name>%b|[^\s{]+)\s*(?:\{(?P<values>(?:%b|[^}])*+)\}"
    rb"|(?P<type>numeric|real|integer|string|date)\b\s*(?P<format>%b|[^\s%%]*))" % ((_QUOTED,) * 3)
)
_DATE_FIELDS = {"yy": "%y", "y": "%Y", "M": "%m", "d": "%d", "H": "%H", "m": "%M", "s": "%S"}
_SAMPLE_CELLS = 1 << 16
_MIN_SAMPLE_LINES = 24
_CHARACTERS_IN_MESSAGE = 40
_FAULT_MESSAGES = {
    kernels.WEIGHTED: "the row has a weight, which cannot be used; repeat the row instead",
    kernels.BAD_COUNT: "the row has {values} values for {width} attributes; correct or remove it",
    kernels.BAD_SPARSE: "a sparse row is pairs of an index under {width} and a value, in braces; "
    "correct or remove it",
}


class _Attribute(NamedTuple):
    name: str
    kind: Kind
    omitted: bytes = b""
    """This is its value in a sparse row that leaves it out, in the file's own encoding."""
    values: tuple[str, ...] | None = None
    """Only a nominal attribute has these."""
    date_format: str = ""
    """This is in the notation of strptime, and is empty for ISO 8601."""


def open_arff(files: list[InputFile], request: ReadRequest, runner: Runner) -> list[RowSource]:
    """Read the header of each file."""
    pairs = zip(files, unpack_files(files, runner), strict=True)
    return [_read_header(file, original.compression, runner.files) for original, file in pairs]


def _read_header(file: InputFile, compression: str | None, files: FileSystem) -> "ArffRows":
    decoder = NameDecoder(file, files)
    attributes: list[_Attribute] = []
    offset = 0
    for line in file.lines(files):
        content = line.removeprefix(codecs.BOM_UTF8).strip()
        keyword = content.partition(b"%")[0].strip(b", \t").lower()
        if keyword == b"@data" and attributes:
            numbered = list(enumerate(attributes))
            return ArffRows(
                name=file.name,
                columns=tuple(one.name for one in attributes),
                notes=("ARFF", compression) if compression else ("ARFF",),
                kinds={at: one.kind for at, one in numbered},
                nominal_values={
                    at: one.values or () for at, one in numbered if one.kind == Kind.TEXT
                },
                has_missing_words=False,
                file=file,
                header_bytes=offset + len(line),
                attributes=tuple(attributes),
            )
        if b"\0" not in content and (declaration := _ATTRIBUTE_LINE.match(content)):
            attributes.append(_parse_attribute(declaration, decoder))
        elif keyword and not keyword.startswith(b"@relation"):
            cause = "this is neither @attribute nor @data; correct or remove it"
            if keyword.startswith(b"@attribute"):
                cause = (
                    "the attribute's type cannot be read; "
                    "make it numeric, string, date or a list in braces"
                )
            raise InputError(f"{file.describe_offset(offset, files)}: {cause}")
        offset += len(line)
    raise InputError(f"{file.name} has no @data line, so it may be cut short; check the file")


def _parse_attribute(declaration: re.Match[bytes], decoder: NameDecoder) -> _Attribute:
    raw_name = declaration["name"]
    (name,) = decoder.decode_texts(_split(raw_name)[:1] if raw_name[0] in b"'\"" else [raw_name])
    if declaration["values"] is not None:
        raw = _split(declaration["values"])
        values = dict.fromkeys(filter(None, map(clean_name, decoder.decode_texts(raw))))
        # With only one value, as in {t}, omitting it means that it is missing.
        return _Attribute(name, Kind.TEXT, raw[0] if len(raw) > 1 else b"", tuple(values))
    if declaration["type"].lower() == b"string":
        return _Attribute(name, Kind.TEXT)
    if declaration["type"].lower() != b"date":
        return _Attribute(name, Kind.NUMBER, omitted=b"0")
    java_format = declaration["format"].translate(None, b"\"'\\").decode(errors="replace")
    if not java_format or java_format.startswith("yyyy-MM-dd"):
        return _Attribute(name, Kind.TIME)
    if "y" not in java_format:
        return _Attribute(name, Kind.CLOCK if java_format.startswith("HH:mm") else Kind.TEXT)
    fields = re.sub(
        r"([yMdHms])\1*", lambda run: _DATE_FIELDS.get(run[0]) or _DATE_FIELDS[run[1]], java_format
    )
    return _Attribute(name, Kind.TIME, date_format=fields)


def _split(text: bytes) -> list[bytes]:
    """Return the values of a list such as `tea, 'red jam'`, or `tea jam` if it has no commas."""
    table = NameTable(capacity=1 << (len(text) + BLOCK).bit_length())  # which cannot fill up
    table.add(Names.from_iterable([b""]))
    padded, state = pad(text + b"\n"), np.zeros(STATE_FIELDS, np.int64)
    cells = np.empty(len(text) + 1, np.int32)
    separator = b"," if b"," in re.sub(_QUOTED, b"", text) else b" "
    lexer = kernels.Lexer(padded, table.table, padded.copy(), state)
    kernels.parse_list(lexer, len(text), ord(separator), cells)
    return list(table.names().take(cells[: state[kernels.VALUES]]))


@dataclass(frozen=True, kw_only=True)
class ArffRows(TextSource, RowSource):
    """The lines below `@data`."""

    attributes: tuple[_Attribute, ...]

    def sample(self, files: FileSystem) -> list[list[str]]:
        count = max(_MIN_SAMPLE_LINES, min(MAX_SAMPLE_ROWS, _SAMPLE_CELLS // len(self.columns)))
        lines = islice(self.file.lines(files, self.header_bytes), count)
        parser = _ArffParser(self, Projection(()), files)
        parser.file_offset = self.header_bytes
        text = b"".join(lines) + b"\n"
        rows = []
        try:
            for names, cells, _ in parser.parse_cells(pad(text), len(text)):
                texts = np.array([name.decode() for name in names], object)
                rows += texts[cells].tolist()
        except RowError as error:
            position, message, _ = error.args
            raise InputError(f"{self.locate(position, files)}: {message}") from error
        return rows

    def read(
        self, span: Span, projection: Projection, task: Task, left_out: Counter[str]
    ) -> Iterator[Rows]:
        return _ArffParser(self, projection, task.files).read(self.file.path, span, task)


class _ArffParser(ChunkParser[Rows]):
    def __init__(self, source: ArffRows, projection: Projection, files: FileSystem) -> None:
        super().__init__()
        self._attributes = attributes = source.attributes
        self._layout = CellLayout(source.columns, projection)
        self._decoder = NameDecoder(source.file, files)
        self._omitted = Names.from_iterable([b"", *(one.omitted for one in attributes)])
        self._is_numeric = np.array([one.kind == Kind.NUMBER for one in attributes])
        self._is_nominal = np.array([one.values is not None for one in attributes])

    def parse(self, text: Bytes, size: int) -> Iterator[Rows]:
        for names, cells, positions in self.parse_cells(text, size):
            offsets = np.arange(0, cells.size + 1, cells.shape[1], dtype=np.int32)
            yield Rows(self._layout.to_batch(names, offsets, cells.ravel()), positions)

    def parse_cells(self, text: Bytes, size: int) -> Iterator[tuple[Names, Ints, Longs]]:
        """Yield clean names, a matrix of positions among those, and where its rows are."""
        width = len(self._attributes)
        max_rows = size // (2 * width) + 1  # so sparse rows take no more memory than dense ones
        buffer = np.empty_like(text)
        self.status = kernels.OUTPUT_FULL
        while self.status == kernels.OUTPUT_FULL:
            table = NameTable()
            omitted = table.add(self._omitted)[1:]
            starts, cells = np.empty(max_rows, np.int32), np.empty((max_rows, width), np.int32)
            self.state[ROWS] = 0
            while True:
                lexer = kernels.Lexer(text, table.table, buffer, self.state)
                self.status = kernels.parse_arff(lexer, size, omitted, starts, cells.ravel())
                if self.status != TABLE_FULL:
                    break
                table.grow()
            rows = int(self.state[ROWS])
            positions = starts[:rows].astype(np.int64) + self.file_offset
            names = to_names(self._decoder.decode(table.names()).to_arrow())
            self._check_values(names, cells[:rows], positions)
            yield self._respell_dates(names, cells[:rows]), cells[:rows], positions
        if message := _FAULT_MESSAGES.get(self.status):
            cause = message.format(values=self.state[kernels.VALUES], width=width)
            raise RowError(self.file_offset + int(self.state[FAULT]), cause)

    @cached_property
    def _declared(self) -> tuple[NameTable, Longs]:
        """The declared values, and a key for each pair of such a value and its attribute.

        Weka takes `{tea jam, egg}` for three values, so the words of a value are allowed too.
        """
        pairs = [
            (word.encode(), column)
            for column, attribute in enumerate(self._attributes)
            for value in attribute.values or ()
            for word in {value, *value.split()}
        ]
        table = NameTable()
        ids = table.add(Names.from_iterable(word for word, _ in pairs)).astype(np.int64)
        return table, ids * len(self._attributes) + np.array([at for _, at in pairs], np.int64)

    def _check_values(self, names: Names, cells: Ints, positions: Longs) -> None:
        """Refuse a cell that is not of its attribute's type. Each is checked once for a column."""
        width = len(self._attributes)
        pair_ids, values, columns = np.empty((3, cells.size), np.int32)
        seen = np.full(len(names), -1, np.int32)
        count = number_pairs(cells.ravel(), width, seen, pair_ids, values, columns)
        texts, columns = names.take(values[:count]), columns[:count]
        is_wrong = np.zeros(count, bool)
        numeric = np.flatnonzero(self._is_numeric[columns])
        if len(numeric):
            is_wrong[numeric] = np.isnan(parse_numbers(texts.take(numeric), "point"))
        nominal = np.flatnonzero(self._is_nominal[columns])
        table, declared = self._declared
        keys = table.add(texts.take(nominal)).astype(np.int64) * width + columns[nominal]
        is_wrong[nominal] = ~np.isin(keys, declared)
        is_wrong &= np.diff(texts.offsets) > 0
        wrong = [
            pair
            for pair in np.flatnonzero(is_wrong).tolist()
            if texts[pair] != "NaN" or not self._is_numeric[columns[pair]]
        ]
        if wrong:
            row, column = divmod(int(np.isin(pair_ids, wrong).argmax()), width)
            attribute = self._attributes[column]
            expected = "a declared value of"
            if attribute.kind == Kind.NUMBER:
                expected = "a number, for the numeric attribute"
            raise RowError(
                int(positions[row]),
                f"{names[cells[row, column]][:_CHARACTERS_IN_MESSAGE]!r} is not {expected} "
                f"{attribute.name}; correct it, or write ? without quotes for missing",
            )

    def _respell_dates(self, names: Names, cells: Ints) -> Names:
        """Point each cell that fits a declared format at its date in ISO 8601, as a new name."""
        for column, attribute in enumerate(self._attributes):
            if attribute.date_format:
                import pyarrow.compute as pc

                times = pc.strptime(names.to_arrow(), attribute.date_format, "s", True)
                dates = to_names(times)
                fits = np.diff(dates.offsets)[cells[:, column]] > 0
                cells[fits, column] += len(names)
                names = concatenate_names([names, dates])
        return names
