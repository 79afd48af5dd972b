"""The entry point, and the one place where errors and signals become exit statuses."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import click

from mrtool.cli.completion import COMPLETION_VARIABLE
from mrtool.cli.program import program, subcommands
from mrtool.errors import MrtoolError, RunError, UsageError
from mrtool.escape import visible


class _Stopped(BaseException):
    """Unwinds the run on a signal, so that the workers end and scratch is removed."""

    def __init__(self, signal_number: int) -> None:
        self.exit_status = 128 + signal_number


def main() -> NoReturn:
    gc.disable()  # `startup.fast_imports` turns it on again when the library has loaded
    if COMPLETION_VARIABLE in os.environ:
        program.main(prog_name="mrtool", complete_var=COMPLETION_VARIABLE)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores SIGHUP on purpose
            signal.signal(number, _stop)
    status = run(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # Everything is closed by now, and tearing the libraries down would add a tenth to a small run.
    os._exit(status)


def run(words: list[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        _invoke(words)
    except click.exceptions.Exit as ending:
        return ending.exit_code
    except BrokenPipeError:
        return 0
    except _Stopped as stop:
        return stop.exit_status
    except KeyboardInterrupt:  # the user has quit the screen of --tui
        return 128 + signal.SIGINT
    except click.ClickException as error:
        message = f"{error.format_message()} See {_command_named_by(words)} --help."
        return _fail(_hide_passwords(message, words), UsageError.exit_status)
    except MrtoolError as error:
        # The error for ambiguous input knows which options would settle it, but not the command.
        lines_for = getattr(error, "lines", None)
        command = ["mrtool", *(_hide_passwords(word, [word]) for word in words)]
        message, *more_lines = lines_for(command) if lines_for else [str(error)]
        message = _hide_passwords(message, words)
        return _fail(message, error.exit_status, more_lines)
    except MemoryError:
        message = "the machine ran out of memory; lower --memory or raise --support"
        return _fail(message, RunError.exit_status)
    except OSError as error:
        return _fail(str(error), RunError.exit_status)
    return 0


def _invoke(words: list[str]) -> None:
    """Run a command without Click's own `main`, which would make a closed pipe a failure."""
    try:
        with program.make_context("mrtool", list(words)) as context:
            program.invoke(context)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    sys.stdout.flush()


def _command_named_by(words: list[str]) -> str:
    """Return the command that a line starts with, such as "mrtool classify train"."""
    names = ["mrtool"]
    commands = subcommands(program)
    for word in words:
        if word not in commands:
            break
        names.append(word)
        commands = subcommands(commands[word])
    return " ".join(names)


def _hide_passwords(text: str, words: list[str]) -> str:
    """Take the passwords out of a text that may quote some words of the command line."""
    from mrtool.engine.storage.locations import without_password

    for word in words:
        value = word.partition("=")[2] if word.startswith("--") else word
        text = text.replace(value, without_password(value))
    return text


def _stop(signal_number: int, frame: object) -> None:
    signal.signal(signal_number, signal.SIG_IGN)  # a second one must not cut the cleaning short
    raise _Stopped(signal_number)


def _fail(message: str, status: int, more_lines: Sequence[str] = ()) -> int:
    with suppress(OSError):
        print(f"mrtool: {visible(message)}", *map(visible, more_lines), sep="\n", file=sys.stderr)
    return status
