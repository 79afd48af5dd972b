"""Mining results, which are rules or itemsets, as Arrow columns and as text."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, batch_of, from_lists, pack, to_lists, to_numpy
from mrtool.jit import BLOCK, Bytes
from mrtool.mining.measures import DEFAULT_MEASURES, SIDES, compute_measure, is_count
from mrtool.mining.results.schema import ResultSchema
from mrtool.output.kernels.text import LineTemplate, ListColumn, render_results
from mrtool.output.writers.columns import look_up_names, measure_type, nan_to_null
from mrtool.output.writers.text import LineWriter, padded_strings
from mrtool.output.writers.text_formats import FIMI, TEXT_FORMATS, OutputColumn, ValueKind

RULES_BEHIND = "rules"
"""The column of findings that nests the rules behind each."""
_MAX_COUNT_BYTES = 10
_SHORT_NAME_BYTES = 32


class ResultColumns:
    """Turns a batch of results into the columns that users see: items' names, and the measures.

    With `as_dictionary` the names are dictionary-encoded, which costs no copy of them.
    """

    schema: pa.Schema

    def __init__(self, result_schema: ResultSchema, *, as_dictionary: bool = False) -> None:
        self._sides = SIDES[result_schema.kind]
        self._numbers = ("count", *result_schema.measures)
        self._names = result_schema.names.to_arrow().cast(pa.string())
        self._totals = result_schema.totals
        self._as_dictionary = as_dictionary
        name_type = pa.dictionary(pa.int32(), pa.string()) if as_dictionary else pa.string()
        fields = [(side, pa.list_(name_type)) for side in self._sides]
        fields += [(name, measure_type(name)) for name in self._numbers]
        self._rules_behind = None
        if result_schema.has_groups:
            of_rules = replace(result_schema, measures=DEFAULT_MEASURES["rules"], has_groups=False)
            self._rules_behind = ResultColumns(of_rules, as_dictionary=as_dictionary)
            fields += [("group", pa.list_(name_type)), ("evidence", pa.string())]
            fields.append((RULES_BEHIND, pa.list_(pa.struct(list(self._rules_behind.schema)))))
        self.schema = pa.schema(fields)

    def __call__(self, results: pa.RecordBatch) -> pa.RecordBatch:
        columns = {side: self._named(results[side]) for side in self._sides}
        columns |= {name: self._measure_column(name, results) for name in self._numbers}
        if self._rules_behind is not None:
            columns["group"] = self._named(results["group"])
            columns["evidence"] = results["evidence"].cast(pa.string())
            lists: Any = results[RULES_BEHIND]
            rules = self._rules_behind(pa.RecordBatch.from_struct_array(lists.flatten()))
            offsets = to_numpy(lists.offsets)
            columns[RULES_BEHIND] = from_lists(offsets - offsets[0], rules.to_struct_array())
        return batch_of(**columns)

    def _named(self, lists: Array) -> Array:
        return look_up_names(lists, self._names, as_dictionary=self._as_dictionary)

    def _measure_column(self, name: str, results: pa.RecordBatch) -> Array:
        if is_count(name):
            return results[name]
        return nan_to_null(compute_measure(name, results, self._totals))


class ResultTextWriter(LineWriter):
    """Writes results in FIMI or in one of the `TEXT_FORMATS`.

    Results may be millions, so their fields are not made as columns first. One kernel writes whole
    lines, straight from the lists of name indexes.
    """

    def __init__(self, format_name: str, result_schema: ResultSchema) -> None:
        self._sides = SIDES[result_schema.kind]
        self._totals = result_schema.totals
        text_format = FIMI if format_name == "fimi" else TEXT_FORMATS[format_name]
        self._measures = (
            _fimi_measures(result_schema) if text_format is FIMI else result_schema.measures
        )
        columns = [OutputColumn(side, ValueKind.ITEM_LIST) for side in self._sides]
        columns += [OutputColumn(name, ValueKind.NUMBER) for name in ("count", *self._measures)]
        super().__init__(text_format, columns)

        separator = text_format.item_separator
        names = (text_format.spell_item(name.decode()) + separator for name in result_schema.names)
        self._template = LineTemplate(
            literals=padded_strings(self.literals),
            names=padded_strings(names),
            separator_bytes=len(separator.encode()),
            sides=len(self._sides),
            measures=len(self._measures),
            whole_measures=sum(1 << m for m, name in enumerate(self._measures) if is_count(name)),
        )
        self._name_bytes = np.diff(self._template.names.offsets)
        self._max_name_bytes = int(self._name_bytes.max(initial=0))
        self._max_fixed_bytes = int(self._template.literals.offsets[-1]) + _MAX_COUNT_BYTES

    def encode(self, results: pa.RecordBatch) -> pa.RecordBatch:
        """Return the record that holds the lines of a batch."""
        sides = [ListColumn(*to_lists(results[side])) for side in self._sides]
        counts = to_numpy(results["count"])
        measures = self._measures_text(results)
        capacity = results.num_rows * self._max_fixed_bytes + len(measures) + 2 * BLOCK
        capacity += sum(map(self._capacity_for_names, sides))
        out = np.empty(capacity, np.uint8)
        size = render_results(self._template, sides[0], sides[-1], counts, measures, out)
        return pack(text=out[:size])

    def _capacity_for_names(self, side: ListColumn) -> int:
        """Return enough bytes for a side's names. If all are short, a bound is quicker to find."""
        items = side.items[side.offsets[0] : side.offsets[-1]]
        if self._max_name_bytes <= _SHORT_NAME_BYTES:
            return len(items) * self._max_name_bytes
        return int(self._name_bytes[items].sum())

    def _measures_text(self, results: pa.RecordBatch) -> Bytes:
        """Return each measure of each result in turn, each followed by a comma."""
        if not self._measures:
            return np.empty(0, np.uint8)
        values = np.column_stack(
            [compute_measure(name, results, self._totals) for name in self._measures]
        )
        text = self.floats_text(values.ravel())
        return np.frombuffer(b"".join([text, b",", bytes(BLOCK)]), np.uint8)


def _fimi_measures(result_schema: ResultSchema) -> tuple[str, ...]:
    """Return the measures that FIMI shows: a rule's confidence, and any that were asked for."""
    requested = result_schema.measures[len(DEFAULT_MEASURES[result_schema.kind]) :]
    if result_schema.kind == "rules":
        return ("confidence", *requested)
    return requested
