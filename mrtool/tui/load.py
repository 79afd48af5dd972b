"""What kind of file `view` has been given, and loading it."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace

from mrtool.api.run import start_run
from mrtool.classifier.model_file import FORMAT, read_model
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.mining.measures import SIDES
from mrtool.mining.saved.load import read_results
from mrtool.options.reading import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.output.writers import table
from mrtool.readers.sources import STDIN, TextSample, examine, find_inputs
from mrtool.tui.state.log import Timed, read_log
from mrtool.tui.state.result_table import ALL_MEASURES, ResultTable
from mrtool.tui.state.run import RunState


def load(path: str, memory: str | None = None) -> ResultTable | list[Timed]:
    with start_run(RunOptions.from_options(memory=memory, workers=1)) as runner:
        name = path
        if path == STDIN or runner.files.kind(path) != "folder":
            sample = examine(find_inputs([path], runner.files)[0], ReadOptions(), runner)
            name, path = sample.source.name, sample.source.path
            if re.match(r'\s*\{\s*"event"\s*:', sample.text):
                return _checked(read_log(_lines(sample, runner), name), name)
            if re.search(rf'"format"\s*:\s*"{FORMAT}"', sample.text):
                return ResultTable.of_model(name, read_model(path))
        try:
            saved = read_results(path, ALL_MEASURES, runner, tuple(SIDES))
        except InputError as error:
            cause = str(error).replace(path, name).rpartition("; ")[0]
            raise InputError(
                f"{cause}; give results of mine, a model, or the log of --events"
            ) from error
        return ResultTable.of_saved(replace(saved, source=name))


def print_best(path: str, sort: str | None, top: int | None) -> None:
    """What a terminal is left with, of results that were saved for the explorer."""
    shelf, lines = load(path), None if top else table.screen_rows()
    assert isinstance(shelf, ResultTable)
    table.show(shelf.legend, [shelf.take(shelf.chosen(shelf.first_choice(sort))[:lines])], lines)


def _lines(sample: TextSample, runner: Runner) -> Iterator[bytes]:
    with runner.files.open(sample.source.path) as file:
        return io.BytesIO(b"".join(sample.source.chunks(file)))


def _checked(events: list[Timed], name: str) -> list[Timed]:
    """Each event may be sound, and yet not fit the others."""
    try:
        RunState().advance(events, 0)
    except (ValueError, IndexError, KeyError, OverflowError, ZeroDivisionError) as error:
        raise InputError(
            f"{name} is damaged, as its events do not fit together; log the run again"
        ) from error
    return events
