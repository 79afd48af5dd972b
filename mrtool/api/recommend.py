"""`recommend`: use rules to suggest items for new baskets."""

import os
from functools import partial
from typing import Any

import pyarrow as pa

from mrtool.api.rows import Suggestions
from mrtool.api.run import paths_of, run_options_for, start_run
from mrtool.errors import UsageError
from mrtool.mining.measures import DEFAULT_MEASURES, NAMED_MEASURES
from mrtool.mining.query.measure_names import find_measure
from mrtool.mining.query.taxonomy import apply_taxonomy
from mrtool.mining.recommend import Recommender
from mrtool.mining.saved.load import read_results
from mrtool.options.declare import takes_options
from mrtool.options.output import SUGGESTIONS, OutputOptions
from mrtool.options.read import ReadOptions
from mrtool.options.recommend import RecommendOptions
from mrtool.options.run import RunOptions
from mrtool.output.delivery import open_delivery
from mrtool.output.formats import choose_output, output_path
from mrtool.output.provenance import IN_MEMORY, Provenance
from mrtool.output.writers.suggestions import SuggestionColumns, suggestion_writer
from mrtool.readers.inputs import Data
from mrtool.readers.prepare import prepare
from mrtool.readers.sources import STDIN


@takes_options(OutputOptions, RecommendOptions, ReadOptions, RunOptions)
def recommend(rules: Any, data: Data, **keywords: Any) -> Suggestions | None:
    """Suggest for each basket the `top` items that it lacks, each with the rule behind it.

    `rules` is a file that `mine` wrote, its Result, or a table of that shape. The suggestions are
    returned, with the methods of an Arrow table, or with `output` stream to that path.

    >>> import mrtool
    >>> rules = mrtool.mine([["tea", "jam"], ["tea"]], min_count=1)
    >>> recommend(rules, [["tea"]])["item"].to_pylist()
    ['jam']
    """
    options = RecommendOptions.from_keywords(keywords)
    sort = find_measure(options.sort, NAMED_MEASURES, "--sort")
    output = choose_output(OutputOptions.from_keywords(keywords), SUGGESTIONS)
    read_options = ReadOptions.from_keywords(keywords)
    ignore_case = read_options.ignore_case
    if read_options.weight_column is not None:
        raise UsageError("--weight-column does not apply, as each row gets one list; leave it out")
    inputs = paths_of(data, options.taxonomy, read_options.names)
    if isinstance(rules, str | os.PathLike):
        inputs.append(os.fspath(rules))
    if inputs.count(STDIN) > 1:
        raise UsageError("standard input can be read only once; give the rules as a file")
    stated = [*RecommendOptions.options(), *ReadOptions.options()]
    rule_file = rules if isinstance(rules, str | os.PathLike) else IN_MEMORY
    arguments = [rule_file, *(paths_of(data) or [IN_MEMORY])]
    provenance = Provenance("recommend", arguments, stated, keywords)
    with (
        start_run(
            run_options_for(data, keywords, provenance), inputs, output_path(output)
        ) as runner,
        open_delivery(output, runner) as delivery,
    ):
        format_name = output.format if output else None
        runner.pin("--top, --sort, --taxonomy or --format", lambda: (options, format_name))
        saved = read_results(rules, ("count", *DEFAULT_MEASURES["rules"], sort), runner)
        dataset = prepare(data, read_options, runner, keep_ids=True, known_items=saved.names)
        if options.taxonomy is not None:
            dataset, _ = apply_taxonomy(dataset, options.taxonomy, ignore_case, runner)
        recommender = Recommender(saved, dataset, sort, runner, ignore_case=ignore_case)
        if delivery is None:
            columns = SuggestionColumns(recommender.names, recommender.measures)
            batches = recommender.suggestions(options.top, columns, runner.stream)
            return Suggestions(pa.Table.from_batches(batches, columns.schema))
        writer = suggestion_writer(
            delivery.format, recommender.names, recommender.measures, provenance, delivery.scratch
        )
        delivery.deliver(
            partial(recommender.suggestions, options.top, writer.encode), writer.chunks
        )
    return None
