"""A classifier's predictions, as Arrow columns, as text and as a table for a person.

Each `encode` takes the rows' numbers from 1, their ids if they have any, and what was predicted.
Many rows share an outcome, which is a label with its probabilities and its deciding rules, so the
text of an outcome is made only once in a batch.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrtool.classifier.model import Model
from mrtool.classifier.predict import BlockPredictions
from mrtool.classifier.text import if_then_text
from mrtool.engine.arrays import Array, batch_of, from_lists, from_numpy, offsets_of
from mrtool.escape import visible
from mrtool.output.provenance import Provenance
from mrtool.output.writers.columns import string_array
from mrtool.output.writers.parquet import ParquetWriter
from mrtool.output.writers.text import (
    LineWriter,
    encode_lines,
    encode_lines_with_endings,
    join_lists,
    join_rows,
    spell_ids,
    take_texts,
    unpack_texts,
)
from mrtool.output.writers.text_formats import TEXT_FORMATS, OutputColumn, ValueKind, frame_texts
from mrtool.output.writers.workbook.streamed import WorkbookWriter
from mrtool.sizes import MIB

_ROW_GROUP_BYTES = 16 * MIB
_ROW_NUMBER_WIDTH = 7


class PredictionColumns:
    """Turns predictions into the columns that users see."""

    def __init__(self, model: Model, has_ids: bool) -> None:
        self._classes = model.schema.classes
        self._labels = string_array(self._classes)
        self._reasons = string_array(_sentences(model))
        fields = [("row", pa.int64())]
        if has_ids:
            fields.append(("id", pa.string()))
        fields += [
            ("label", pa.string()),
            ("probabilities", pa.struct([(name, pa.float64()) for name in self._classes])),
            ("rules", pa.list_(pa.int64())),
            ("reason", pa.string()),
        ]
        self.schema = pa.schema(fields)

    def __call__(self, encoded: pa.RecordBatch) -> pa.RecordBatch:
        """Return an encoded batch as it is, since `encode` has already made its columns."""
        return encoded

    def encode(
        self, rows: Array, ids: Array | None, predictions: BlockPredictions
    ) -> pa.RecordBatch:
        """Return a batch with a row for each row that was predicted."""
        probabilities = [from_numpy(column) for column in predictions.probabilities.T]
        rule_numbers = from_numpy(np.arange(1, len(self._reasons) + 1))
        outcomes = batch_of(
            label=self._labels.take(from_numpy(predictions.labels)),
            probabilities=pa.StructArray.from_arrays(probabilities, names=self._classes),
            rules=_deciding_rules(predictions, rule_numbers),
            reason=self._reasons.take(from_numpy(predictions.rules[:, 0])),
        )
        columns = [rows] if ids is None else [rows, ids]
        columns += outcomes.take(from_numpy(predictions.outcomes)).columns
        return pa.RecordBatch.from_arrays(columns, names=self.schema.names).cast(self.schema)


class PredictionParquetWriter:
    """Writes predictions as Parquet. The workers make the columns."""

    def __init__(self, model: Model, has_ids: bool) -> None:
        self._columns = PredictionColumns(model, has_ids)

    def encode(
        self, rows: Array, ids: Array | None, predictions: BlockPredictions
    ) -> pa.RecordBatch:
        """Return a batch with a row for each row that was predicted."""
        return self._columns.encode(rows, ids, predictions)

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the whole file, from the encoded batches in order."""
        return ParquetWriter(self._columns, _ROW_GROUP_BYTES).chunks(encoded)


class PredictionTextWriter(LineWriter):
    """Writes predictions in one of the `TEXT_FORMATS`."""

    def __init__(self, format_name: str, model: Model, has_ids: bool) -> None:
        classes = tuple(model.schema.classes)
        columns = [OutputColumn("row", ValueKind.NUMBER)]
        if has_ids:
            columns.append(OutputColumn("id", ValueKind.TEXT))
        columns += [
            OutputColumn("label", ValueKind.TEXT),
            OutputColumn("probabilities", ValueKind.NUMBER_GROUP, classes, member_prefix="p_"),
            OutputColumn("rules", ValueKind.NUMBER_LIST),
            OutputColumn("reason", ValueKind.TEXT),
        ]
        super().__init__(TEXT_FORMATS[format_name], columns)
        self._labels = string_array(map(self.format.spell_text, classes))
        self._reasons = string_array(map(self.format.spell_text, _sentences(model)))
        self._rule_numbers = _rule_number_texts(model)

    def encode(
        self, rows: Array, ids: Array | None, predictions: BlockPredictions
    ) -> pa.RecordBatch:
        """Return the record that holds the lines of a batch."""
        fields = [rows.cast(pa.large_string())]
        if ids is not None:
            fields.append(spell_ids(ids, self.format.spell_text, self.format.id_quote))
        rules = _deciding_rules(predictions, self._rule_numbers)
        outcomes = [
            self._labels.take(from_numpy(predictions.labels)),
            *(from_numpy(column).cast(pa.large_string()) for column in predictions.probabilities.T),
            join_lists(rules, self.format.number_separator),
            self._reasons.take(from_numpy(predictions.rules[:, 0])),
        ]
        return encode_lines_with_endings(self.literals, fields, outcomes, predictions.outcomes)


