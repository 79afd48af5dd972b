"""Predictions in each format. Workers make the text of their own, once for each outcome."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrtool.classifier.model import Model
from mrtool.classifier.predict import Predictions
from mrtool.classifier.predict_job import Encode
from mrtool.classifier.text import sentence
from mrtool.engine.arrays import (
    Array,
    batch_of,
    from_lists,
    from_numpy,
    offsets_of,
)
from mrtool.escape import visible
from mrtool.output.delivery import _JoinBatches as Chunks
from mrtool.output.writers.cells import MARKS, cell, delimited
from mrtool.output.writers.columns import joined, packed_lines, spelt_ids, texts_of
from mrtool.output.writers.parquet import ParquetWriter
from mrtool.output.writers.text import framed, json_name
from mrtool.sizes import MIB

_TEXT = pa.large_string()


def prediction_writer(format_name: str, model: Model, has_ids: bool) -> tuple[Encode, Chunks]:
    if format_name == "parquet":
        columns = PredictionColumns(model, has_ids)
        return columns.encode, ParquetWriter(columns, 16 * MIB).chunks
    writer = _TextWriter(format_name, model, has_ids)
    return writer.encode, writer.chunks


def _numbers_of_rules(found: Predictions, values: Array) -> Array:
    """For each outcome, a list of the values at the positions of its rules."""
    is_rule = found.rules >= 0
    offsets = offsets_of(is_rule.sum(1)).astype(np.int32)
    return from_lists(offsets, values.take(from_numpy(found.rules[is_rule])))


class PredictionColumns:
    """The Arrow columns that users see."""

    def __init__(self, model: Model, has_ids: bool) -> None:
        self._classes = model.heading.classes
        self._labels = texts_of(self._classes)
        self._reasons = texts_of(sentence(model, rule) for rule in model.rules)
        self.schema = pa.schema(
            [("row", pa.int64())]
            + [("id", pa.string())] * has_ids
            + [
                ("label", pa.string()),
                ("probabilities", pa.struct([(name, pa.float64()) for name in self._classes])),
                ("rules", pa.list_(pa.int64())),
                ("reason", pa.string()),
            ]
        )

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return batch

    def encode(self, rows: Array, ids: Array | None, found: Predictions) -> pa.RecordBatch:
        chances = list(map(from_numpy, found.probabilities.T))
        outcomes = batch_of(
            label=self._labels.take(from_numpy(found.labels)),
            probabilities=pa.StructArray.from_arrays(chances, names=self._classes),
            rules=_numbers_of_rules(found, from_numpy(np.arange(1, len(self._reasons) + 1))),
            reason=self._reasons.take(from_numpy(found.rules[:, 0])),
        ).take(from_numpy(found.outcomes))
        columns = [rows, *([] if ids is None else [ids]), *outcomes.columns]
        return pa.RecordBatch.from_arrays(columns, names=self.schema.names).cast(self.schema)


class _TextWriter:
    """A line is a start, with the row's number and id, and then its outcome's text."""

    def __init__(self, format_name: str, model: Model, has_ids: bool) -> None:
        self._format, classes = format_name, model.heading.classes
        sentences = [sentence(model, rule) for rule in model.rules]
        self._numbers = texts_of(str(number) for number in range(1, len(sentences) + 1))
        self._spell: Callable[[str], str]
        if format_name == "table":
            self._spell, width = visible, max(len(visible(name)) for name in (*classes, "label"))
            self._labels = texts_of(visible(name).ljust(width) for name in classes)
            self._header = f"{'row':>7}  {'label':{width}}  chance  reason\n"
            self._start, self._rest = ["", "  "], ["", "  ", "  ", ". ", ""]
        elif format_name in MARKS:
            self._spell, mark = (lambda text: cell(text, format_name)), MARKS[format_name]
            chances = [f"p_{name}" for name in classes]
            names = ["row", *["id"] * has_ids, "label", *chances, "rules", "reason"]
            self._header = delimited([names], format_name)
            self._start = ["", *[mark] * (1 + has_ids)]
            self._rest = ["", *[mark] * (len(classes) + 2), "\n"]
        else:
            self._spell, self._header = json_name, ""
            before, after = ("", "}\n") if format_name == "jsonl" else (",\n", "}")
            first, *others = (f"{json_name(name)}:" for name in classes)
            self._start = [before + '{"row":', *[',"id":'] * has_ids, ","]
            self._rest = ['"label":', ',"probabilities":{' + first, *(f",{x}" for x in others)]
            self._rest += ['},"rules":[', '],"reason":', after]
        if format_name != "table":
            self._labels = texts_of(map(self._spell, classes))
        self._reasons = texts_of(map(self._spell, sentences))

    def encode(self, rows: Array, ids: Array | None, found: Predictions) -> pa.RecordBatch:
        rest = joined(self._rest, self._outcomes(found))
        if len(rest) < len(rows) or (found.outcomes != np.arange(len(rows))).any():
            rest = rest.take(from_numpy(found.outcomes))
        quote = '"' if self._spell is json_name else ""
        numbers, named = (
            rows.cast(_TEXT),
            [] if ids is None else [spelt_ids(ids, self._spell, quote)],
        )
        if self._format == "table":
            ends = ["  [", "]\n"] if named else ["\n"]
            return packed_lines([*self._start, *ends], [pc.utf8_lpad(numbers, 7), rest, *named])
        return packed_lines([*self._start, ""], [numbers, *named, rest])

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        return framed(encoded, self._header.encode(), is_array=self._format == "json")

    def _outcomes(self, found: Predictions) -> list[Array]:
        label, first = self._labels.take(from_numpy(found.labels)), from_numpy(found.rules[:, 0])
        if self._format == "table":
            own = found.probabilities[np.arange(len(found.labels)), found.labels]
            percents = texts_of(f"{number:5}%" for number in range(101))
            chance = percents.take(from_numpy(np.rint(100 * own).astype(np.int32)))
            return [label, chance, self._numbers.take(first), self._reasons.take(first)]
        (separator,) = texts_of([" " if self._format in MARKS else ","])
        return [
            label,
            *(from_numpy(column).cast(_TEXT) for column in found.probabilities.T),
            pc.binary_join(_numbers_of_rules(found, self._numbers), separator),
            self._reasons.take(first),
        ]
