"""The map-only job that explains every row of a table."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import pyarrow as pa

from mrtool.classifier.contributions import Contributions, Explainer
from mrtool.classifier.data.examples import Examples, TableConverter
from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.events import RowsExplained
from mrtool.classifier.model import Model
from mrtool.classifier.predict import Predictor
from mrtool.classifier.predict_job import RowJob, find_origins
from mrtool.dataset.parts import with_weights
from mrtool.dataset.plan import words_column
from mrtool.dataset.table import Cells
from mrtool.dataset.values import cell_text, value_text
from mrtool.engine import Task
from mrtool.engine.arrays import Array
from mrtool.engine.runners.base import FinalJobRunner
from mrtool.engine.workspace import Answer

_MEMORY_DIVISOR = 64
"""A cell's contribution and its text take far more memory than the code that sizes a piece."""


@dataclass
class RowValues:
    """The cells of a batch as the input has them, which are decoded only if they are asked for."""

    schema: FeatureSchema
    converter: TableConverter
    batch: pa.RecordBatch

    def texts(self, column: str) -> list[str]:
        """Return the cells of a column that some rule uses. A missing one is empty."""
        if column not in self._numeric:
            return self._nominal_texts(column)
        position = self._numeric[column]
        kind = self.schema.kind_of(self.schema.numeric[position])
        numbers = self._block.numbers[position].tolist()
        words = [""] * len(numbers)
        if words_column(column) in self.schema.words_columns:
            words = self._nominal_texts(words_column(column))
        return [
            word if math.isnan(number) else value_text(number, kind)
            for number, word in zip(numbers, words, strict=True)
        ]

    def _nominal_texts(self, name: str) -> list[str]:
        """Return values as the model spells them, and those that it lacks as the input does."""
        known = ("", *(self.schema.nominal[self._nominal[name]].values or ()))
        return [
            known[code] if code < len(known) else self._own_text(name, row)
            for row, code in enumerate(self._block.codes[self._nominal[name]].tolist())
        ]

    def _own_text(self, name: str, row: int) -> str:
        converter = self.converter.nominal[self._nominal[name]]
        assert converter is not None
        if converter.is_numeric:
            return cell_text(float(self._cells.numbers[row, converter.position]))
        values = self.converter.attributes.nominal[converter.position].values
        assert values is not None
        return values[int(self._cells.codes[row, converter.position])]

    @cached_property
    def _block(self) -> Block:
        return self.converter.to_block(self.batch)

    @cached_property
    def _cells(self) -> Cells:
        return self.converter.attributes.cells(self.batch)

    @cached_property
    def _numeric(self) -> dict[str, int]:
        return {feature.name: at for at, feature in enumerate(self.schema.numeric)}

    @cached_property
    def _nominal(self) -> dict[str, int]:
        return {feature.name: at for at, feature in enumerate(self.schema.nominal)}


class ExplainedRows(NamedTuple):
    explanations: Contributions
    values: RowValues


ExplanationEncoder: TypeAlias = Callable[[Array, Array | None, ExplainedRows], pa.RecordBatch]


def explain_table(
    model: Model, examples: Examples, encode: ExplanationEncoder, flow: FinalJobRunner[Answer]
) -> Generator[Answer]:
    """Stream explanations in the order of the rows, as `predict_table` does predictions."""
    job = _ExplainJob(
        converter=examples.converter,
        origins=find_origins(examples.table),
        encode=encode,
        schema=model.schema,
        predictor=Predictor(model, explains=False),
        explainer=Explainer(model),
    )
    parts = with_weights(examples.table.parts)
    yield from flow(job, parts)
    examples.runner.emit(RowsExplained(sum(part.data.records for part in parts)))


@dataclass
class _ExplainJob(RowJob[ExplainedRows]):
    schema: FeatureSchema
    predictor: Predictor
    explainer: Explainer
    name = "explain"

    def answer(self, batch: pa.RecordBatch, task: Task) -> Iterator[tuple[int, ExplainedRows]]:
        encoded = self.schema.encode(self.converter.to_block(batch))
        start = 0
        for piece, vertical in self.predictor.pieces(encoded, task.memory_bytes // _MEMORY_DIVISOR):
            predictions = self.predictor.predict_piece(piece, vertical)
            values = RowValues(self.schema, self.converter, batch.slice(start, piece.size))
            yield piece.size, ExplainedRows(self.explainer.explain(vertical, predictions), values)
            start += piece.size
