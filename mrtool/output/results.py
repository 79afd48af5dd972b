"""Sending a miner's results to an output: a screenful to a terminal, or a stream to a file."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Protocol

import pyarrow as pa

from mrtool.engine import Event, Runner, Settings
from mrtool.engine.runners.base import FinalJobRunner
from mrtool.mining.events import MiningFinished
from mrtool.mining.miner import Miner
from mrtool.mining.query.measure_names import sort_measure
from mrtool.mining.results.job import identity_encoder
from mrtool.mining.results.schema import ResultSchema
from mrtool.options.query import QueryOptions
from mrtool.output.delivery import Delivery
from mrtool.output.destination import Destination
from mrtool.output.formats import Output, choose_format, make_writer
from mrtool.output.html.writer import ReportContext, limit_to_report
from mrtool.output.provenance import Provenance
from mrtool.output.terminal.results import print_results, screen_rows
from mrtool.output.writers.workbook.limits import explain_sheet_limit, limit_to_sheet


class ResultSink(Protocol):
    """Somewhere for the results of one run to go."""

    def adapt(self, query: QueryOptions) -> QueryOptions:
        """Return the query with the order and the number of results that this sink needs."""

    def write(self, miner: Miner) -> MiningFinished:
        """Run a miner of the adapted query, and return its totals."""


@dataclass(frozen=True)
class FindingsCopy:
    """Among a run's listeners, this asks for any findings to be saved as Parquet at `path` too.

    The explorer needs the rules behind the findings, which most formats cannot hold.
    """

    path: str

    def __call__(self, event: Event) -> None:
        """Ignore the run's events."""


@contextmanager
def open_result_sink(
    output: Output, query: QueryOptions, provenance: Provenance, runner: Runner
) -> Iterator[ResultSink]:
    """Open an output before any work is done, so that a bad path is refused at once."""
    if output.is_terminal_table:
        yield _ScreenSink(runner, max_lines=None if query.top else screen_rows())
    else:
        limit = explain_sheet_limit(query) if output.is_workbook else nullcontext()
        with Delivery(output.path, output.format, runner) as delivery, limit:
            yield _FileSink(output, delivery, query, provenance, runner.settings.memory_bytes)


def save_results(
    batches: Iterable[pa.RecordBatch],
    schema: ResultSchema,
    query: QueryOptions,
    provenance: Provenance,
    path: str,
    format_name: str | None,
) -> None:
    """Write the results of a run that has ended, in this process."""
    subject = ReportContext(query, provenance)
    writer = make_writer(choose_format(path, format_name), schema, Settings().memory_bytes, subject)
    with Destination(path) as destination:
        destination.write(writer.chunks(map(writer.encode, batches)))


def _best_first(query: QueryOptions) -> QueryOptions:
    return replace(query, sort=sort_measure(query))


@dataclass(frozen=True)
class _ScreenSink:
    """Shows the best results that fit on the screen, or as many as `--top` asks for."""

    runner: Runner
    max_lines: int | None

    def adapt(self, query: QueryOptions) -> QueryOptions:
        return replace(_best_first(query), top=self.max_lines or query.top)

    def write(self, miner: Miner) -> MiningFinished:
        shown = print_results(
            miner.schema, miner.results(identity_encoder, self.runner.stream), self.max_lines
        )
        return replace(miner.summary, reported=shown)


@dataclass(frozen=True)
class _FileSink:
    """Streams the results to a file, a pipe or a folder of parts."""

    output: Output
    delivery: Delivery
    query: QueryOptions
    provenance: Provenance
    memory_bytes: int

    def adapt(self, query: QueryOptions) -> QueryOptions:
        if self.output.is_report:
            return limit_to_report(query)
        if self.output.is_workbook:
            return limit_to_sheet(query)
        return _best_first(query) if self.output.format == "table" else query

    def write(self, miner: Miner) -> MiningFinished:
        subject = ReportContext(self.query, self.provenance, self.delivery.scratch)
        writer = make_writer(self.output.format, miner.schema, self.memory_bytes, subject)

        def encoded_results(flow: FinalJobRunner[Any]) -> Generator[Any]:
            yield from miner.results(writer.encode, flow)
            # A report shows the totals, so it must have them before it is written. The other
            # listeners are told only when the output is complete.
            self.provenance(miner.summary)

        self.delivery.deliver(encoded_results, writer.chunks)
        return miner.summary
