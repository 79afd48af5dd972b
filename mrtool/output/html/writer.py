"""The writer of `mine`'s report, which holds only the best results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from mrtool.engine.arrays import from_numpy
from mrtool.engine.keys import sorted_order
from mrtool.mining.query.measure_names import sort_measure
from mrtool.mining.results.order import SORT_KEY_COLUMN, ResultOrder
from mrtool.mining.results.schema import ResultSchema
from mrtool.options.query import QueryOptions
from mrtool.output.html.page import DEFAULT_TABLE_ROWS, MAX_TABLE_ROWS
from mrtool.output.provenance import Provenance


@dataclass(frozen=True)
class ReportContext:
    """What a report or a workbook needs besides the results: the query, and how the run went.

    The provenance must have heard the run's totals by the time that the results end.
    """

    query: QueryOptions
    provenance: Provenance
    scratch: str | None = None
    """Where a workbook is put together."""


def limit_to_report(query: QueryOptions) -> QueryOptions:
    """Return the query sorted, and limited to as many of the best results as a report can hold."""
    if query.target == "findings" and query.top is None:
        return query  # They are sorted and few, and a `top` would make the search go further.
    top = min(query.top or DEFAULT_TABLE_ROWS, MAX_TABLE_ROWS)
    return replace(query, top=top, sort=sort_measure(query))


class HtmlWriter:
    """Takes any number of results in any order, though a run's workers send only the best."""

    def __init__(self, result_schema: ResultSchema, context: ReportContext) -> None:
        query = limit_to_report(context.query)
        self._result_schema = result_schema
        self._provenance = context.provenance
        self._top = query.top or DEFAULT_TABLE_ROWS
        self._ordering = ResultOrder(
            result_schema.kind, str(query.sort), result_schema.totals, len(result_schema.names)
        )

    @staticmethod
    def encode(results: pa.RecordBatch) -> pa.RecordBatch:
        """Return the batch as it is, since a report is written in one place."""
        return results

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the whole report, once all of the results have been seen."""
        # Only a run that writes a report pays for loading Jinja.
        from mrtool.output.html.render import render
        from mrtool.output.html.results import mining_page

        best = self._best_results(encoded)
        page = mining_page(best, self._ordering.measure, self._result_schema, self._provenance)
        yield render(page)

    def _best_results(self, batches: Iterable[pa.RecordBatch]) -> pa.RecordBatch | None:
        contenders = list(self._ordering.top_candidates(batches, self._top))
        if not contenders:
            return None
        results = pa.concat_batches(contenders)
        return results.take(from_numpy(sorted_order(results, [SORT_KEY_COLUMN])[: self._top]))
