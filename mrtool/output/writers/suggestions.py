"""The suggestions of `recommend`, as Arrow columns, as text and as a table for a person.

A batch has a row for each suggestion: its `basket`, `rank` and `item`, and then the number, the
sides and the measures of the `rule` behind it. A rule suggests to many baskets, so its text is
made only once in a batch. Weighted rules also give the item's `score`, and its `source`, which says
whether a rule speaks for it or it is just a best-seller.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.items import Names
from mrtool.engine.arrays import Array, batch_of, from_numpy, to_lists, to_numpy
from mrtool.escape import visible
from mrtool.jit import Floats, Longs
from mrtool.mining.measures import SIDES, WEIGHT, is_count
from mrtool.output.provenance import Provenance
from mrtool.output.writers.columns import look_up_names, measure_type, nan_to_null, string_array
from mrtool.output.writers.display import format_item, format_measure_column
from mrtool.output.writers.parquet import ParquetWriter
from mrtool.output.writers.text import (
    LineWriter,
    encode_lines_with_endings,
    join_lists,
    join_rows,
    spell_ids,
    unpack_texts,
)
from mrtool.output.writers.text_formats import TEXT_FORMATS, OutputColumn, ValueKind, frame_texts
from mrtool.output.writers.workbook.streamed import WorkbookWriter
from mrtool.sizes import MIB

_SIDES = SIDES["rules"]
_SOURCES = ("rule", "best-seller")
_ROW_GROUP_BYTES = MIB
_MAX_EXACT_INTEGER = 2**53


class SuggestionColumns:
    """Turns a batch of suggestions into the columns that users see."""

    def __init__(self, names: Names, measures: tuple[str, ...], is_weighted: bool) -> None:
        self.names = names
        self.measures = measures
        self.is_weighted = is_weighted
        self._texts = names.to_arrow().cast(pa.string())
        fields = [("basket", pa.string()), ("rank", pa.int64()), ("item", pa.string())]
        if is_weighted:
            fields += [("score", pa.float64()), ("source", pa.string())]
        fields += [(side, pa.list_(pa.string())) for side in _SIDES]
        fields += [(name, measure_type(name)) for name in measures]
        self.schema = pa.schema(fields)

    def __call__(self, suggestions: pa.RecordBatch) -> pa.RecordBatch:
        columns = batch_of(
            basket=suggestions["basket"],
            rank=suggestions["rank"],
            item=self._texts.take(suggestions["item"]),
            score=suggestions["score"],
            source=_by_source(suggestions, _SOURCES),
            **{side: look_up_names(suggestions[side], self._texts) for side in _SIDES},
            **{name: nan_to_null(to_numpy(suggestions[name])) for name in self.measures},
        )
        return columns.select(self.schema.names).cast(self.schema, safe=False)


class SuggestionTextWriter(LineWriter):
    """Writes suggestions in one of the `TEXT_FORMATS`."""

    def __init__(self, format_name: str, shown: SuggestionColumns) -> None:
        weighted = [OutputColumn("score", ValueKind.NUMBER), OutputColumn("source", ValueKind.TEXT)]
        columns = [
            OutputColumn("basket", ValueKind.TEXT),
            OutputColumn("rank", ValueKind.NUMBER),
            OutputColumn("item", ValueKind.ITEM),
            *(weighted if shown.is_weighted else ()),
            *(OutputColumn(side, ValueKind.ITEM_LIST) for side in _SIDES),
            *(OutputColumn(name, ValueKind.NUMBER) for name in shown.measures),
        ]
        super().__init__(TEXT_FORMATS[format_name], columns)
        self._names = string_array(self.format.spell_item(name.decode()) for name in shown.names)
        self._measures = shown.measures
        self._is_weighted = shown.is_weighted

    def encode(self, suggestions: pa.RecordBatch) -> pa.RecordBatch:
        """Return the record that holds the lines of a batch."""
        fields = [
            spell_ids(suggestions["basket"], self.format.spell_basket_id, self.format.id_quote),
            suggestions["rank"].cast(pa.large_string()),
            self._names.take(suggestions["item"]),
        ]
        rules, rule_of_row = _distinct_rules(suggestions)
        rule_fields = [
            join_lists(look_up_names(rules[side], self._names), self.format.item_separator)
            for side in _SIDES
        ]
        rule_fields += [self._spell_measure(name, to_numpy(rules[name])) for name in self._measures]
        if self._is_weighted:
            fields.append(self.spell_floats(to_numpy(suggestions["score"])))
            rule_fields.insert(0, _by_source(rules, map(self.format.spell_text, _SOURCES)))
        return encode_lines_with_endings(self.literals, fields, rule_fields, rule_of_row)

    def _spell_measure(self, name: str, values: Floats) -> Array:
        # Counts come as floats from a file of rules, which may hold any number, or none.
        if is_count(name) and (np.abs(values) < _MAX_EXACT_INTEGER).all():
            return from_numpy(values.astype(np.int64)).cast(pa.large_string())
        return self.spell_floats(values)


class SuggestionTableWriter:
    """Writes suggestions for a person, under a heading for each basket:

    Basket A1
      1. tomato sauce  because of spaghetti  (confidence 95.8%, lift 11.06)
      2. milk  a best-seller  (in 25.6% of baskets)
    """

    def __init__(self, shown: SuggestionColumns, heading: str) -> None:
        self._names = string_array(format_item(name.decode()) for name in shown.names)
        self._heading = heading
        hidden = ("support", WEIGHT) if shown.is_weighted else ("support", "count")
        self._measures = [name for name in shown.measures if name not in hidden]

    def encode(self, suggestions: pa.RecordBatch) -> pa.RecordBatch:
        """Return the record that holds the lines of a batch."""
        fields = [
            _basket_headings(suggestions, self._heading),
            suggestions["rank"].cast(pa.large_string()),
            self._names.take(suggestions["item"]),
        ]
        rules, rule_of_row = _distinct_rules(suggestions)
        literals = ["", "  ", ". ", "  ", "\n"]
        return encode_lines_with_endings(literals, fields, [self._reasons(rules)], rule_of_row)

    def _reasons(self, rules: pa.RecordBatch) -> Array:
        numbers = {
            name: format_measure_column(name, to_numpy(rules[name])) for name in self._measures
        }
        antecedents = join_lists(look_up_names(rules["antecedent"], self._names), ", ")
        # Each @ is a field: the antecedent, and then the measures.
        template = f"because of @  ({', '.join(f'{name} @' for name in numbers)})"
        reasons = join_rows(template.split("@"), [antecedents, *numbers.values()])
        is_best_seller = _is_best_seller(rules)
        if not is_best_seller.any():
            return reasons
        shares = join_rows(["a best-seller  (in ", " of baskets)"], [numbers["confidence"]])
        positions = np.arange(len(rules)) + np.where(is_best_seller, len(rules), 0)
        return pa.concat_arrays([reasons, shares]).take(from_numpy(positions))

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the whole file, from the encoded batches in order."""
        return frame_texts(unpack_texts(encoded))


