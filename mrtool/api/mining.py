"""Mining, from input to output."""

import os
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Unpack

from mrtool.api.result import Result, keep
from mrtool.api.running import Options, running, split_options
from mrtool.data.prepare import Data, PathLike, input_paths, prepare
from mrtool.errors import UsageError
from mrtool.mining.measures import BEST_BY
from mrtool.mining.miner import Miner
from mrtool.mining.query import DEFAULT_MAX_RESULTS, Query, Share
from mrtool.mining.report import unchanged
from mrtool.output import table
from mrtool.output.destination import Destination
from mrtool.output.formats import choose_format, is_terminal, make_writer


def mine(
    data: Data,
    *,
    support: Share | None = None,
    min_count: int | None = None,
    confidence: Share = "50%",
    target: str = "rules",
    algorithm: str = "hybrid",
    max_length: int | None = None,
    max_consequent: int | None = None,
    max_results: int = DEFAULT_MAX_RESULTS,
    top: int | None = None,
    sort: str | None = None,
    trace: bool = False,
    output: PathLike | None = None,
    format: str | None = None,
    **options: Unpack[Options],
) -> Result:
    """Find association rules, or with `target="itemsets"` frequent itemsets.

    `data` is a path, a list of paths, or an iterable of baskets. `support` and `confidence` are
    inclusive, and may be written as 0.01, "1%" or a Fraction. With `output` the results stream
    to that path ("-" is standard output), and the Result holds only their number.

    >>> rules = mine([["tea", "jam"], ["tea"]], min_count=1, confidence="100%")
    >>> [(rule["antecedent"], rule["consequent"]) for rule in rules]
    [(['jam'], ['tea'])]
    """
    query = Query.from_options(
        target=target,
        algorithm=algorithm,
        support=support,
        min_count=min_count,
        confidence=confidence,
        max_length=max_length,
        max_consequent=max_consequent,
        max_results=max_results,
        top=top,
        sort=sort,
        trace=trace,
    )
    reading, run_options = split_options(options)
    path = None if output is None else os.fspath(output)
    if path is None and format is not None:
        raise UsageError("format says how to write the output; give an output too")
    format = None if path is None else choose_format(path, format)
    if format == "table":
        query = replace(query, sort=query.sort or BEST_BY[query.target])
    with running(input_paths(data) or [], path, **run_options) as runner:

        def start(query: Query) -> Miner:
            for option, value in (vars(query) | {"format": format}).items():
                runner.pin(f"--{option.replace('_', '-')}", partial(str, value))
            return Miner(prepare(data, reading, runner), query, runner)

        kept = None
        if path is None or format is None:
            miner = start(query)
            with closing(miner.results(unchanged)) as results:
                kept = keep(results, runner.settings.scratch)
        elif format == "table" and is_terminal(path):
            lines = None if query.top else table.screen_rows()
            miner = start(replace(query, top=query.top or lines))
            shown = table.show(miner.legend, miner.results(unchanged), lines)
            miner.summary = replace(miner.summary, reported=shown)
        else:
            with Destination(path) as destination:
                miner = start(query)
                writer = make_writer(format, miner.legend, runner.settings.memory_bytes)
                with closing(miner.results(writer.encode)) as encoded:
                    destination.write(writer.chunks(encoded))
        runner.emit(miner.summary)
    return Result(miner.summary, miner.legend, kept)
