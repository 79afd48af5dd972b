"""The writer of `mine`'s report, which holds only the best results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from mrtool.engine.arrays import from_numpy
from mrtool.engine.keys import sorted_order
from mrtool.mining.measures import BEST_BY
from mrtool.mining.miner import ResultSchema
from mrtool.mining.results.order import KEY, Ordering
from mrtool.options.query import QueryOptions
from mrtool.output.provenance import Provenance

USUAL_ROWS, MOST_ROWS = 5_000, 20_000


@dataclass(frozen=True)
class Subject:
    """What was asked. The origin has heard the run's totals by the time the results end."""

    query: QueryOptions
    origin: Provenance


def for_report(query: QueryOptions) -> QueryOptions:
    """The query whose results a report can hold."""
    top = min(query.top or USUAL_ROWS, MOST_ROWS)
    return replace(query, top=top, sort=query.sort or BEST_BY[query.kind])


class HtmlWriter:
    """It takes any number of results in any order, though a run's workers send only the best."""

    def __init__(self, legend: ResultSchema, subject: Subject) -> None:
        query = for_report(subject.query)
        self._legend, self._origin, self._top = legend, subject.origin, query.top or USUAL_ROWS
        self._ordering = Ordering(legend.kind, str(query.sort), legend.totals, len(legend.names))

    @staticmethod
    def encode(results: pa.RecordBatch) -> pa.RecordBatch:
        return results

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        from mrtool.output.html.render import render
        from mrtool.output.html.results import mining_page

        best = None
        if held := list(self._ordering.contenders(encoded, self._top)):
            records = pa.concat_batches(held)
            best = records.take(from_numpy(sorted_order(records, [KEY])[: self._top]))
        yield render(mining_page(best, self._ordering.measure, self._legend, self._origin))
