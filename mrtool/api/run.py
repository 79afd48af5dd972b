"""What every command does before its own work: check its paths, and start a runner."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypedDict, Unpack

from mrtool.engine import EventLog, Listener, LocalRunner, Runner, Settings
from mrtool.engine.events import RunFinished, RunStarted
from mrtool.engine.storage.locations import absolute, local_path
from mrtool.errors import MrtoolError, UsageError
from mrtool.options.reading import Reading, ReadOptions
from mrtool.options.values import Texts, choose
from mrtool.output.destination import Destination
from mrtool.readers.inputs import is_spark_frame
from mrtool.readers.prepare import PathLike

_PLACE = ("runner", "master", "spark_conf", "spark_timeout")


class RunOptions(TypedDict, total=False):
    """How to run. None means the default. Sizes are bytes, or text such as "256M"."""

    workers: int | None
    memory: int | str | None
    scratch: PathLike | None
    split_size: int | str | None
    reducers: int | None
    sort_factor: int | None
    checkpoint: PathLike | None
    runner: Any
    """The name of one, or a SparkSession."""
    master: str | None
    spark_conf: Mapping[str, object] | Texts
    spark_timeout: float | None
    events: PathLike | None
    profile: PathLike | None
    listeners: Sequence[Listener]


class Options(Reading, RunOptions, total=False):
    """How to read the input, and how to run."""


def options_among(options: Mapping[str, Any], kind: type) -> tuple[Any, Any]:
    """Those that a TypedDict declares, and the others."""
    own = {name: value for name, value in options.items() if name in kind.__annotations__}
    return own, {name: value for name, value in options.items() if name not in own}


def split_options(options: Options, data: Any = None) -> tuple[ReadOptions, RunOptions]:
    """A Spark DataFrame brings its own session."""
    reading, others = options_among(options, Reading)
    if is_spark_frame(data) and others.get("runner") in (None, "spark"):
        others["runner"] = data.sparkSession
    return ReadOptions.from_options(**reading), others


@contextmanager
def running(
    inputs: Sequence[str], output: str | None, /, **options: Unpack[RunOptions]
) -> Iterator[Runner]:
    """A runner for a command that reads and writes these paths."""
    if unknown := set(options) - set(RunOptions.__annotations__):
        raise TypeError(f"{min(unknown)} is not an option; options keep their command-line names")
    given: dict[str, Any] = dict(options)
    place = {name: given.pop(name, None) for name in _PLACE}
    listeners, events = list(given.pop("listeners", ())), given.pop("events", None)
    profile = given.pop("profile", None)
    is_local, settings = _is_local(**place), Settings.from_options(**given)
    protect(inputs, output, "-o")
    protect(inputs, settings.checkpoint, "--checkpoint")
    with ExitStack() as stack:
        listeners = stack.enter_context(listening(listeners, events, [*inputs, output or "-"]))
        if profile is not None:
            others = [*inputs, output or "-", os.fspath(events or "-")]
            protect(others, os.fspath(profile), "--profile")
            listeners.append(stack.enter_context(_profiling(os.fspath(profile), settings)))
        runner: Runner
        if is_local:
            runner = stack.enter_context(LocalRunner(settings, listeners, inline_small_jobs=True))
        else:
            from mrtool.api.spark import spark_runner

            runner = stack.enter_context(spark_runner(output, listeners, given, **place))
        machines = max(1, runner.workers // runner.settings.workers)
        runner.emit(
            RunStarted(runner.name, runner.workers, machines * runner.settings.memory_bytes)
        )
        yield runner


@contextmanager
def listening(
    listeners: Sequence[Listener], events: PathLike | None, others: Sequence[str]
) -> Iterator[list[Listener]]:
    """The listeners, with a log that is none of the other files. They hear how the block ends."""
    if events is not None:
        protect(others, os.fspath(events), "--events")
    with nullcontext() if events is None else EventLog(events) as log:
        everyone: list[Listener] = [*listeners, log] if log else [*listeners]
        ending = None
        try:
            yield list(everyone)
            ending = RunFinished(None)
        except MrtoolError as error:
            ending = RunFinished(str(error))
            raise
        finally:
            if ending:
                for listener in everyone:
                    listener(ending)


def _is_local(runner: Any, **for_spark: object) -> bool:
    """An option that only Spark has is enough to choose it."""
    named = [name for name, value in for_spark.items() if value not in (None, [], {})]
    if not isinstance(runner, str):
        if runner is not None and not type(runner).__module__.startswith("pyspark."):
            raise UsageError(f"runner is {runner!r}; give 'local', 'spark' or a SparkSession")
        return runner is None and not named
    is_local = choose(runner, ("local", "spark"), "--runner") == "local"
    if is_local and named:
        raise UsageError(f"--{named[0].replace('_', '-')} is for Spark; give --runner spark")
    return is_local


@contextmanager
def _profiling(path: str, settings: Settings) -> Iterator[Listener]:
    from mrtool.api.profiler import Profiler

    with Destination(path) as destination:
        yield (profiler := Profiler(settings))
        destination.write([profiler.text()])


def protect(paths: Sequence[str], written: str | None, option: str) -> None:
    """Refuse to write over an input, or into a folder that the next run would read it from."""
    if written is None or written in ("-", os.devnull):
        return
    target = Path(local_path(absolute(written)))
    for path in set(paths) - {"-"}:
        if target == (source := Path(local_path(absolute(path)))):
            raise UsageError(f"{option} {written} would overwrite {path}; choose another path")
        if target.is_relative_to(source):
            raise UsageError(
                f"{option} {written} is inside {path}, and would be read as input; "
                "choose a path outside it"
            )
