"""Calling the library for a command: loading it quickly, and showing what it says."""

import gc
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import mrtool
from mrtool.cli.product import Product
from mrtool.options.output import STDOUT
from mrtool.options.run import TerminalOptions

# Each keeps a library from starting threads that we never use, so that workers can be forked.
_NO_THREADS = {"OPENBLAS_NUM_THREADS": "1", "JE_ARROW_MALLOC_CONF": "background_thread:false"}
# Arrow's own allocator would keep several times the budget of a small run for itself.
_SYSTEM_ALLOCATOR = {"ARROW_DEFAULT_MEMORY_POOL": "system"}


@contextmanager
def fast_imports() -> Iterator[None]:
    """Set the process up for a command. Import the library inside this block."""
    os.environ.update(_NO_THREADS | _SYSTEM_ALLOCATOR)
    gc.disable()  # collecting while importing finds nothing, and takes a fifth of the time
    yield
    gc.freeze()
    gc.set_threshold(50_000)  # a large model is many small objects, and has no cycles
    gc.enable()


def call(
    function_name: str,
    arguments: Sequence[Any],
    options: Mapping[str, Any],
    product: Product,
    *,
    has_notes: bool = True,
) -> Any:
    """Call a function of the package `mrtool` with a command's options, and return its result.

    The output is by default stdout. `--quiet` and `--tui` become the function's listeners. Without
    `has_notes`, the function has nothing to say on stderr, and only `--tui` listens to it.
    """
    with fast_imports():
        function = getattr(mrtool, function_name)
        from mrtool.cli.listeners import NotePrinter, print_trace

    terminal = TerminalOptions.from_keywords(options)
    terminal_only = TerminalOptions.select(options)
    keywords = {name: value for name, value in options.items() if name not in terminal_only}
    if product is not Product.FILES:
        keywords.setdefault("output", STDOUT)
    with ExitStack() as stack:
        listeners: list[Any] = [print_trace] if keywords.get("trace") else []
        if has_notes and not terminal.quiet:
            shows_progress = not terminal.tui and _terminal_is_free(keywords, product)
            listeners.append(stack.enter_context(NotePrinter(shows_progress=shows_progress)))
        if listeners:
            keywords["listeners"] = listeners
        if terminal.tui:
            from mrtool.cli.tui import watch_in_tui

            keywords = stack.enter_context(watch_in_tui(arguments, keywords, product))
        return function(*arguments, **keywords)


def _terminal_is_free(keywords: Mapping[str, Any], product: Product) -> bool:
    """Tell whether there is a terminal for a progress bar, with no output streaming across it."""
    is_table = product.has_formats and keywords.get("format") in (None, "table")
    streams_to_terminal = keywords.get("output") == STDOUT and sys.stdout.isatty() and not is_table
    return sys.stderr.isatty() and not streams_to_terminal
