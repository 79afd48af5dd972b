"""Findings as text: in words for a person, or in one of the formats for programs.

There are about a thousand at most, so they are spelt a row at a time.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import orjson
import pyarrow as pa

from mrtool.engine.arrays import pack
from mrtool.escape import visible
from mrtool.mining.measures import DEFAULT_MEASURES, HOLDOUT_PREFIX, STORED_MEASURES
from mrtool.mining.results.schema import ResultSchema
from mrtool.output.writers.display import format_item, format_measure
from mrtool.output.writers.results import RULES_BEHIND, ResultColumns
from mrtool.output.writers.text import LineWriter, unpack_texts
from mrtool.output.writers.text_formats import (
    TEXT_FORMATS,
    JsonText,
    OutputColumn,
    ValueKind,
    frame_texts,
    value_kind,
)

_SAID_IN_WORDS = (*DEFAULT_MEASURES["rules"], *STORED_MEASURES, f"{HOLDOUT_PREFIX}support")


class FindingWords(NamedTuple):
    """What a person reads of one finding. All of it is safe to print."""

    evidence: str
    items: list[str]
    """The items of the leading rule, as they stand in the evidence."""
    family: list[str]
    """The other items of the family."""

    def family_sentence(self, max_characters: int | None = None) -> str:
        """Return a sentence that names the family's first items, or "" if there are none."""
        if not self.family:
            return ""
        named = list(self.family)
        while max_characters and len(named) > 1 and len(", ".join(named)) > max_characters:
            named.pop()
        more = f", and {len(self.family) - len(named)} more" if named != self.family else ""
        return f"These also go with {', '.join(named)}{more}."


def findings_in_words(schema: ResultSchema, results: pa.RecordBatch) -> Iterator[FindingWords]:
    """Yield the words of each finding, with any measure that an option has asked for."""
    extras = [name for name in schema.measures if name not in _SAID_IN_WORDS]
    for row in ResultColumns(schema)(results).drop_columns(RULES_BEHIND).to_pylist():
        items = row["antecedent"] + row["consequent"]
        values = ((name, np.nan if row[name] is None else row[name]) for name in extras)
        figures = ", ".join(
            f"{name.replace('_', ' ')} {format_measure(name, value, schema.totals.baskets)}"
            for name, value in values
        )
        evidence = f"{row['evidence']} ({figures})." if figures else f"{row['evidence']}."
        family = [format_item(item) for item in row["group"] if item not in items]
        yield FindingWords(visible(evidence), [visible(item) for item in items], family)


class FindingsTableWriter:
    """Writes a line of words for each finding."""

    def __init__(self, schema: ResultSchema) -> None:
        self._schema = schema

    def encode(self, results: pa.RecordBatch) -> pa.RecordBatch:
        """Return the record that holds the lines of a batch."""
        findings = findings_in_words(self._schema, results)
        lines = (f"{one.evidence} {one.family_sentence()}".rstrip() + "\n" for one in findings)
        return _as_record("".join(lines))

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the whole file, from the encoded batches in order."""
        return frame_texts(unpack_texts(encoded))


class FindingsTextWriter(LineWriter):
    """Writes findings in one of the `TEXT_FORMATS`. Only JSON can nest the rules behind them."""

    def __init__(self, format_name: str, schema: ResultSchema) -> None:
        text_format = TEXT_FORMATS[format_name]
        self._to_columns = ResultColumns(schema)
        columns = [
            OutputColumn(field.name, value_kind(field.type))
            for field in self._to_columns.schema
            if field.name != RULES_BEHIND or isinstance(text_format, JsonText)
        ]
        super().__init__(text_format, columns)

    def encode(self, results: pa.RecordBatch) -> pa.RecordBatch:
        """Return the record that holds the lines of a batch."""
        batch = self._to_columns(results)
        fields = [self._fields(column, batch[column.name]) for column in self._columns]
        template = "%s".join(literal.replace("%", "%%") for literal in self.literals)
        return _as_record("".join(template % row for row in zip(*fields, strict=True)))

    def _fields(self, column: OutputColumn, values: Any) -> list[str]:
        cells = values.to_pylist()
        if column.name == RULES_BEHIND:
            return [visible(orjson.dumps(rules).decode())[1:-1] for rules in cells]
        if column.kind is ValueKind.ITEM_LIST:
            separator = self.format.item_separator
            return [separator.join(map(self.format.spell_item, items)) for items in cells]
        if column.kind is ValueKind.TEXT:
            return [self.format.spell_text(text) for text in cells]
        if pa.types.is_integer(values.type):
            return [str(count) for count in cells]
        return bytes(self.floats_text(np.array(cells, np.float64))).decode().split(",")


def _as_record(text: str) -> pa.RecordBatch:
    return pack(text=np.frombuffer(text.encode(), np.uint8))
