"""Shell completion. Click completes commands and flags; this adds values, and the installing."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

import click
from click.shell_completion import CompletionItem, get_completion_class

from mrtool.atomic import write_atomically
from mrtool.errors import UsageError
from mrtool.options.declare import ValueType
from mrtool.options.values import MEASURE, join_choices

COMPLETION_VARIABLE = "_MRTOOL_COMPLETE"
"""The environment variable that the shell's function sets when it asks for completions."""


class _Shell(NamedTuple):
    """Where a shell's script goes, and the line in its start-up file that loads the script."""

    script: str
    startup_file: str = ""
    startup_line: str = ""


_SHELLS = {
    "bash": _Shell(".bash_completions/mrtool.sh", ".bashrc", "source {script}"),
    "zsh": _Shell(".zfunc/_mrtool", ".zshrc", "fpath+=~/.zfunc; autoload -Uz compinit; compinit"),
    "fish": _Shell(".config/fish/completions/mrtool.fish"),
}


def complete_value(
    value_type: ValueType, context: click.Context, parameter: click.Parameter, typed: str
) -> list[CompletionItem]:
    """Return what may follow the start of a value that has been `typed`."""
    if value_type.is_path:
        return [CompletionItem(typed, type="file")]
    words = value_type.choices
    if value_type is MEASURE:
        from mrtool.mining.measures import DESCRIPTIONS  # it loads NumPy, so only when needed

        words = tuple(DESCRIPTIONS)
    return [CompletionItem(word) for word in words if word.startswith(typed)]


def detect_shell() -> str:
    """Return the name of the shell that has started this process."""
    import shellingham

    try:
        name = str(shellingham.detect_shell()[0])
    except shellingham.ShellDetectionFailure:
        name = "this shell"
    if name not in _SHELLS:
        raise UsageError(f"there is no completion for {name}; run it from {join_choices(_SHELLS)}")
    return name


def completion_script(program: click.Command, shell: str) -> str:
    """Return the script that teaches a shell to complete mrtool's command lines."""
    completer = get_completion_class(shell)
    assert completer is not None
    return completer(program, {}, "mrtool", COMPLETION_VARIABLE).source()


def install_completion(program: click.Command, shell: str) -> Path:
    """Save the script in the user's home, have the shell load it, and return its path."""
    setup = _SHELLS[shell]
    script = Path.home() / setup.script
    script.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(script, completion_script(program, shell).encode())
    if setup.startup_file:
        startup_file = Path.home() / setup.startup_file
        line = os.fsencode(setup.startup_line.format(script=shlex.quote(str(script))))
        # Appending keeps the file's permissions, and any link that leads to it.
        with startup_file.open("a+b") as file:
            file.seek(0)
            if line not in file.read():
                file.write(b"\n" + line + b"\n")
    return script
