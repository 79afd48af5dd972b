"""Loading the library for a command, as quickly as it can be done."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

# Each keeps a library from starting threads that we never use, so that workers can be forked.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "JE_ARROW_MALLOC_CONF": "background_thread:false"}
# Arrow's own allocator keeps several times the budget of a small run for itself.
_ONE_ALLOCATOR = {"ARROW_DEFAULT_MEMORY_POOL": "system"}


@contextmanager
def prepare_process() -> Iterator[None]:
    """A block in which to import the library."""
    os.environ.update(_ONE_THREAD | _ONE_ALLOCATOR)
    gc.disable()  # collecting while importing finds nothing, and takes a fifth of the time
    yield
    gc.freeze()
    gc.set_threshold(50_000)  # a large model is many small objects, and has no cycles
    gc.enable()


@contextmanager
def started(arguments: dict[str, Any], gives: str | None = "text") -> Iterator[ModuleType]:
    """The API, with `quiet` and `tui` among a command's arguments replaced by their listeners.

    `gives` is what the output is: `results`, a `model`, other `text`, or None if never stdout.
    """
    with prepare_process():
        import mrtool as api
        from mrtool.cli.notes import Notes, print_trace
    is_watched = arguments.pop("tui", False)
    # Results that stream to the same terminal would tear the bar.
    streams_to_terminal = (
        arguments.get("output") == "-"
        and sys.stdout.isatty()
        and arguments.get("format", "text") not in (None, "table")
    )
    has_bar = sys.stderr.isatty() and not streams_to_terminal and not is_watched
    with ExitStack() as stack:
        arguments["listeners"] = [print_trace] if arguments.get("trace") else []
        if not arguments.pop("quiet"):
            arguments["listeners"].append(stack.enter_context(Notes(shows_progress=has_bar)))
        if is_watched:
            from mrtool.cli.watched import watched

            stack.enter_context(watched(arguments, gives))
        yield api