def suggestion_writer(
    format_name: str,
    columns: SuggestionColumns,
    heading: str = "Basket",
    provenance: Provenance | None = None,
    scratch: str | None = None,
) -> ParquetWriter | SuggestionTableWriter | SuggestionTextWriter | WorkbookWriter:
    """Return the writer of suggestions that have some columns.

    Only a table needs the `heading`, which stands before each basket's id. Only a workbook
    needs the `provenance` and the `scratch`.
    """
    if format_name == "xlsx":
        assert provenance is not None
        return WorkbookWriter(
            noun="suggestions",
            remedy="lower --top, or give fewer baskets",
            columns=columns,
            provenance=provenance,
            scratch=scratch,
        )
    if format_name == "parquet":
        return ParquetWriter(columns, _ROW_GROUP_BYTES)
    if format_name == "table":
        return SuggestionTableWriter(columns, heading)
    return SuggestionTextWriter(format_name, columns)


def _distinct_rules(suggestions: pa.RecordBatch) -> tuple[pa.RecordBatch, Longs]:
    """Return one suggestion of each rule, and the position among those of every row's rule."""
    rule_numbers = to_numpy(suggestions["rule"])
    _, first_rows, positions = np.unique(rule_numbers, return_index=True, return_inverse=True)
    return suggestions.take(from_numpy(first_rows)), positions


def _is_best_seller(suggestions: pa.RecordBatch) -> NDArray[np.bool_]:
    return np.asarray(np.diff(to_lists(suggestions["antecedent"])[0]) == 0)


def _by_source(suggestions: pa.RecordBatch, texts: Iterable[str]) -> Array:
    """Return for each suggestion the first of two texts, or for a best-seller the second."""
    return string_array(texts).take(from_numpy(_is_best_seller(suggestions).astype(np.int8)))


def _basket_headings(suggestions: pa.RecordBatch, heading: str) -> Array:
    """Return a line that names the basket for its first suggestion, and "" for its others."""
    is_first = to_numpy(suggestions["rank"]) == 1
    ids = suggestions["basket"].take(from_numpy(np.flatnonzero(is_first)))
    headings = join_rows([f"{heading} ", "\n"], [spell_ids(ids, visible)])
    blank_and_headings = pa.concat_arrays([string_array([""]), headings])
    return blank_and_headings.take(from_numpy(np.where(is_first, np.cumsum(is_first), 0)))
