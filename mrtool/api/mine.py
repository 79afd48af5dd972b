"""`mine`: find rules or itemsets, or estimate how many each support would give."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any

from mrtool.api.result import MemorySink, Result
from mrtool.api.run import paths_of, run_options_for, start_run
from mrtool.engine import Runner
from mrtool.errors import UsageError
from mrtool.mining.auto_support import advise, choose_support
from mrtool.mining.estimate import SupportEstimate, estimate_counts
from mrtool.mining.miner import Miner
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.measure_names import resolve_measures, shown_values
from mrtool.mining.query.values import require_values
from mrtool.mining.results.job import identity_encoder
from mrtool.options.declare import takes_options
from mrtool.options.output import ESTIMATE, RESULTS, OutputOptions
from mrtool.options.query import TARGETS_WITHOUT_SUPPORT, QueryOptions
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.output.destination import open_destination
from mrtool.output.formats import Output, choose_output, output_path
from mrtool.output.provenance import Provenance
from mrtool.output.render import render_estimates
from mrtool.output.results import FindingsCopy, ResultSink, open_result_sink, save_results
from mrtool.readers.inputs import Data
from mrtool.readers.prepare import prepare

_STATED_ONLY_IF_CHANGED = ("algorithm", "seed", "max_results")


@takes_options(OutputOptions, QueryOptions, ReadOptions, RunOptions)
def mine(data: Data, **keywords: Any) -> Result:
    """Find what goes together: findings, or with a threshold or a `target`, rules or itemsets.

    `data` is a path, a list of paths, a data frame, or an iterable of baskets. The keywords are
    the options of `mrtool mine`. `support` and `confidence` are inclusive, and may be written as
    0.01, "1%" or a Fraction. Rules with no support get one chosen. With `output` the results
    stream to that path ("-" is standard output), and the Result holds only their number.

    >>> rules = mine([["tea", "jam"], ["tea"]], min_count=1, confidence="100%")
    >>> [(rule["antecedent"], rule["consequent"]) for rule in rules]
    [(['jam'], ['tea'])]
    """
    query = resolve_measures(QueryOptions.from_keywords(keywords))
    output = choose_output(OutputOptions.from_keywords(keywords), RESULTS)
    read_options = ReadOptions.from_keywords(keywords)
    if query.target == "recommendations" and output and output.format == "fimi":
        raise UsageError("the format fimi has no place for weights; give another, such as csv")
    provenance = _provenance(data, query, keywords)
    run_options = run_options_for(data, keywords, provenance)
    with ExitStack() as stack:
        inputs = paths_of(data, query.taxonomy, read_options.names)
        runner = stack.enter_context(start_run(run_options, inputs, output_path(output)))
        in_memory = MemorySink(runner)
        sink: ResultSink = in_memory
        if output is not None:
            sink = stack.enter_context(open_result_sink(output, query, provenance, runner))
        mining_input = _read_input(data, query, output, read_options, runner)
        if query.needs_support:
            mining_input, query = choose_support(mining_input, query, runner)

        started = time.monotonic()
        miner = Miner(mining_input, sink.adapt(query), runner)
        summary = sink.write(miner)
        for listener in run_options.listeners:
            if isinstance(listener, FindingsCopy) and miner.schema.has_groups:
                batches = miner.results(identity_encoder, runner.stream)
                save_results(batches, miner.schema, query, provenance, listener.path, "parquet")
        runner.emit(summary)
        # Advice takes trial runs, so it is sought only if somebody will hear it.
        is_heard = keywords.get("listeners") or run_options.events
        if not summary.found and is_heard and query.target not in TARGETS_WITHOUT_SUPPORT:
            advise(mining_input, query, time.monotonic() - started, runner)
    return Result(summary, miner.schema, in_memory.stream, query, provenance)


@takes_options(OutputOptions, QueryOptions, ReadOptions, RunOptions)
def estimate(data: Data, **keywords: Any) -> list[SupportEstimate]:
    """Estimate how many itemsets and results `mine` would give at each of a series of supports."""
    target = keywords.get("target") or "rules"
    query = resolve_measures(QueryOptions.from_keywords({**keywords, "target": target}))
    if query.is_next and query.target == "findings":
        with_threshold = {**keywords, "confidence": QueryOptions.confidence}
        query = resolve_measures(QueryOptions.from_keywords(with_threshold))
    if query.target in TARGETS_WITHOUT_SUPPORT:
        raise UsageError(f"--target {query.target} needs no support; leave out it or --estimate")
    output = choose_output(OutputOptions.from_keywords(keywords), ESTIMATE)
    read_options = ReadOptions.from_keywords(keywords)
    inputs = paths_of(data, query.taxonomy, read_options.names)
    provenance = _provenance(data, query, keywords, "mine --estimate")
    with (
        start_run(
            run_options_for(data, keywords, provenance), inputs, output_path(output)
        ) as runner,
        open_destination(output_path(output), runner.files) as destination,
    ):
        mining_input = _read_input(data, query, output, read_options, runner)
        estimates = estimate_counts(mining_input, query, runner)
        if output and destination:
            destination.write(
                [render_estimates(estimates, query.target, output.format, provenance)]
            )
    return estimates


def _read_input(
    data: Data,
    query: QueryOptions,
    output: Output | None,
    read_options: ReadOptions,
    runner: Runner,
) -> MiningInput:
    """Read the baskets, once a checkpoint has confirmed that the question has not changed."""
    for one in QueryOptions.options():
        runner.pin(one.flag, partial(str, getattr(query, one.name)))
    runner.pin("--format", lambda: output.format if output else None)
    runner.pin("--target next", lambda: query.is_next)
    if query.has_pairs:
        from mrtool.mining.sequences.input import pair_baskets
        from mrtool.mining.sequences.visits import read_visits

        baskets = read_visits(data, read_options, runner)
        return pair_baskets(baskets, query, runner, ignore_case=read_options.ignore_case)
    dataset = prepare(data, read_options, runner, keep_values=bool(shown_values(query)))
    if shown_values(query):
        require_values(dataset, data, runner)
    return MiningInput.from_dataset(dataset, query, runner, ignore_case=read_options.ignore_case)


def _provenance(
    data: Data, query: QueryOptions, keywords: Mapping[str, Any], command: str = "mine"
) -> Provenance:
    unstated = ["trace", *(name for name in _STATED_ONLY_IF_CHANGED if not query.is_set(name))]
    options = [*QueryOptions.options(without=unstated), *ReadOptions.options()]
    return Provenance(command, paths_of(data) or [object()], options, keywords)
