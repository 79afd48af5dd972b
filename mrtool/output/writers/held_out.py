"""The held-out predictions of an evaluation, in each format that predictions have."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrtool.engine.arrays import Array, from_numpy
from mrtool.escape import visible
from mrtool.evaluation.held_out import HeldOut
from mrtool.output.provenance import Provenance
from mrtool.output.writers.columns import string_array
from mrtool.output.writers.parquet import ParquetWriter
from mrtool.output.writers.text import LineWriter, encode_lines, spell_ids, unpack_texts
from mrtool.output.writers.text_formats import TEXT_FORMATS, OutputColumn, ValueKind, frame_texts
from mrtool.output.writers.workbook.streamed import WorkbookWriter
from mrtool.sizes import MIB

_ROW_GROUP_BYTES = 16 * MIB
_NUMBER_WIDTH = 7
_ARROW_TYPES = {ValueKind.NUMBER: pa.int64(), ValueKind.TEXT: pa.string()}


class HeldOutLayout(NamedTuple):
    """What decides the columns of the output."""

    classes: tuple[str, ...]
    has_ids: bool
    has_repeats: bool

    @property
    def number_names(self) -> list[str]:
        return ["row", "repeat", "fold"] if self.has_repeats else ["row", "fold"]

    @property
    def columns(self) -> list[OutputColumn]:
        texts = ["id", "actual", "label"] if self.has_ids else ["actual", "label"]
        return [
            *(OutputColumn(name, ValueKind.NUMBER) for name in self.number_names),
            *(OutputColumn(name, ValueKind.TEXT) for name in texts),
            OutputColumn("probabilities", ValueKind.NUMBER_GROUP, self.classes, member_prefix="p_"),
        ]

    def numbers(self, held_out: HeldOut) -> list[Array]:
        """Return the columns that `number_names` names."""
        repeats = [np.full(len(held_out.rows), held_out.repeat)] if self.has_repeats else []
        return [from_numpy(column) for column in (held_out.rows, *repeats, held_out.folds)]


class _ArrowColumns:
    """Makes the columns of a Parquet file or a workbook."""

    def __init__(self, layout: HeldOutLayout) -> None:
        self._layout = layout
        self._names = string_array(layout.classes)
        group = pa.struct([(name, pa.float64()) for name in layout.classes])
        self.schema = pa.schema(
            [(column.name, _ARROW_TYPES.get(column.kind, group)) for column in layout.columns]
        )

    def __call__(self, encoded: pa.RecordBatch) -> pa.RecordBatch:
        """Return an encoded batch as it is, since `encode` has already made its columns."""
        return encoded

    def encode(self, held_out: HeldOut) -> pa.RecordBatch:
        probabilities = [from_numpy(column) for column in held_out.probabilities.T]
        columns = [
            *self._layout.numbers(held_out),
            *([] if held_out.ids is None else [held_out.ids]),
            *_class_names(held_out, self._names),
            pa.StructArray.from_arrays(probabilities, names=self._layout.classes),
        ]
        return pa.RecordBatch.from_arrays(columns, names=self.schema.names).cast(self.schema)


class _ParquetWriter(_ArrowColumns):
    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        return ParquetWriter(self, _ROW_GROUP_BYTES).chunks(encoded)


class _TextWriter(LineWriter):
    def __init__(self, format_name: str, layout: HeldOutLayout) -> None:
        super().__init__(TEXT_FORMATS[format_name], layout.columns)
        self._layout = layout
        self._names = string_array(map(self.format.spell_text, layout.classes))

    def encode(self, held_out: HeldOut) -> pa.RecordBatch:
        fields = [column.cast(pa.large_string()) for column in self._layout.numbers(held_out)]
        if held_out.ids is not None:
            fields.append(spell_ids(held_out.ids, self.format.spell_text, self.format.id_quote))
        fields += _class_names(held_out, self._names)
        fields += map(self.spell_floats, held_out.probabilities.T)
        return encode_lines(self.literals, fields)


class _TableWriter:
    """Writes for a person, with the probability of the label, and any id at the end."""

    def __init__(self, layout: HeldOutLayout) -> None:
        self._layout = layout
        names = [visible(name) for name in layout.classes]
        width = max(map(len, [*names, "actual"]))
        headings = [name.rjust(_NUMBER_WIDTH) for name in layout.number_names]
        headings += ["actual".ljust(width), "label".ljust(width), "chance"]
        self._header = "  ".join([*headings, "id"] if layout.has_ids else headings) + "\n"
        self._names = string_array(name.ljust(width) for name in names)
        self._percents = string_array(f"{percent:5}%" for percent in range(101))

    def encode(self, held_out: HeldOut) -> pa.RecordBatch:
        numbers = (column.cast(pa.large_string()) for column in self._layout.numbers(held_out))
        chances = held_out.probabilities[np.arange(len(held_out.labels)), held_out.labels]
        fields = [
            *(pc.utf8_lpad(column, _NUMBER_WIDTH) for column in numbers),
            *_class_names(held_out, self._names),
            self._percents.take(from_numpy(np.rint(100 * chances).astype(np.int32))),
            *([] if held_out.ids is None else [spell_ids(held_out.ids, visible)]),
        ]
        return encode_lines(["", *("  " for _ in fields[1:]), "\n"], fields)

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        return frame_texts(unpack_texts(encoded), self._header)


def held_out_writer(
    format_name: str, layout: HeldOutLayout, provenance: Provenance, scratch: str | None
) -> _ParquetWriter | _TableWriter | _TextWriter | WorkbookWriter:
    """Return a writer, whose `encode` runs in the workers and whose `chunks` joins the results."""
    if format_name == "xlsx":
        columns = _ArrowColumns(layout)
        return WorkbookWriter(
            noun="predictions",
            remedy="end --predictions in .csv or .parquet",
            encode=columns.encode,
            columns=columns,
            provenance=provenance,
            scratch=scratch,
        )
    if format_name == "parquet":
        return _ParquetWriter(layout)
    return _TableWriter(layout) if format_name == "table" else _TextWriter(format_name, layout)


def _class_names(held_out: HeldOut, names: Array) -> list[Array]:
    """Return the columns `actual` and `label`, given a name for each class."""
    return [names.take(from_numpy(labels)) for labels in (held_out.actual, held_out.labels)]
