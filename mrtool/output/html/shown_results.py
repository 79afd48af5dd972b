"""The rules, findings or itemsets that a report holds, as Python lists and as its table."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa

from mrtool.escape import visible
from mrtool.mining.measures import DEFAULT_MEASURES, HOLDOUT_PREFIX, SHARES, SIDES, compute_measure
from mrtool.mining.results.schema import ResultSchema
from mrtool.output.html import charts
from mrtool.output.html.page import DEFAULT_PAGE_ROWS, HtmlTable, RulesBehind
from mrtool.output.html.tables import item_column, number_column, text_column
from mrtool.output.writers.display import SIDE_HEADINGS, format_item, format_measure

_FINDINGS_PAGE_ROWS = 10
_RULE_MEASURES = ("count", *DEFAULT_MEASURES["rules"])


class ShownResults:
    """The results in a report, best first.

    `noun` is what the results are called, and `sort` is the measure that orders them, in words.
    """

    def __init__(
        self, results: pa.RecordBatch, result_schema: ResultSchema, noun: str, sort: str
    ) -> None:
        self.noun = noun
        self.sort = sort
        self.rows = range(results.num_rows)
        self._results = results
        self._schema = result_schema
        # A report holds only the names that its results use, so items are numbered afresh.
        self._positions: dict[int, int] = {}
        self.sides = self._sides_of(results)
        self._names_in_lists = [format_item(result_schema.names[item]) for item in self._positions]
        self.values = self._values_of(results, ("count", *result_schema.measures))
        self.texts = self._texts_of(self.values)

    def side_text(self, side: str, row: int) -> str:
        """Return the names on one side of a result, as one text."""
        return ", ".join(self._names_in_lists[item] for item in self.sides[side][row])

    def tooltip(self, row: int) -> str:
        """Return what a chart says of a result when the reader points at it."""
        sides = [
            f"{SIDE_HEADINGS[side].capitalize()}: {self.side_text(side, row)}"
            for side in self.sides
        ]
        measures = [
            f"{name} {self.texts[name][row]}"
            for name in (*_RULE_MEASURES, "value")
            if name in self.values
        ]
        return charts.tooltip(*sides, ", ".join(measures))

    def table(self, shortened_note: str) -> HtmlTable:
        """Return the table. Findings also have their evidence, their families and their rules."""
        columns = _columns(self.sides, self.values, self.texts)
        page_rows = DEFAULT_PAGE_ROWS
        rules_behind = None
        if self._schema.has_groups:
            columns += [
                item_column("family", self._renumbered(self._results["group"]), "family"),
                text_column("evidence", self._results["evidence"].to_pylist(), "evidence"),
            ]
            page_rows = _FINDINGS_PAGE_ROWS
            rules_behind = self._rules_behind()
        names = [visible(self._schema.names[item]) for item in self._positions]
        return HtmlTable(columns, names, page_rows, shortened_note, rules_behind)

    def _rules_behind(self) -> RulesBehind:
        lists = self._results["rules"]
        rules = pa.RecordBatch.from_struct_array(lists.flatten())
        values = self._values_of(rules, _RULE_MEASURES)
        columns = _columns(self._sides_of(rules), values, self._texts_of(values))
        return RulesBehind(columns=columns, offsets=[0, *accumulate(map(len, lists))])

    def _sides_of(self, results: pa.RecordBatch) -> dict[str, list[list[int]]]:
        return {side: self._renumbered(results[side]) for side in SIDES[self._schema.kind]}

    def _renumbered(self, lists: pa.Array) -> list[list[int]]:
        positions = self._positions
        return [
            [positions.setdefault(item, len(positions)) for item in items]
            for items in lists.to_pylist()
        ]

    def _values_of(self, results: pa.RecordBatch, names: Sequence[str]) -> dict[str, list[float]]:
        totals = self._schema.totals
        return {name: compute_measure(name, results, totals).tolist() for name in names}

    def _texts_of(self, values: dict[str, list[float]]) -> dict[str, list[str]]:
        baskets = self._schema.totals.baskets
        return {
            name: [format_measure(name, value, baskets) for value in column]
            for name, column in values.items()
        }


def _columns(
    sides: dict[str, list[list[int]]], values: dict[str, list[float]], texts: dict[str, list[str]]
) -> list[dict[str, Any]]:
    columns = [item_column(SIDE_HEADINGS[side], lists, "side") for side, lists in sides.items()]
    for name, column in values.items():
        is_share = name.removeprefix(HOLDOUT_PREFIX) in SHARES
        heading = name.replace("_", " ")
        columns.append(number_column(heading, texts[name], column, is_share=is_share))
    return columns
