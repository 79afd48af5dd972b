"""Loading the library for a command, as quickly as it can be done."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

# Each keeps a library from starting threads that we never use, so that workers can be forked.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "JE_ARROW_MALLOC_CONF": "background_thread:false"}
# Arrow's own allocator keeps several times the budget of a small run for itself.
_ONE_ALLOCATOR = {"ARROW_DEFAULT_MEMORY_POOL": "system"}


@contextmanager
def started(arguments: dict[str, Any]) -> Iterator[ModuleType]:
    """The API, with `quiet` among a command's arguments replaced by the listeners that it means."""
    os.environ.update(_ONE_THREAD | _ONE_ALLOCATOR)
    gc.disable()  # collecting while importing finds nothing, and takes a fifth of the time
    from mrtool import api
    from mrtool.cli.notes import Notes, print_trace

    gc.freeze()
    gc.set_threshold(50_000)  # a large model is many small objects, and has no cycles
    gc.enable()
    arguments["listeners"] = [print_trace] if arguments.get("trace") else []
    if arguments.pop("quiet"):
        yield api
        return
    # Results that stream to the same terminal would tear the bar.
    streams_to_terminal = (
        arguments.get("output") == "-"
        and sys.stdout.isatty()
        and arguments.get("format", "text") not in (None, "table")
    )
    with Notes(shows_progress=sys.stderr.isatty() and not streams_to_terminal) as notes:
        arguments["listeners"].append(notes)
        yield api
