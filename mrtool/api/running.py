"""What every command does before its own work: check its paths, and start a runner."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypedDict, Unpack

from mrtool.data.options import Reading, ReadOptions
from mrtool.data.prepare import PathLike
from mrtool.engine import EventLog, Listener, LocalRunner, Runner, Settings
from mrtool.errors import UsageError
from mrtool.mining.asking.parsing import choose
from mrtool.output.destination import Destination


class RunOptions(TypedDict, total=False):
    """How to run. None means the default. Sizes are bytes, or text such as "256M"."""

    workers: int | None
    memory: int | str | None
    scratch: PathLike | None
    split_size: int | str | None
    reducers: int | None
    sort_factor: int | None
    checkpoint: PathLike | None
    runner: str
    events: PathLike | None
    profile: PathLike | None
    listeners: Sequence[Listener]


class Options(Reading, RunOptions, total=False):
    """How to read the input, and how to run."""


def split_options(options: Options) -> tuple[ReadOptions, RunOptions]:
    reading: Any = {
        name: value for name, value in options.items() if name in Reading.__annotations__
    }
    others: Any = {name: value for name, value in options.items() if name not in reading}
    return ReadOptions.from_options(**reading), others


@contextmanager
def running(
    inputs: Sequence[str], output: str | None, /, **options: Unpack[RunOptions]
) -> Iterator[Runner]:
    """A runner for a command that reads and writes these paths."""
    if unknown := set(options) - set(RunOptions.__annotations__):
        raise TypeError(f"{min(unknown)} is not an option; options keep their command-line names")
    choose(options.pop("runner", "local"), ("local",), "--runner")
    listeners, events = list(options.pop("listeners", ())), options.pop("events", None)
    profile = options.pop("profile", None)
    settings = Settings.from_options(**options)  # type: ignore[misc]
    protect(inputs, output, "-o")
    protect(inputs, settings.checkpoint, "--checkpoint")
    with ExitStack() as stack:
        if events is not None:
            protect([*inputs, output or "-"], os.fspath(events), "--events")
            listeners.append(stack.enter_context(EventLog(events)))
        if profile is not None:
            others = [*inputs, output or "-", os.fspath(events or "-")]
            protect(others, os.fspath(profile), "--profile")
            listeners.append(stack.enter_context(_profiling(os.fspath(profile), settings)))
        yield stack.enter_context(LocalRunner(settings, listeners, inline_small_jobs=True))


@contextmanager
def _profiling(path: str, settings: Settings) -> Iterator[Listener]:
    from mrtool.api.profiling import Profiler

    with Destination(path) as destination:
        yield (profiler := Profiler(settings))
        destination.write([profiler.text()])


def protect(paths: Sequence[str], written: str | None, option: str) -> None:
    """Refuse to write over an input, or into a folder that the next run would read it from."""
    if written is None or written in ("-", os.devnull):
        return
    target = Path(os.path.realpath(written))
    for path in set(paths) - {"-"}:
        if target == Path(os.path.realpath(path)):
            raise UsageError(f"{option} {written} would overwrite {path}; choose another path")
        if target.is_relative_to(os.path.realpath(path)):
            raise UsageError(
                f"{option} {written} is inside {path}, and would be read as input; "
                "choose a path outside it"
            )
