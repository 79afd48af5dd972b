"""The man pages, made from the commands' own definitions. `make man` writes them."""

import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from mrtool.cli.command import Argument, Command, describe, flags_of
from mrtool.cli.program import all_commands
from mrtool.mining.measures import DESCRIPTIONS
from mrtool.options.values import MEASURE
from mrtool.version import __version__

_GATE_FLAGS = ("--min-accuracy", "--require", "--max-seconds")
_ENVIRONMENT = {
    "MRTOOL_CACHE_DIR": "Where compiled kernels are kept. Default: ~/.cache/mrtool.",
    "TMPDIR": "The default for --scratch.",
    "NO_COLOR": "If it is set, nothing is coloured.",
}
# Hyphens and quotes must stay those of the keyboard, so that a command can be pasted.
_ESCAPES = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "~": r"\(ti"}


def pages() -> dict[str, str]:
    """Return the text of each page by the name of its file."""
    commands = all_commands()
    return {
        f"{_page_name(name)}.1": "".join(f"{line}\n" for line in _page_lines(name, commands))
        for name in commands
    }


def _page_lines(name: str, commands: dict[str, click.Command]) -> Iterator[str]:
    command = commands[name]
    below = {key: one for key, one in commands.items() if key.startswith(f"{name} ")}
    leaves = {key: one for key, one in below.items() if isinstance(one, Command)}
    arguments = command.arguments if isinstance(command, Command) else []
    paragraphs, examples = _split_help(command)
    summary = paragraphs[0][0].lower() + paragraphs[0][1:].rstrip(".")

    yield f'.TH {_page_name(name).upper()} 1 "" "mrtool {__version__}" "User Commands"'
    yield from (".nh", ".ad l", ".SH NAME")
    yield f"{_escape(_page_name(name))} \\- {_escape(summary)}"
    yield from (".SH SYNOPSIS", f".B {name}")
    synopsis = [_italic("COMMAND")] if below else []
    yield " ".join([*synopsis, f"[{_italic('OPTION')}]...", *map(_argument_usage, arguments)])
    yield ".SH DESCRIPTION"
    yield "\n.PP\n".join(map(_escape, paragraphs))
    yield from _definitions("ARGUMENTS", {_italic(one.metavar): one.help for one in arguments})
    yield from _definitions(
        "COMMANDS", {_reference(key): _split_help(one)[0][0] for key, one in leaves.items()}
    )
    yield from _option_lines(command)
    yield from _definitions("MEASURES", _measures(command))
    yield from (".SH EXAMPLES", ".nf")
    yield from map(_escape, examples or [_first_example(key, one) for key, one in leaves.items()])
    yield ".fi"
    yield from _definitions("EXIT STATUS", _exit_statuses([command, *leaves.values()]))
    if name == "mrtool":
        yield from _definitions("ENVIRONMENT", {_bold(k): v for k, v in _ENVIRONMENT.items()})
    yield ".SH SEE ALSO"
    related = (key for key in commands if key in below or name.startswith(f"{key} "))
    yield ", ".join(map(_reference, related))


def _option_lines(command: click.Command) -> Iterator[str]:
    """Yield the options under the headings that --help has."""
    sections: dict[str, dict[str, str]] = {"": {}}
    if isinstance(command, Command):
        for title, options in command.sections().items():
            sections[title] = {
                _option_usage(flags_of(one), one.type.metavar): describe(one) for one in options
            }
    else:
        for one in command.params:
            if isinstance(one, click.Option):
                sections[""][_option_usage(one.opts)] = one.help or ""
    sections[""][_option_usage(["-h", "--help"])] = "Show a summary of this page."
    for title, entries in sections.items():
        yield from _definitions(_escape(title) or "OPTIONS", entries, ".SS" if title else ".SH")


def _measures(command: click.Command) -> dict[str, str]:
    """Describe the measures, if the command has an option that takes one."""
    if isinstance(command, Command) and any(one.type is MEASURE for one in command.options):
        return {_bold(name): sentence for name, sentence in DESCRIPTIONS.items()}
    return {}


def _exit_statuses(commands: list[click.Command]) -> dict[str, str]:
    flags = [flag for command in commands for one in command.params for flag in one.opts]
    gates = [flag for flag in flags if flag in _GATE_FLAGS]
    statuses = {
        0: "Success, also with an empty result or a closed pipe.",
        1: "The run failed, or hit a limit.",
        2: "Bad usage or bad input.",
    }
    if gates:
        statuses[3] = f"{' or '.join(gates)} was missed."
    statuses[130] = "Interrupted."
    return {_bold(str(status)): meaning for status, meaning in statuses.items()}


def _split_help(command: click.Command) -> tuple[list[str], list[str]]:
    """Return the paragraphs of a command's help, and its examples."""
    text, _, examples = inspect.cleandoc(command.help or "").partition("\b")
    paragraphs = [" ".join(one.split()) for one in text.strip().split("\n\n")]
    return paragraphs, [line.strip() for line in examples.strip().splitlines()[1:]]


def _first_example(name: str, command: click.Command) -> str:
    return next(line for line in _split_help(command)[1] if line.startswith(name))


def _argument_usage(argument: Argument) -> str:
    usage = _italic(argument.metavar)
    if not argument.is_required:
        usage = f"[{usage}]"
    return f"{usage}..." if argument.is_repeatable else usage


def _option_usage(flags: Iterable[str], metavar: str = "") -> str:
    usage = ", ".join(map(_bold, flags))
    return f"{usage} {_italic(metavar)}" if metavar else usage


def _definitions(title: str, entries: dict[str, str], heading: str = ".SH") -> Iterator[str]:
    """Yield a list of terms and their texts under a title, or nothing if there are none."""
    if entries:
        yield f'{heading} "{title}"'
    for term, text in entries.items():
        yield from (".TP", term, _escape(text))


def _page_name(name: str) -> str:
    return name.replace(" ", "-")


def _reference(name: str) -> str:
    return f"{_bold(_page_name(name))}(1)"


def _bold(text: str) -> str:
    return rf"\fB{_escape(text)}\fR"


def _italic(text: str) -> str:
    return rf"\fI{_escape(text)}\fR"


def _escape(text: str) -> str:
    for plain, escaped in _ESCAPES.items():
        text = text.replace(plain, escaped)
    return re.sub(r"^\.", r"\\&.", text)


if __name__ == "__main__":
    for file, content in pages().items():
        Path(sys.argv[1], file).write_text(content, "utf-8")
