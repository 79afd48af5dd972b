"""A classifier's predictions, as Arrow columns, as text and as a table for a person.

Each `encode` takes the rows' numbers from 1, their ids if they have any, and what was predicted.
Many rows share an outcome, which is a label with its probabilities and its deciding rules, so the
text of an outcome is made only once in a batch.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, Generic

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrtool.classifier.model import Model
from mrtool.classifier.predict import BlockPredictions
from mrtool.classifier.predict_job import Answers
from mrtool.classifier.reasons import reason_texts
from mrtool.classifier.shares import explained_classes
from mrtool.classifier.text import ChanceFormat, class_text
from mrtool.engine.arrays import Array, batch_of, from_lists, from_numpy, offsets_of
from mrtool.escape import visible
from mrtool.jit import Floats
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


class RowColumns(ABC, Generic[Answers]):
    """Turns answers for rows into the columns that users see, after each row's number and id."""

    def __init__(self, answer_fields: list[tuple[str, Any]], has_ids: bool) -> None:
        id_fields = [("id", pa.string())] if has_ids else []
        self.schema = pa.schema([("row", pa.int64()), *id_fields, *answer_fields])

    def __call__(self, encoded: pa.RecordBatch) -> pa.RecordBatch:
        """Return an encoded batch as it is, since `encode` has already made its columns."""
        return encoded

    @abstractmethod
    def answer_columns(self, answers: Answers) -> list[Array]:
        """Return a column for each of the `answer_fields`."""

    def encode(self, rows: Array, ids: Array | None, answers: Answers) -> pa.RecordBatch:
        """Return a batch with a row for each row that was answered."""
        columns = [rows] if ids is None else [rows, ids]
        columns += self.answer_columns(answers)
        return pa.RecordBatch.from_arrays(columns, names=self.schema.names).cast(self.schema)


class PredictionColumns(RowColumns[BlockPredictions]):
    """Turns predictions into the columns that users see."""

    def __init__(self, model: Model, has_ids: bool) -> None:
        self._classes = model.schema.classes
        self._labels = string_array(self._classes)
        self._reasons = string_array(reason_texts(model))
        self._rule_count = len(model.rules)
        fields = [
            ("label", pa.string()),
            ("probabilities", pa.struct([(name, pa.float64()) for name in self._classes])),
            ("rules", pa.list_(pa.int64())),
            ("reason", pa.string()),
        ]
        super().__init__(fields, has_ids)

    def answer_columns(self, answers: BlockPredictions) -> list[Array]:
        probabilities = [from_numpy(column) for column in answers.probabilities.T]
        outcomes = batch_of(
            label=self._labels.take(from_numpy(answers.labels)),
            probabilities=pa.StructArray.from_arrays(probabilities, names=self._classes),
            rules=_deciding_rules(answers, from_numpy(np.arange(1, self._rule_count + 1))),
            reason=self._reasons.take(from_numpy(answers.causes)),
        )
        return list(outcomes.take(from_numpy(answers.outcomes)).columns)


class RowParquetWriter(Generic[Answers]):
    """Writes answers for rows as Parquet. The workers make the columns."""

    def __init__(self, columns: RowColumns[Answers]) -> None:
        self._columns = columns

    def encode(self, rows: Array, ids: Array | None, answers: Answers) -> pa.RecordBatch:
        """Return a batch with a row for each row that was answered."""
        return self._columns.encode(rows, ids, answers)

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the whole file, from the encoded batches in order."""
        return ParquetWriter(self._columns, _ROW_GROUP_BYTES).chunks(encoded)


def row_workbook(
    noun: str, columns: RowColumns[Any], provenance: Provenance, scratch: str | None
) -> WorkbookWriter:
    """Return the writer of a workbook of answers for rows, which are called `noun`."""
    return WorkbookWriter(
        noun=noun,
        remedy="choose some with --rows",
        encode=columns.encode,
        columns=columns,
        provenance=provenance,
        scratch=scratch,
    )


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
        self._reasons = string_array(map(self.format.spell_text, reason_texts(model)))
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
            self._reasons.take(from_numpy(predictions.causes)),
        ]
        return encode_lines_with_endings(self.literals, fields, outcomes, predictions.outcomes)


class PredictionTableWriter:
    """Writes predictions for a person, with the number of the reason's rule, and any id at the end:

    row  label  chance of left = yes  reason
      1  yes                   83.0%  2. IF plan = monthly THEN left = yes  [C001]

    The chance is that of the positive class, or if there is none that of the label.
    """

    def __init__(self, model: Model) -> None:
        labels = [visible(name) for name in model.schema.classes]
        width = max(map(len, [*labels, "label"]))
        self._positive = model.positive_class
        self._format = ChanceFormat.of(model)
        chance = "chance"
        if self._positive is not None:
            chance += f" of {class_text(model, self._positive)}"
        self._chance_width = max(len(chance), len(self._format.chance(1)))
        self._header = (
            f"{'row':>{_ROW_NUMBER_WIDTH}}  {'label':{width}}  "
            f"{chance:>{self._chance_width}}  reason\n"
        )
        self._labels = string_array(label.ljust(width) for label in labels)
        self._reasons = string_array(
            f"{cause % len(model.rules) + 1}. {visible(reason)}"
            for cause, reason in enumerate(reason_texts(model))
        )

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
        classes = explained_classes(self._positive, labels)
        fields = [
            self._labels.take(from_numpy(labels)),
            self._chance_texts(predictions.probabilities[np.arange(len(labels)), classes]),
            self._reasons.take(from_numpy(predictions.causes)),
        ]
        return join_rows(["", "  ", "  ", ""], fields)

    def _chance_texts(self, chances: Floats) -> Array:
        """Return a text for each chance. Those that round alike are spelt only once."""
        # Exactly 0 and 1 are spelt apart from the chances that only round to them.
        keys = np.rint(chances * self._format.scale) + (chances == 1) - (chances == 0)
        _, firsts, positions = np.unique(keys, return_index=True, return_inverse=True)
        texts = map(self._format.chance, chances[firsts].tolist())
        return take_texts(string_array(one.rjust(self._chance_width) for one in texts), positions)


def prediction_writer(
    format_name: str,
    model: Model,
    has_ids: bool,
    provenance: Provenance | None = None,
    scratch: str | None = None,
) -> (
    RowParquetWriter[BlockPredictions]
    | PredictionTableWriter
    | PredictionTextWriter
    | WorkbookWriter
):
    """Return the writer of a model's predictions, for rows with or without ids.

    Only a workbook needs the `provenance` and the `scratch`.
    """
    if format_name == "xlsx":
        assert provenance is not None
        return row_workbook("predictions", PredictionColumns(model, has_ids), provenance, scratch)
    if format_name == "parquet":
        return RowParquetWriter(PredictionColumns(model, has_ids))
    if format_name == "table":
        return PredictionTableWriter(model)
    return PredictionTextWriter(format_name, model, has_ids)


def _rule_number_texts(model: Model) -> Array:
    return string_array(str(number) for number in range(1, len(model.rules) + 1))


def _deciding_rules(predictions: BlockPredictions, rule_numbers: Array) -> Array:
    """Return a list for each outcome, of the `rule_numbers` at the positions of its rules."""
    is_rule = predictions.rules >= 0
    offsets = offsets_of(is_rule.sum(1)).astype(np.int32)
    return from_lists(offsets, rule_numbers.take(from_numpy(predictions.rules[is_rule])))
