"""Adding the options that commands share to a command's own."""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

Group: TypeAlias = dict[str, tuple[Any, Any]]
"""For each parameter, its annotation and its default."""

Command = TypeVar("Command", bound=Callable[..., None])


def with_options(*groups: Group) -> Callable[[Command], Command]:
    """Show Typer some more parameters in place of a command's `**shared`."""

    def extend(command: Command) -> Command:
        signature = inspect.signature(command)
        *own, _ = signature.parameters.values()
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=usual)
            for group in groups
            for name, (kind, usual) in group.items()
        ]
        command.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
        command.__annotations__ = {one.name: one.annotation for one in own + shared}
        return command

    return extend


def arguments_of(variables: dict[str, Any]) -> dict[str, Any]:
    """A command's own and shared arguments together, from its `locals()`."""
    return {
        name: value for name, value in (variables | variables["shared"]).items() if name != "shared"
    }
