"""Commands that parse quickly, and whose --help shows no Python types."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

from mrtool.cli import parsing


class _Plain:
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        parsing.hurry(self, ctx)
        return super().parse_args(ctx, args)  # type: ignore[misc]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_types(self.get_params(ctx))  # type: ignore[attr-defined]
        super().format_help(ctx, formatter)  # type: ignore[misc]


class PlainCommand(_Plain, TyperCommand):
    pass


class PlainGroup(_Plain, TyperGroup):
    pass


def _hide_types(parameters: list[Any]) -> None:
    """Typer has no setting for the `<list[str]>` of an argument, or the `<bool>` of its flags."""
    for parameter in parameters:
        if parameter.param_type_name == "argument" or parameter.metavar is None:
            parameter.display_type_rich = lambda ctx: None
