"""`recommend`: suggest items for new baskets, from rules or from past orders."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.api.rows import Suggestions
from mrtool.api.run import paths_of, run_options_for, start_run
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.errors import UsageError
from mrtool.mining.events import GroupRulesSkipped
from mrtool.mining.measures import CONSEQUENT_GROUPS, DEFAULT_MEASURES, NAMED_MEASURES, WEIGHT
from mrtool.mining.query.measure_names import find_measure
from mrtool.mining.recommend import backtest
from mrtool.mining.recommend.baskets import (
    read_baskets,
    single_items,
    with_groups,
    without_suggestions_of,
)
from mrtool.mining.recommend.history import LEARNT_MEASURES, learn_rules, named_as_in
from mrtool.mining.recommend.recommender import Recommender
from mrtool.mining.saved.load import SavedResults, holds_results, read_results
from mrtool.options.declare import takes_options
from mrtool.options.output import BACKTEST, SUGGESTIONS, OutputOptions
from mrtool.options.read import ReadOptions
from mrtool.options.recommend import RecommendOptions
from mrtool.options.run import RunOptions
from mrtool.output.delivery import open_delivery
from mrtool.output.destination import open_destination
from mrtool.output.formats import choose_output, output_path
from mrtool.output.provenance import IN_MEMORY, Provenance
from mrtool.output.render import render_backtest
from mrtool.output.writers.suggestions import SuggestionColumns, suggestion_writer
from mrtool.readers.inputs import Data, input_paths, is_spark_frame, source_name
from mrtool.readers.prepare import prepare
from mrtool.readers.sources import STDIN

_FOR_ANY_BASKETS = ("ignore_case", "missing_values", "encoding")
"""These options for reading still apply to baskets that are not laid out as the history is."""


@takes_options(OutputOptions, RecommendOptions, ReadOptions, RunOptions)
def recommend(
    rules: Any, data: Data | None = None, **keywords: Any
) -> Suggestions | backtest.Backtest | None:
    """Suggest for each basket the `top` items that it lacks, each with the rule behind it.

    `rules` is past orders to learn from, or else rules: a file that `mine` wrote, its Result, or a
    table of that shape. The suggestions are returned, with the methods of an Arrow table, or with
    `output` stream to that path. With `backtest`, a `Backtest` is returned.

    >>> orders = [["tea", "jam"], ["bread", "butter"]] * 20
    >>> recommend(orders, [["tea"]], top=1)["item"].to_pylist()
    ['jam']
    """
    options = RecommendOptions.from_keywords(keywords)
    if options.per_item and data is not None:
        raise UsageError("--per-item gives a list for every item; leave out BASKETS")
    if data is None and not (options.per_item or options.backtest):
        raise UsageError("there is nothing to suggest for; give BASKETS, or --per-item")
    kind = BACKTEST if options.backtest else SUGGESTIONS
    output = choose_output(OutputOptions.from_keywords(keywords), kind)
    read_options = ReadOptions.from_keywords(keywords)
    inputs = paths_of(rules, data, options.taxonomy, read_options.names)
    if inputs.count(STDIN) > 1:
        raise UsageError("standard input can be read only once; give the rules as a file")
    stated = [*RecommendOptions.options(), *ReadOptions.options()]
    given = [one for one in (rules, data) if one is not None]
    arguments = [path for one in given for path in paths_of(one) or [IN_MEMORY]]
    provenance = Provenance("recommend", arguments, stated, keywords)
    run_options = run_options_for(rules if is_spark_frame(rules) else data, keywords, provenance)
    with start_run(run_options, inputs, output_path(output)) as runner:
        format_name = output.format if output else None
        runner.pin("--top, --sort, --taxonomy or --format", lambda: (options, format_name))
        inputs_reader = _Inputs(options, read_options, runner)
        if options.backtest:
            with open_destination(output_path(output), runner.files) as destination:
                result = inputs_reader.backtest(rules, data)
                if output and destination:
                    destination.write([render_backtest(result, output.format, provenance)])
            return result
        with open_delivery(output, runner) as delivery:
            recommender = inputs_reader.recommender(*inputs_reader.read(rules, data))
            columns = SuggestionColumns(
                recommender.names, recommender.measures, recommender.is_weighted
            )
            if delivery is None:
                batches = recommender.suggestions(options.top, columns, runner.stream)
                return Suggestions(pa.Table.from_batches(batches, columns.schema))
            heading = "With" if options.per_item else "Basket"
            writer = suggestion_writer(
                delivery.format, columns, heading, provenance, delivery.scratch
            )
            delivery.deliver(
                partial(recommender.suggestions, options.top, writer.encode), writer.chunks
            )
    return None


@dataclass(frozen=True)
class _Inputs:
    """Reads or learns the rules of one run, and makes its baskets ready for them."""

    options: RecommendOptions
    read_options: ReadOptions
    runner: Runner

    def read(self, rules: Any, data: Data | None) -> tuple[SavedResults, Dataset]:
        """Return the rules, and the baskets to suggest for."""
        if holds_results(rules, self.runner, if_blank=True):
            return self._from_rules(rules, data)
        return self._from_history(rules, data)

    def recommender(self, rules: SavedResults, baskets: Dataset) -> Recommender:
        ignore_case = self.read_options.ignore_case
        if self.options.taxonomy is not None:
            path = self.options.taxonomy
            baskets = with_groups(baskets, rules, path, self.runner, ignore_case=ignore_case)
        sort = self._sort or (WEIGHT if WEIGHT in rules.measures else "confidence")
        return Recommender(
            rules,
            baskets,
            sort,
            self.runner,
            ignore_case=ignore_case,
            ignores_base_rates=self.options.per_item,
        )

    def backtest(self, rules: Any, data: Data | None) -> backtest.Backtest:
        runner, top = self.runner, self.options.top
        saved, baskets = self.read(rules, data)
        hidden = backtest.hide_items(baskets, source_name(rules if data is None else data), runner)
        best_sellers = Recommender(
            backtest.best_seller_rules(saved, baskets),
            hidden,
            WEIGHT,
            runner,
            ignore_case=self.read_options.ignore_case,
        )
        own, plain = (
            backtest.count_hits(one, baskets, hidden.baskets, top, runner)
            for one in (self.recommender(saved, hidden), best_sellers)
        )
        return backtest.Backtest(hidden.baskets, top, *own, best_sellers=plain)

    @property
    def _sort(self) -> str | None:
        sort = self.options.sort
        return None if sort is None else find_measure(sort, NAMED_MEASURES, "--sort")

    def _from_rules(self, rules: Any, data: Data | None) -> tuple[SavedResults, Dataset]:
        runner = self.runner
        if self.read_options.weight_column is not None:
            raise UsageError(
                "--weight-column does not apply, as each row gets one list; leave it out"
            )
        if data is None and self.options.backtest:
            raise UsageError("a backtest of rules needs later orders to try them on; give BASKETS")
        measures = ("count", *DEFAULT_MEASURES["rules"], self._sort or WEIGHT, CONSEQUENT_GROUPS)
        saved = read_results(rules, measures, runner)
        has_groups = saved.measures.pop(CONSEQUENT_GROUPS, np.empty(0)) > 0
        if self.options.taxonomy is None and has_groups.any():
            runner.emit(GroupRulesSkipped(int(has_groups.sum())))
            saved = saved.take(np.flatnonzero(~has_groups))
        if WEIGHT in saved.measures:
            saved = without_suggestions_of(saved, self.read_options.drop_item)
        if data is None:
            return saved, single_items(saved, runner)
        return saved, read_baskets(data, self.read_options, saved.names, runner)

    def _from_history(self, orders: Data, data: Data | None) -> tuple[SavedResults, Dataset]:
        runner, name = self.runner, source_name(orders)
        if self.options.taxonomy is not None:
            raise UsageError(f"--taxonomy is for rules, and {name} has orders; leave it out")
        if data is not None and input_paths(data) and holds_results(data, runner):
            raise UsageError(f"{source_name(data)} has rules; give it before the baskets")
        if self._sort not in (None, *LEARNT_MEASURES):
            raise UsageError(
                f"--sort {self._sort} is for saved rules; with past orders, choose from "
                f"{', '.join(LEARNT_MEASURES)}"
            )
        is_divided = data is None and self.options.backtest
        with runner.secondary_input("the history"):
            history = prepare(orders, self.read_options, runner, keep_details=is_divided)
        if is_divided:
            earlier, later = backtest.divide_history(history, runner)
            return learn_rules(earlier, name, runner), later
        rules = learn_rules(history, name, runner)
        if data is None:
            return rules, single_items(rules, runner)
        # An item that was dropped from the history is in no rule, but a backtest could hide it.
        dropped = self.read_options.drop_item if self.options.backtest else ()
        options = replace(self.read_options, weight_column=None, drop_item=dropped)
        try:
            baskets = read_baskets(data, options, rules.names, runner)
        except UsageError:  # An option names a column or a sheet that only the history has.
            if not input_paths(data):  # It may be an iterator, which can be tried only once.
                raise
            options = ReadOptions(**{name: getattr(options, name) for name in _FOR_ANY_BASKETS})
            baskets = read_baskets(data, options, rules.names, runner)
        return rules, named_as_in(history, baskets)
