"""Finding what kind of file `view` has been given, and loading it."""

import io
import re
from dataclasses import replace

from mrtool.api.run import start_run
from mrtool.classifier.model_file import FORMAT, read_model
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.mining.measures import BasketTotals
from mrtool.mining.saved.load import read_in_full
from mrtool.options.run import RunOptions
from mrtool.output.terminal.results import print_results, screen_rows
from mrtool.readers.sources import STDIN, TextSample, examine, find_inputs
from mrtool.tui.state.build_table import table_from_model, table_from_saved
from mrtool.tui.state.log import TimedEvent, read_log
from mrtool.tui.state.result_table import ALL_MEASURES, ResultTable
from mrtool.tui.state.run import RunState

_START_OF_LOG = re.compile(r'\s*\{\s*"event"\s*:')
_MARK_OF_MODEL = re.compile(rf'"format"\s*:\s*"{FORMAT}"')


def load(path: str, memory: str | None = None) -> ResultTable | list[TimedEvent]:
    """Return the events of a log, or else the table of a model or of saved results."""
    with start_run(RunOptions.from_options(memory=memory, workers=1)) as runner:
        if path != STDIN and runner.files.kind(path) == "folder":
            return _load_saved_results(path, path, runner)
        sample = examine(find_inputs([path], runner.files)[0], runner)
        source = sample.source  # for standard input, its path is that of a copy
        if _START_OF_LOG.match(sample.text):
            return _load_log(sample, runner)
        if _MARK_OF_MODEL.search(sample.text):
            return table_from_model(source.name, read_model(source.path))
        return _load_saved_results(source.path, source.name, runner)


def load_results(path: str, memory: str | None = None) -> ResultTable:
    """Return the table of the results, or the model, that a run has just saved."""
    table = load(path, memory)
    assert isinstance(table, ResultTable)
    return table


def print_best(path: str, sort: str | None, top: int | None, baskets: int) -> int:
    """Print what a run without --tui would have, from the results that were saved for exploring.

    That is all of them with `top`, and otherwise a screenful of the best. Return how many it was.
    """
    table = load_results(path)
    max_lines = None if top else screen_rows()
    best = table.best(table.initial_view(sort).sort, max_lines or len(table))
    result_schema = replace(table.result_schema, totals=BasketTotals(baskets))
    return print_results(result_schema, [best], max_lines)


def _load_saved_results(path: str, name: str, runner: Runner) -> ResultTable:
    try:
        saved = read_in_full(path, ALL_MEASURES, runner)
    except InputError as error:
        # The reader's remedy speaks only of results, and `view` takes more than those.
        cause, _, _ = str(error).replace(path, name).rpartition("; ")
        remedy = "give results of mine, a model, or the log of --events"
        raise InputError(f"{cause}; {remedy}") from error
    return table_from_saved(replace(saved, source=name))


def _load_log(sample: TextSample, runner: Runner) -> list[TimedEvent]:
    source = sample.source
    with runner.files.open(source.path) as file:
        lines = io.BytesIO(b"".join(source.chunks(file)))
    events = read_log(lines, source.name)
    try:
        RunState().advance(events, 0)  # each event may be sound, and yet not fit the others
    except (ValueError, IndexError, KeyError, OverflowError, ZeroDivisionError) as error:
        raise InputError(
            f"{source.name} is damaged, as its events do not fit together; log the run again"
        ) from error
    return events