class PredictionTableWriter:
    """Writes predictions for a person, with the first deciding rule, and any id at the end:

    row  label  chance  reason
      1  yes       83%  2. IF plan = monthly THEN left = yes  [C001]
    """

    def __init__(self, model: Model) -> None:
        labels = [visible(name) for name in model.schema.classes]
        width = max(map(len, [*labels, "label"]))
        self._header = f"{'row':>{_ROW_NUMBER_WIDTH}}  {'label':{width}}  chance  reason\n"
        self._labels = string_array(label.ljust(width) for label in labels)
        self._percents = string_array(f"{percent:5}%" for percent in range(101))
        self._reasons = string_array(map(visible, _sentences(model)))
        self._rule_numbers = _rule_number_texts(model)

    def encode(
        self, rows: Array, ids: Array | None, predictions: BlockPredictions
    ) -> pa.RecordBatch:
        """Return the record that holds the lines of a batch."""
        numbers = pc.utf8_lpad(rows.cast(pa.large_string()), _ROW_NUMBER_WIDTH)
        outcomes = take_texts(self._outcome_texts(predictions), predictions.outcomes)
        if ids is None:
            return encode_lines(["", "  ", "\n"], [numbers, outcomes])
        return encode_lines(["", "  ", "  [", "]\n"], [numbers, outcomes, spell_ids(ids, visible)])

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the whole file, from the encoded batches in order."""
        return frame_texts(unpack_texts(encoded), self._header)

    def _outcome_texts(self, predictions: BlockPredictions) -> Array:
        labels = predictions.labels
        chances = predictions.probabilities[np.arange(len(labels)), labels]
        first_rules = from_numpy(predictions.rules[:, 0])
        fields = [
            self._labels.take(from_numpy(labels)),
            self._percents.take(from_numpy(np.rint(100 * chances).astype(np.int32))),
            self._rule_numbers.take(first_rules),
            self._reasons.take(first_rules),
        ]
        return join_rows(["", "  ", "  ", ". ", ""], fields)


def prediction_writer(
    format_name: str,
    model: Model,
    has_ids: bool,
    provenance: Provenance | None = None,
    scratch: str | None = None,
) -> PredictionParquetWriter | PredictionTableWriter | PredictionTextWriter | WorkbookWriter:
    """Return the writer of a model's predictions, for rows with or without ids.

    Only a workbook needs the `provenance` and the `scratch`.
    """
    if format_name == "xlsx":
        assert provenance is not None
        columns = PredictionColumns(model, has_ids)
        return WorkbookWriter(
            noun="predictions",
            remedy="choose some with --rows",
            encode=columns.encode,
            columns=columns,
            provenance=provenance,
            scratch=scratch,
        )
    if format_name == "parquet":
        return PredictionParquetWriter(model, has_ids)
    if format_name == "table":
        return PredictionTableWriter(model)
    return PredictionTextWriter(format_name, model, has_ids)


def _sentences(model: Model) -> list[str]:
    return [if_then_text(model, rule) for rule in model.rules]


def _rule_number_texts(model: Model) -> Array:
    return string_array(str(number) for number in range(1, len(model.rules) + 1))


def _deciding_rules(predictions: BlockPredictions, rule_numbers: Array) -> Array:
    """Return a list for each outcome, of the `rule_numbers` at the positions of its rules."""
    is_rule = predictions.rules >= 0
    offsets = offsets_of(is_rule.sum(1)).astype(np.int32)
    return from_lists(offsets, rule_numbers.take(from_numpy(predictions.rules[is_rule])))
