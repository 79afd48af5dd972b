"""Parsing a command line quickly. Left to itself, Typer takes a third of a small run."""

import copy
import re
from functools import partial
from typing import Any

from typer import Typer
from typer.main import get_command


def command_for(app: Typer, arguments: list[str]) -> Any:
    """The program with only the command that is named, if one is, as each takes time to build."""
    wanted, narrowed = arguments[:1], copy.copy(app)
    commands = [
        x for x in app.registered_commands if x.callback and [x.callback.__name__] == wanted
    ]
    groups = [group for group in app.registered_groups if [group.name] == wanted]
    if commands or groups:
        narrowed.registered_commands, narrowed.registered_groups = commands, groups
    return get_command(narrowed)


def hurry(command: Any, context: Any) -> None:
    """Let a command's parameters take plain values as they are."""
    annotations = getattr(command.callback, "__annotations__", {})
    for parameter in command.get_params(context):
        kind = getattr(annotations.get(parameter.name), "__origin__", None)
        usual = partial(type(parameter).process_value, parameter)
        parameter.process_value = partial(_value, parameter, kind, usual)


def _value(parameter: Any, kind: Any, usual: Any, context: Any, value: Any) -> Any:
    """Typer loads pydantic to check any value, even text or nothing. It is left the doubtful."""
    if not parameter.required and (value is None or value is False):
        return value
    if parameter.callback is None and value:
        if kind in (str, str | None):
            return value
        if kind in (list[str], list[str] | None):
            return list(value)
        if kind in (int, int | None) and re.fullmatch("[0-9]{1,18}", str(value)):
            return int(value)
    return usual(context, value)
