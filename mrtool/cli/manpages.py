"""The man pages, made from the commands' own definitions. `make man` writes them."""

import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mrtool.cli.completion import commands_of
from mrtool.cli.main import app
from mrtool.version import __version__

_STATUSES = {
    0: "Success, also with an empty result or a closed pipe.",
    1: "The run failed, or hit a limit.",
    2: "Bad usage or bad input.",
    3: "{gate} was missed.",
    130: "Interrupted.",
}
_GATES = ("--min-accuracy", "--max-seconds")
_ENVIRONMENT = {
    "MRTOOL_CACHE_DIR": "Where compiled kernels are kept. Default: ~/.cache/mrtool.",
    "TMPDIR": "The default for --scratch.",
    "NO_COLOR": "If it is set, nothing is coloured.",
}


def pages() -> dict[str, str]:
    """The text of each, by the name of its file."""
    commands = commands_of(app)
    return {
        f"{_page(name)}.1": "".join(f"{line}\n" for line in _lines(name, commands))
        for name in commands
    }


def _lines(name: str, commands: dict[str, Any]) -> Iterator[str]:
    command = commands[name]
    below = {key: one for key, one in commands.items() if key.startswith(f"{name} ")}
    leaves = {key: one for key, one in below.items() if not hasattr(one, "commands")}
    paragraphs, examples = _help(command)
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    yield f'.TH {_page(name).upper()} 1 "" "mrtool {__version__}" "User Commands"'
    yield from (".nh", ".ad l", ".SH NAME")
    yield f"{_text(_page(name))} \\- {_text(_summary(command))}"
    yield from (".SH SYNOPSIS", f".B {name}")
    yield " ".join(
        [r"\fICOMMAND\fR"] * bool(below) + [r"[\fIOPTION\fR]...", *map(_usage, arguments)]
    )
    yield ".SH DESCRIPTION"
    yield "\n.PP\n".join(map(_text, paragraphs))
    yield from _listed("ARGUMENTS", {rf"\fI{_text(x.metavar)}\fR": x.help for x in arguments})
    yield from _listed("COMMANDS", {_reference(key): _help(x)[0][0] for key, x in leaves.items()})
    yield from _options(command)
    yield from (".SH EXAMPLES", ".nf")
    yield from map(_text, examples or [_first_example(*pair) for pair in leaves.items()])
    yield ".fi"
    yield from _listed("EXIT STATUS", _statuses([command, *leaves.values()]))
    yield from _listed("ENVIRONMENT", {} if " " in name else _bold(_ENVIRONMENT))
    yield ".SH SEE ALSO"
    others = (key for key in commands if key != name and (key in below or name.startswith(key)))
    yield ", ".join(map(_reference, others))


def _options(command: Any) -> Iterator[str]:
    """Under the headings that --help has."""
    panels: dict[str, dict[str, str]] = defaultdict(dict, {"": {}})
    for option in (one for one in command.params if one.param_type_name == "option"):
        names = sorted(option.opts, key=len) + option.secondary_opts
        term = ", ".join(rf"\fB{_text(one)}\fR" for one in names)
        if option.metavar and option.metavar.strip():
            term += rf" \fI{_text(option.metavar)}\fR"
        is_stated = "Default" in option.help or option.default in (None, False, "-")
        default = "" if is_stated else f" Default: {option.default}."
        panels[option.rich_help_panel or ""][term] = option.help + default
    panels[""][r"\fB\-h\fR, \fB\-\-help\fR"] = "Show a summary of this page."
    for title, entries in panels.items():
        yield from _listed(_text(title) or "OPTIONS", entries, ".SS" if title else ".SH")


def _statuses(commands: list[Any]) -> dict[str, str]:
    gates = [x for one in commands for option in one.params for x in option.opts if x in _GATES]
    said = {str(n): text.format(gate=" or ".join(gates)) for n, text in _STATUSES.items()}
    return _bold({status: text for status, text in said.items() if gates or status != "3"})


def _help(command: Any) -> tuple[list[str], list[str]]:
    """The paragraphs, and the examples."""
    text, _, examples = inspect.cleandoc(command.help).partition("\b")
    paragraphs = [" ".join(one.split()) for one in text.strip().split("\n\n")]
    return paragraphs, [line.strip() for line in examples.strip().splitlines()[1:]]


def _first_example(name: str, command: Any) -> str:
    return next(line for line in _help(command)[1] if line.startswith(name))


def _summary(command: Any) -> str:
    first = _help(command)[0][0].rstrip(".")
    return first[0].lower() + first[1:]


def _usage(argument: Any) -> str:
    name = rf"\fI{_text(argument.metavar)}\fR"
    return (name if argument.required else f"[{name}]") + ("..." if argument.nargs < 0 else "")


def _listed(title: str, entries: dict[str, str], level: str = ".SH") -> Iterator[str]:
    if entries:
        yield f'{level} "{title}"'
    for term, text in entries.items():
        yield from (".TP", term, _text(text))


def _bold(entries: dict[str, str]) -> dict[str, str]:
    return {rf"\fB{term}\fR": text for term, text in entries.items()}


def _page(name: str) -> str:
    return name.replace(" ", "-")


def _reference(name: str) -> str:
    return rf"\fB{_text(_page(name))}\fR(1)"


def _text(text: str) -> str:
    """Hyphens and quotes stay those of the keyboard, so that a command can be pasted."""
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("~", r"\(ti")):
        text = text.replace(plain, escaped)
    return re.sub(r"^\.", r"\\&.", text)


if __name__ == "__main__":
    for file, content in pages().items():
        Path(sys.argv[1], file).write_text(content, "utf-8")
