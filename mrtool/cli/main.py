"""The program: its commands, and the one place where errors become exit statuses."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from mrtool.cli import completion
from mrtool.cli.classify import classify
from mrtool.cli.evaluate import evaluate
from mrtool.cli.generate import generate
from mrtool.cli.helping import PlainCommand, PlainGroup
from mrtool.cli.init import init
from mrtool.cli.mine import mine
from mrtool.cli.parsing import command_for
from mrtool.cli.recommend import recommend
from mrtool.cli.simulate import simulate
from mrtool.cli.view import view
from mrtool.errors import MrtoolError
from mrtool.escape import visible
from mrtool.version import __version__

app = typer.Typer(
    cls=PlainGroup,
    pretty_exceptions_enable=False,
    rich_markup_mode="rich",
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (init, mine, recommend, evaluate, simulate, generate, view):
    app.command(cls=PlainCommand)(command)
app.add_typer(classify, name="classify")


class _Stopped(BaseException):
    """Unwinds the run on a signal, so that workers end and scratch is removed."""

    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"mrtool {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Exact association rules, and rule classifiers, from order lines, baskets and tables.

    Start with: mrtool mine orders.csv
    """


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        # Typer's own main function would turn a closed pipe into a failure.
        group, wants_help = command_for(app, arguments), arguments in ([], ["classify"])
        with group.make_context("mrtool", arguments + ["--help"] * wants_help) as context:
            group.invoke(context)
        sys.stdout.flush()
    except typer.Exit as ending:
        return ending.exit_code
    except BrokenPipeError:
        return 0
    except _Stopped as stop:
        return stop.exit_status
    except KeyboardInterrupt:  # the user has quit the screen of --tui
        return 128 + signal.SIGINT
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} See {_command_of(arguments)} --help.", 2)
    except MrtoolError as error:
        # Ambiguous input knows the options that would settle it, and only we know the command.
        with_command = getattr(error, "with_command", None)
        message = with_command(["mrtool", *arguments]) if with_command else str(error)
        return _fail(message, error.exit_status)
    except MemoryError:
        return _fail("the machine ran out of memory; lower --memory or raise --support", 1)
    except OSError as error:
        return _fail(str(error), 1)
    return 0


def main() -> NoReturn:
    gc.disable()  # until a command has loaded the library
    if completion.VARIABLE in os.environ:
        completion.complete(app)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    status = run(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # All is closed by now, and tearing the libraries down would add a tenth to a small run.
    os._exit(status)


def _command_of(arguments: list[str]) -> str:
    words, command = ["mrtool"], typer.main.get_command(app)
    for word in arguments:
        if word not in getattr(command, "commands", ()):
            break
        words, command = [*words, word], command.commands[word]  # type: ignore[attr-defined]
    return " ".join(words)


def _stop(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # a second one must not cut the cleaning short
    raise _Stopped(number)


def _fail(message: str, status: int) -> int:
    with suppress(OSError):
        print(f"mrtool: {visible(message)}", file=sys.stderr)
    return status
