"""Mining, from input to output."""

import os
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, Unpack, cast

from mrtool.api.result import Result, keep
from mrtool.api.run import Options, options_among, running, split_options
from mrtool.engine import Runner
from mrtool.engine.runners import Flow
from mrtool.errors import UsageError
from mrtool.mining.auto_support import advise, choose_support
from mrtool.mining.estimate import SupportEstimate, estimate_counts
from mrtool.mining.measures import BEST_BY
from mrtool.mining.miner import Miner
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.measure_names import resolve_measures
from mrtool.mining.results.job import Encoder, unchanged
from mrtool.options.query import Asking, QueryOptions
from mrtool.options.reading import Reading
from mrtool.output.delivery import Delivery
from mrtool.output.destination import Destination
from mrtool.output.formats import choose_format, is_terminal, make_writer
from mrtool.output.html.writer import Subject, for_report
from mrtool.output.provenance import Provenance
from mrtool.output.writers import table
from mrtool.output.writers.documents import check_report_format
from mrtool.output.writers.estimate import ladder_text
from mrtool.readers.prepare import Data, PathLike, input_paths, prepare

_Output = TypeVar("_Output")
_Options = TypeVar("_Options", bound=Options)


class MiningOptions(Asking, Options, total=False):
    """What to find, how to read the input, and how to run."""


def mine(
    data: Data,
    *,
    output: PathLike | None = None,
    format: str | None = None,
    **options: Unpack[MiningOptions],
) -> Result:
    """Find association rules, or with `target` some kind of frequent itemsets.

    `data` is a path, a list of paths, a data frame, or an iterable of baskets. The options are
    those of `mrtool mine`. `support` and `confidence` are inclusive, and may be written as 0.01,
    "1%" or a Fraction. With no support, one is chosen. With `output` the results stream to that
    path ("-" is standard output), and the Result holds only their number. A path that ends in
    .html gets a report of the best.

    >>> rules = mine([["tea", "jam"], ["tea"]], min_count=1, confidence="100%")
    >>> [(rule["antecedent"], rule["consequent"]) for rule in rules]
    [(['jam'], ['tea'])]
    """
    query, (path, format) = _query(options), choose_output(output, format)
    if format == "table":
        query = replace(query, sort=query.sort or BEST_BY[query.kind])
    is_shown = path is not None and format == "table" and is_terminal(path)
    opens = None if is_shown or path is None or format is None else partial(Delivery, path, format)
    subject = Subject(query, origin_of("mine", data, _asked(options), options))
    with _started(data, query, path, format, heard_by(subject.origin, options), opens) as started:
        runner, ground, delivery = started
        if query.support is None and query.min_count is None:
            query = choose_support(ground, query, runner)
        lines = table.screen_rows() if is_shown and not query.top else None
        limited = for_report(query) if format == "html" else replace(query, top=query.top or lines)
        miner, kept, began = Miner(ground, limited, runner), None, time.monotonic()
        if is_shown:
            shown = table.show(miner.legend, miner.results(unchanged, runner.stream), lines)
            miner.summary = replace(miner.summary, reported=shown)
        elif delivery and format:
            writer = make_writer(format, miner.legend, runner.settings.memory_bytes, subject)
            delivery.deliver(partial(_results, miner, writer.encode, subject.origin), writer.chunks)
        else:
            with closing(miner.results(unchanged, runner.stream)) as results:
                kept = keep(results, runner.settings.scratch)
        runner.emit(miner.summary)
        if not miner.summary.found and (options.get("listeners") or options.get("events")):
            advise(ground, query, time.monotonic() - began, runner)
    return Result(miner.summary, miner.legend, kept, subject)


def estimate(
    data: Data,
    *,
    output: PathLike | None = None,
    format: str | None = None,
    **options: Unpack[MiningOptions],
) -> list[SupportEstimate]:
    """About how many itemsets and results `mine` would give at each of a ladder of supports."""
    query, (path, format) = _query(options), choose_output(output, format)
    if format:
        check_report_format(format, "an estimate")
    opens = None if path is None else lambda runner: Destination(path, runner.files)
    with _started(data, query, path, format, options, opens) as (runner, ground, destination):
        rungs = estimate_counts(ground, query, runner)
        if destination and format:
            destination.write([ladder_text(rungs, query.target, format)])
    return rungs


def choose_output(output: PathLike | None, format: str | None) -> tuple[str | None, str | None]:
    if output is None:
        if format is not None:
            raise UsageError("format says how to write the output; give an output too")
        return None, None
    return os.fspath(output), choose_format(os.fspath(output), format)


def origin_of(command: str, data: Data, asked: Mapping[str, Any], options: Options) -> Provenance:
    """For a report. Of the shared `options`, it gets only those on how to read the input."""
    given: dict[str, Any] = dict(options)
    reading = {name: given.get(name) for name in Reading.__annotations__}
    return Provenance(command, input_paths(data) or [object()], {**asked, **reading})


def heard_by(origin: Provenance, options: _Options) -> _Options:
    """The options, with one more listener."""
    given: dict[str, Any] = dict(options)
    return cast(_Options, given | {"listeners": [*given.get("listeners", ()), origin]})


def _asked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of the question, without the defaults that the command line fills in."""
    usual = {
        name: getattr(QueryOptions, name) for name in ("target", "algorithm", "seed", "max_results")
    }
    names = (name for name in Asking.__annotations__ if name in options and name != "trace")
    return {name: options[name] for name in names if options[name] != usual.get(name)}


def _results(miner: Miner, encode: Encoder, origin: Provenance, flow: Flow[Any]) -> Generator[Any]:
    """A report needs the totals before it is written, and the other listeners only after."""
    yield from miner.results(encode, flow)
    origin(miner.summary)


def _query(options: MiningOptions) -> QueryOptions:
    return resolve_measures(QueryOptions.from_options(**options_among(options, Asking)[0]))


@contextmanager
def _started(
    data: Data,
    query: QueryOptions,
    path: str | None,
    format: str | None,
    options: MiningOptions,
    opens: Callable[[Runner], AbstractContextManager[_Output]] | None,
) -> Iterator[tuple[Runner, MiningInput, _Output | None]]:
    """The output is opened before the input is read, so that a bad path is refused at once."""
    reading, run_options = split_options(options_among(options, Asking)[1], data)
    inputs = [*(input_paths(data) or []), *filter(None, [query.taxonomy])]
    with (
        running(inputs, path, **run_options) as runner,
        nullcontext() if opens is None else opens(runner) as destination,
    ):
        for option, value in (vars(query) | {"format": format}).items():
            runner.pin(f"--{option.replace('_', '-')}", partial(str, value))
        dataset = prepare(data, reading, runner)
        yield (
            runner,
            MiningInput.of(dataset, query, runner, ignore_case=reading.ignore_case),
            destination,
        )
