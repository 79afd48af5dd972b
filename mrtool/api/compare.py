"""`compare`: find what differs between two inputs, or between the segments of one."""

import os
from dataclasses import replace
from typing import Any

from mrtool.api.rows import Changes
from mrtool.api.run import paths_of, run_options_for, start_run
from mrtool.comparison.pipeline import Comparer
from mrtool.comparison.result import ChangeReport
from mrtool.comparison.sides import SideReader
from mrtool.errors import GateError, UsageError
from mrtool.mining.saved.load import read_results
from mrtool.options.compare import CompareOptions
from mrtool.options.declare import takes_options
from mrtool.options.output import COMPARISON, OutputOptions
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.output.destination import open_destination
from mrtool.output.formats import choose_output, output_path
from mrtool.output.provenance import IN_MEMORY, Provenance
from mrtool.output.render import render_comparison
from mrtool.output.writers.comparison import changes_table
from mrtool.output.writers.comparison_words import ChangeWords
from mrtool.readers.inputs import Data
from mrtool.readers.sources import STDIN


@takes_options(OutputOptions, CompareOptions, ReadOptions, RunOptions)
def compare(data: Data, new: Data | None = None, **keywords: Any) -> Changes:
    """Compare `new` with the old `data`, or with `by` the segments of `data`.

    The differences are returned strongest first, and are also written to any `output`.
    `rules_file` may be a path or what `mine` returned. With `fail_on_change`, GateError is raised
    after the output is written.

    >>> old, new = [["tea"]] * 50 + [["jam"]] * 50, [["tea"]] * 50 + [["figs"]] * 50
    >>> [(row["consequent"], row["change"]) for row in compare(old, new)]
    [(['jam'], 'less'), (['figs'], 'more')]
    """
    options = CompareOptions.from_keywords(keywords)
    if new is None and options.by is None:
        raise UsageError("there is nothing to compare with; give a second input, or --by COLUMN")
    if new is not None and options.by is not None:
        raise UsageError("--by divides one input; give the inputs as one list, or leave it out")
    output = choose_output(OutputOptions.from_keywords(keywords), COMPARISON)
    read_options = ReadOptions.from_keywords(keywords)
    rules = options.rules_file
    rules_path = rules if isinstance(rules, str | os.PathLike) else None
    inputs = paths_of(data, new, read_options.names, rules_path)
    if inputs.count(STDIN) > 1:
        raise UsageError("standard input can be read only once; give the other input as a file")
    sides = [data] if new is None else [data, new]
    arguments = [path for side in sides for path in paths_of(side) or [IN_MEMORY]]
    stated = [*CompareOptions.options(), *ReadOptions.options()]
    provenance = Provenance("compare", arguments, stated, keywords)
    run_options = run_options_for(data, keywords, provenance)
    with (
        start_run(run_options, inputs, output_path(output)) as runner,
        open_destination(output_path(output), runner.files) as destination,
    ):
        runner.pin("the question", lambda: replace(options, rules_file=rules is not None))
        saved = None if rules is None else read_results(rules, (), runner)
        reader = SideReader(options, read_options, saved.names if saved else None, runner)
        if new is None:
            segments, title = reader.one_input(data, str(options.by))
        else:
            segments, title = reader.two_inputs(data, new), ""
        comparer = Comparer(segments, float(options.significant), runner)
        changes, summary = comparer.seek() if saved is None else comparer.check(saved)
        tested = list(comparer.summaries().values())
        layout = segments.dataset.plan.layout
        report = ChangeReport(changes, tested, title, layout, summary, options.top)
        if output and destination:
            destination.write(render_comparison(report, output, provenance))
        runner.emit(summary)
    if options.fail_on_change and summary.found:
        strongest = ChangeWords(report).evidence(changes[0])
        raise GateError(f"--fail-on-change found a difference: {strongest}")
    return Changes(changes_table(report))
