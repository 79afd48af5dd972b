"""What every command does around its own work: it checks its paths, and starts a runner."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from mrtool.engine import EventLog, Listener, LocalRunner, Runner, Settings
from mrtool.engine.events import RunFinished, RunStarted
from mrtool.engine.storage.locations import absolute, is_postgres, local_path
from mrtool.errors import MrtoolError, UsageError
from mrtool.options.run import EngineOptions, EventOptions, RunOptions
from mrtool.output.destination import Destination
from mrtool.readers.inputs import input_paths, is_spark_frame

_STANDARD_STREAM = "-"


def run_options_for(data: Any, keywords: Mapping[str, Any], *listeners: Listener) -> RunOptions:
    """Return the run options among a command's keywords, with some more listeners.

    If `data` is a Spark DataFrame, the jobs run in its session.
    """
    given = RunOptions.select(keywords)
    if is_spark_frame(data) and given.get("runner") in (None, "spark"):
        given["runner"] = data.sparkSession
    options = RunOptions.from_options(**given)
    return replace(options, listeners=(*options.listeners, *listeners))


def paths_of(*inputs: Any) -> list[str]:
    """Return the paths that some inputs name. None, and data that is in memory, name no path."""
    return [path for one in inputs if one is not None for path in input_paths(one) or []]


@contextmanager
def start_run(
    options: RunOptions, inputs: Sequence[str] = (), output: str | None = None
) -> Iterator[Runner]:
    """Start a runner for a command that reads and writes these paths."""
    refuse_overwrite(inputs, output, "-o")
    refuse_overwrite(inputs, options.checkpoint, "--checkpoint")
    in_use = [*inputs, output]
    refuse_overwrite([*in_use, options.events], options.profile, "--profile")
    engine_keywords = EngineOptions.select(vars(options))
    settings = Settings.from_options(**engine_keywords)
    with ExitStack() as stack:
        listeners = stack.enter_context(open_listeners(options, in_use))
        if options.profile is not None:
            listeners.append(stack.enter_context(_write_profile(options.profile, settings)))
        runner: Runner
        if options.uses_spark:
            from mrtool.api.spark import start_spark_runner

            runner = stack.enter_context(start_spark_runner(options, output, listeners))
        else:
            runner = stack.enter_context(LocalRunner(settings, listeners, inline_small_jobs=True))
        machines = max(1, runner.workers // runner.settings.workers)
        memory_bytes = machines * runner.settings.memory_bytes
        runner.emit(RunStarted(runner.name, runner.workers, memory_bytes))
        yield runner


@contextmanager
def open_listeners(options: EventOptions, in_use: Sequence[str | None]) -> Iterator[list[Listener]]:
    """Yield the user's listeners and the event log, and tell them how the block ends.

    The log may not overwrite any of the paths `in_use`. A block that is interrupted, or that ends
    in an error which is not one of mrtool's, sends no `RunFinished`.
    """
    refuse_overwrite(in_use, options.events, "--events")
    with ExitStack() as stack:
        listeners: list[Listener] = list(options.listeners)
        if options.events is not None:
            listeners.append(stack.enter_context(EventLog(options.events)))

        def announce(event: RunFinished) -> None:
            for listener in listeners:
                listener(event)

        try:
            yield list(listeners)
        except MrtoolError as error:
            announce(RunFinished(str(error)))
            raise
        announce(RunFinished(None))


@contextmanager
def _write_profile(path: str, settings: Settings) -> Iterator[Listener]:
    from mrtool.api.profiler import Profiler

    with Destination(path) as destination:
        profiler = Profiler(settings)
        yield profiler
        destination.write([profiler.finish()])


def refuse_overwrite(in_use: Sequence[str | None], written: str | None, flag: str) -> None:
    """Refuse to write over a path in use, or into a folder that the next run would read."""
    if written is None or written in (_STANDARD_STREAM, os.devnull):
        return
    target = Path(local_path(absolute(written)))
    for path in dict.fromkeys(in_use):
        if not path or path == _STANDARD_STREAM or is_postgres(path):
            continue
        source = Path(local_path(absolute(path)))
        if target == source:
            raise UsageError(f"{flag} {written} would overwrite {path}; choose another path")
        if target.is_relative_to(source):
            raise UsageError(
                f"{flag} {written} is inside {path}, and would be read as input; "
                "choose a path outside it"
            )
