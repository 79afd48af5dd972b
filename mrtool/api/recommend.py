"""Using rules on new baskets."""

import os
from contextlib import nullcontext
from functools import partial
from typing import Any, Unpack

import pyarrow as pa

from mrtool.api.mine import choose_output
from mrtool.api.run import Options, running, split_options
from mrtool.errors import UsageError
from mrtool.mining.measures import HOLDOUT, MEASURES, USUAL_MEASURES
from mrtool.mining.query.measure_names import find_measure
from mrtool.mining.query.taxonomy import extend
from mrtool.mining.recommend import Recommender
from mrtool.mining.saved.load import read_results
from mrtool.options.values import require_at_least
from mrtool.output.delivery import Delivery
from mrtool.output.writers.documents import check_report_format
from mrtool.output.writers.suggestions import SuggestionColumns, suggestion_writer
from mrtool.readers.prepare import Data, PathLike, input_paths, prepare


def recommend(
    rules: Any,
    data: Data,
    *,
    top: int = 5,
    sort: str = "confidence",
    taxonomy: PathLike | None = None,
    output: PathLike | None = None,
    format: str | None = None,
    **options: Unpack[Options],
) -> pa.Table | None:
    """Suggest for each basket the `top` items that it lacks, each with the rule behind it.

    `rules` is a file that `mine` wrote, its Result, or a table of that shape. The suggestions come
    as an Arrow table, or with `output` stream to that path.

    >>> rules = mine([["tea", "jam"], ["tea"]], min_count=1)
    >>> recommend(rules, [["tea"]])["item"].to_pylist()
    ['jam']
    """
    require_at_least(top, 1, "--top")
    known = MEASURES["rules"] + tuple(HOLDOUT + name for name in MEASURES["rules"])
    sort, (path, format) = find_measure(sort, known, "--sort"), choose_output(output, format)
    check_report_format(format, "suggestions", "parquet")
    reading, run_options = split_options(options, data)
    others = [os.fspath(one) for one in (rules, taxonomy) if isinstance(one, str | os.PathLike)]
    inputs = [*(input_paths(data) or []), *others]
    if inputs.count("-") > 1:
        raise UsageError("standard input can be read only once; give the rules as a file")
    with (
        running(inputs, path, **run_options) as runner,
        nullcontext() if path is None or not format else Delivery(path, format, runner) as delivery,
    ):
        runner.pin("--top, --sort, --taxonomy or --format", lambda: (top, sort, taxonomy, format))
        saved = read_results(rules, ("count", *USUAL_MEASURES["rules"], sort), runner)
        dataset = prepare(data, reading, runner, keep_ids=True, known_items=saved.names)
        if taxonomy is not None:
            dataset, _ = extend(dataset, os.fspath(taxonomy), reading.ignore_case, runner)
        engine = Recommender(saved, dataset, sort, runner, ignore_case=reading.ignore_case)
        if delivery is None or format is None:
            columns = SuggestionColumns(engine.names, engine.measures)
            return pa.Table.from_batches(
                engine.suggestions(top, columns, runner.stream), columns.schema
            )
        writer = suggestion_writer(format, engine.names, engine.measures)
        delivery.deliver(partial(engine.suggestions, top, writer.encode), writer.chunks)
    return None
