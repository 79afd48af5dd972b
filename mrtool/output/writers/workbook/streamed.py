"""The workbooks of results, suggestions and predictions, which come from workers in batches.

Writing a cell is far slower than finding it. So the batches are first counted and kept in a
temporary file, and too many rows are refused before a cell is written.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import pyarrow as pa

from mrtool.mining.measures import DESCRIPTIONS, HOLDOUT_PREFIX
from mrtool.mining.results.job import identity_encoder
from mrtool.mining.results.schema import ResultSchema
from mrtool.mining.saved.workbook_layout import FINDING_COLUMN, RULES_BEHIND_SHEET
from mrtool.output.messages.mining import target_noun
from mrtool.output.provenance import Provenance
from mrtool.output.writers.display import DEFAULT_BASKETS
from mrtool.output.writers.parquet import ColumnConverter
from mrtool.output.writers.plain_rows import flat_fields, is_nested, number_formats, plain_rows
from mrtool.output.writers.results import ResultColumns
from mrtool.output.writers.workbook import book
from mrtool.output.writers.workbook.book import Cell, Facts, Sheet, temporary_folder
from mrtool.output.writers.workbook.limits import FEWER_RESULTS, check_rows

_ReadBatches: TypeAlias = Callable[[], Iterator[pa.RecordBatch]]
"""Each call reads all of the rows again, in the columns that users see."""
_SLICE_ROWS = 2048  # so many are Python objects at a time
_COLUMN_MEANINGS = {
    "antecedent": "The “if” of a rule. A name that has a comma is in quotes.",
    "consequent": "The “then” of a rule.",
    "items": "The items of a set. A name that has a comma is in quotes.",
    "expected": "The count that chance would give.",
    "surprise": "How hard it is for chance to explain the count. Higher is harder.",
    "group": f"All items of the family that the rule leads. “{RULES_BEHIND_SHEET}” has its rules.",
    "evidence": "The rule in words.",
    "rank": "1 is the basket's best suggestion.",
    "item": "What is suggested, by the rule beside it.",
    "row": "The row's number in the input.",
    "fold": "The fold that held the row out of training.",
    "actual": "The row's true class.",
    "label": "What is predicted. Any columns that start with p_ have each class's probability.",
    "reason": "The main cause of the row's distance from the base rate.",
    "class": "The class whose probability is explained.",
    "base_rate": "The class's share of the training rows.",
    "probability": "The base rate, plus the contributions in the columns that start with from_.",
} | DESCRIPTIONS


@dataclass(frozen=True, kw_only=True)
class WorkbookWriter:
    """Writes rows on a sheet, and on a second one any rules that are nested in them."""

    noun: str
    """What the rows are called, in the plural."""
    remedy: str
    """How to get fewer of them."""
    encode: Callable[..., pa.RecordBatch] = identity_encoder
    columns: ColumnConverter
    provenance: Provenance
    scratch: str | None
    baskets: int = DEFAULT_BASKETS

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the whole file, from the encoded batches in order."""
        with temporary_folder(self.scratch) as folder:
            path = os.path.join(folder, "rows.arrows")
            self._keep(encoded, path)
            sheets = self._sheets(partial(self._read, path))
            facts = [*self.provenance.command_and_facts(), *_explain_columns(sheets[0].names)]
            yield from book.workbook_chunks(sheets, facts, folder)

    def _keep(self, encoded: Iterable[pa.RecordBatch], path: str) -> None:
        rows = 0
        with open(path, "wb") as file:
            for batch in encoded:
                rows += batch.num_rows
                check_rows(rows, self.noun, self.remedy)
                with pa.ipc.new_stream(file, batch.schema) as stream:
                    stream.write_batch(batch)

    def _read(self, path: str) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(path) as file:
            while file.tell() < file.size():
                for batch in pa.ipc.open_stream(file):
                    for start in range(0, batch.num_rows, _SLICE_ROWS):
                        yield self.columns(batch.slice(start, _SLICE_ROWS))

    def _sheets(self, batches: _ReadBatches) -> list[Sheet]:
        schema = self.columns.schema
        title = self.noun.capitalize()
        rows = (row for batch in batches() for row in plain_rows(batch))
        nested = next((field for field in schema if is_nested(field.type)), None)
        if nested is None:
            return [self._sheet(title, schema, rows)]
        number = pa.field(FINDING_COLUMN, pa.int64())
        numbered = ((position, *row) for position, row in enumerate(rows, 1))
        rule_schema = pa.schema([number, *nested.type.value_type])
        return [
            self._sheet(title, schema.insert(0, number), numbered),
            self._sheet(RULES_BEHIND_SHEET, rule_schema, _rules_behind(batches(), nested.name)),
        ]

    def _sheet(self, title: str, schema: pa.Schema, rows: Iterable[Sequence[Cell]]) -> Sheet:
        names = [field.name for field in flat_fields(schema)]
        return Sheet(title, names, rows, number_formats(schema, self.baskets))


def result_workbook(
    schema: ResultSchema, target: str, provenance: Provenance, scratch: str | None
) -> WorkbookWriter:
    """Return the writer of what was mined for a target."""
    return WorkbookWriter(
        noun=target_noun(target),
        remedy=FEWER_RESULTS,
        columns=ResultColumns(schema),
        provenance=provenance,
        scratch=scratch,
        baskets=schema.totals.baskets,
    )


def _rules_behind(batches: Iterable[pa.RecordBatch], column: str) -> Iterator[Sequence[Cell]]:
    """Yield each nested rule, after the number of the row that it is in."""
    lists = (rules for batch in batches for rules in batch[column])
    for number, rules in enumerate(lists, 1):
        for row in plain_rows(pa.RecordBatch.from_struct_array(rules.values)):
            yield number, *row


def _explain_columns(names: Sequence[str]) -> Facts:
    meanings = []
    for name in names:
        measure = name.removeprefix(HOLDOUT_PREFIX)
        if name in _COLUMN_MEANINGS:
            meanings.append((name, _COLUMN_MEANINGS[name]))
        elif measure in DESCRIPTIONS:
            meanings.append((name, f"The {measure} in the baskets that were held out."))
    return [("", ""), ("Columns", ""), *meanings]
