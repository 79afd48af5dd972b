"""Adding the options that commands share to a command's own."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, TypeVar

from typer import Option

Group: TypeAlias = dict[str, tuple[Any, Any]]
"""For each parameter, its annotation and its default."""

Command = TypeVar("Command", bound=Callable[..., None])


_KINDS: dict[str, tuple[Any, Any]] = {
    "N": (int | None, None),
    " ": (bool, False),
    **dict.fromkeys(
        ["ITEM", "SIZE=SHARE", "NAMES", "CONDITION", "LIST", "KEY=VALUES"], (list[str] | None, None)
    ),
}


def group_of(panel: str, **options: tuple[str, str]) -> Group:
    """Options from their metavariables, which give their types, and their help."""
    group = {}
    for name, (metavar, text) in options.items():
        kind, usual = _KINDS.get(metavar, (str | None, None))
        spelled = f"--{name.replace('_', '-')}"
        option = Option(spelled, metavar=metavar, help=text, rich_help_panel=panel)
        group[name] = (Annotated[kind, option], usual)
    return group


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
