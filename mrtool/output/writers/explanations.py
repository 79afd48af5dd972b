"""A classifier's explanations, as Arrow columns, as text and as paragraphs for a person.

Each `encode` takes the rows' numbers from 1, their ids if they have any, and their explanations.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from mrtool.classifier.explain_job import ExplainedRows
from mrtool.classifier.importance import column_names
from mrtool.classifier.model import Model
from mrtool.classifier.text import ChanceFormat, class_text, times_text
from mrtool.engine.arrays import Array, from_numpy, pack
from mrtool.output.phrases import format_count
from mrtool.output.provenance import Provenance
from mrtool.output.writers.columns import string_array
from mrtool.output.writers.documents import plain_lines
from mrtool.output.writers.plain_rows import CONTRIBUTION_PREFIX
from mrtool.output.writers.predictions import RowColumns, RowParquetWriter, row_workbook
from mrtool.output.writers.text import LineWriter, encode_lines, spell_ids, unpack_texts
from mrtool.output.writers.text_formats import TEXT_FORMATS, OutputColumn, ValueKind, frame_texts
from mrtool.output.writers.workbook.streamed import WorkbookWriter

MAX_SHOWN_COLUMNS = 8


class ExplanationColumns(RowColumns[ExplainedRows]):
    """Turns explanations into the columns that users see."""

    def __init__(self, model: Model, has_ids: bool) -> None:
        self._classes = string_array(model.schema.classes)
        self._names = column_names(model.schema)
        fields = [
            ("label", pa.string()),
            ("class", pa.string()),
            ("probability", pa.float64()),
            ("base_rate", pa.float64()),
            ("contributions", pa.struct([(name, pa.float64()) for name in self._names])),
        ]
        super().__init__(fields, has_ids)

    def answer_columns(self, answers: ExplainedRows) -> list[Array]:
        explanations = answers.explanations
        contributions = [from_numpy(column) for column in explanations.contributions.T]
        return [
            self._classes.take(from_numpy(explanations.labels)),
            self._classes.take(from_numpy(explanations.classes)),
            from_numpy(explanations.probabilities),
            from_numpy(explanations.base_rates),
            pa.StructArray.from_arrays(contributions, names=self._names),
        ]


class ExplanationTextWriter(LineWriter):
    """Writes explanations in one of the `TEXT_FORMATS`."""

    def __init__(self, format_name: str, model: Model, has_ids: bool) -> None:
        names = tuple(column_names(model.schema))
        columns = [OutputColumn("row", ValueKind.NUMBER)]
        if has_ids:
            columns.append(OutputColumn("id", ValueKind.TEXT))
        columns += [
            OutputColumn("label", ValueKind.TEXT),
            OutputColumn("class", ValueKind.TEXT),
            OutputColumn("probability", ValueKind.NUMBER),
            OutputColumn("base_rate", ValueKind.NUMBER),
            OutputColumn("contributions", ValueKind.NUMBER_GROUP, names, CONTRIBUTION_PREFIX),
        ]
        super().__init__(TEXT_FORMATS[format_name], columns)
        self._classes = string_array(map(self.format.spell_text, model.schema.classes))

    def encode(self, rows: Array, ids: Array | None, explained: ExplainedRows) -> pa.RecordBatch:
        """Return the record that holds the lines of a batch."""
        explanations = explained.explanations
        fields = [rows.cast(pa.large_string())]
        if ids is not None:
            fields.append(spell_ids(ids, self.format.spell_text, self.format.id_quote))
        for classes in (explanations.labels, explanations.classes):
            fields.append(self._classes.take(from_numpy(classes)))
        numbers = [explanations.probabilities, explanations.base_rates]
        fields += map(self.spell_floats, [*numbers, *explanations.contributions.T])
        return encode_lines(self.literals, fields)


class ExplanationTableWriter:
    """Writes a paragraph for each row, with its own values and the largest contribution first:

    Row 1 [C001]: 83.0% chance of left = yes, 3.3 times the base rate; label yes
       25.0%  base rate
      +61.5   plan = monthly
       -3.5   months = 30
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._names = column_names(model.schema)
        self._format = ChanceFormat.of(model)
        self._width = len(f"  {self._format.points(-1)}")

    def encode(self, rows: Array, ids: Array | None, explained: ExplainedRows) -> pa.RecordBatch:
        """Return the record that holds the lines of a batch."""
        explanations = explained.explanations
        titles = [f"Row {number}" for number in rows.to_pylist()]
        if ids is not None:
            titles = [f"{title} [{one}]" for title, one in zip(titles, ids, strict=True)]
        used = np.flatnonzero(explanations.contributions.any(axis=0)).tolist()
        values = {column: explained.values.texts(self._names[column]) for column in used}
        lines = []
        for row, title in enumerate(titles):
            *summary, contributions = (field[row].tolist() for field in explanations)
            lines += ["", *self._opening(title, *summary)]
            cells = {column: texts[row] for column, texts in values.items()}
            lines += self._contribution_lines(contributions, cells)
        return pack(text=np.frombuffer(plain_lines(lines).encode(), np.uint8))

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the whole file, from the encoded batches in order."""
        header = "Each column adds percentage points to the base rate, or takes some away.\n"
        return frame_texts(unpack_texts(encoded), header)

    def _opening(
        self, title: str, label: int, explained_class: int, base_rate: float, probability: float
    ) -> list[str]:
        chance = self._format.chance
        heading = f"{title}: {chance(probability)} chance of "
        heading += class_text(self._model, explained_class)
        if base_rate:
            heading += f", {times_text(probability / base_rate)} the base rate"
        return [
            f"{heading}; label {self._model.schema.classes[label]}",
            f"{chance(base_rate):>{self._width + 1}}  base rate",
        ]

    def _contribution_lines(self, contributions: list[float], cells: dict[int, str]) -> list[str]:
        """Return a line for each of the largest contributions, and one for the sum of the rest."""
        columns = [column for column in cells if contributions[column]]
        columns.sort(key=lambda column: -abs(contributions[column]))
        largest = columns[:MAX_SHOWN_COLUMNS]
        shown = [column for column in largest if self._format.steps(contributions[column])]
        parts = []
        for column in shown:
            value = f"= {cells[column]}" if cells[column] else "is missing"
            parts.append((contributions[column], f"{self._names[column]} {value}"))
        if others := columns[len(shown) :]:
            total = sum(contributions[column] for column in others)
            parts.append((total, format_count(len(others), "other columns")))
        return [f"{self._format.points(size):>{self._width}}   {text}" for size, text in parts]


def explanation_writer(
    format_name: str, model: Model, has_ids: bool, provenance: Provenance, scratch: str | None
) -> (
    RowParquetWriter[ExplainedRows]
    | ExplanationTableWriter
    | ExplanationTextWriter
    | WorkbookWriter
):
    """Return the writer of a model's explanations, for rows with or without ids."""
    if format_name == "xlsx":
        return row_workbook("explanations", ExplanationColumns(model, has_ids), provenance, scratch)
    if format_name == "parquet":
        return RowParquetWriter(ExplanationColumns(model, has_ids))
    if format_name == "table":
        return ExplanationTableWriter(model)
    return ExplanationTextWriter(format_name, model, has_ids)
