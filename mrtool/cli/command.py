"""Building Click's commands, and their help, from the options that `mrtool.options` declares."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from mrtool.cli.completion import complete_value
from mrtool.options.declare import Option, ValueType


class Argument(NamedTuple):
    """A positional argument, which is a path, or a list of paths if it `is_repeatable`."""

    name: str
    metavar: str
    help: str
    is_repeatable: bool = False
    is_required: bool = True


INPUTS = Argument(
    "inputs",
    "INPUT",
    "CSV or other text, JSON, ARFF, Parquet, workbooks or databases; folders; datasets; URIs; "
    "or - for stdin.",
    is_repeatable=True,
)


class Command(click.Command):
    """A command whose function gets as keywords its arguments and the options that were typed.

    The function's docstring is the help.
    """

    def __init__(
        self,
        function: Callable[..., None],
        arguments: Sequence[Argument],
        options: Iterable[Option],
    ) -> None:
        self.function = function
        self.arguments = arguments
        self.options = [one for one in options if not one.type.is_python_only]
        parameters = [*map(_click_argument, arguments), *map(_click_option, self.options)]
        help = function.__doc__ or ""
        summary = help.partition("\n")[0]
        super().__init__(function.__name__, params=parameters, help=help, short_help=summary)

    def typed_values(self, context: click.Context) -> dict[str, Any]:
        """Return what the command line gave, by name. A repeatable parameter has a list."""
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in context.params.items()
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        }

    def invoke(self, ctx: click.Context) -> None:
        self.function(**self.typed_values(ctx))

    def sections(self) -> dict[str, list[Option]]:
        """Return the options under their headings. Those with no heading come first, under ""."""
        sections: dict[str, list[Option]] = {"": []}
        for option in self.options:
            sections.setdefault(option.section or "", []).append(option)
        return sections

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.arguments:
            with formatter.section("Arguments"):
                formatter.write_dl([(one.metavar, one.help) for one in self.arguments])
        for title, options in self.sections().items():
            rows = [(_usage(one), describe(one)) for one in options]
            if not title:
                rows.append(("-h, --help", "Show this message and exit."))
            with formatter.section(title or "Options"):
                formatter.write_dl(rows)


def command(
    *option_lists: Iterable[Option], arguments: Sequence[Argument] = ()
) -> Callable[[Callable[..., None]], Command]:
    """Make a function into a command that has some lists of options."""
    options = [one for options in option_lists for one in options]
    return lambda function: Command(function, arguments, options)


def flags_of(option: Option) -> list[str]:
    """Return every spelling of an option, with the short one first."""
    flags = [option.flag]
    if option.short_flag:
        flags.insert(0, option.short_flag)
    if option.type.is_negatable:
        flags.append(option.negated_flag)
    return flags


def describe(option: Option) -> str:
    """Return an option's help, with its default if that is a plain word or number."""
    default = option.default
    is_plain = isinstance(default, str | int | float) and not isinstance(default, bool)
    if not is_plain or "Default" in option.help:
        return option.help
    return f"{option.help} Default: {default}."


def _usage(option: Option) -> str:
    return f"{', '.join(flags_of(option))} {option.type.metavar}".rstrip()


def _click_argument(argument: Argument) -> click.Argument:
    metavar = argument.metavar if argument.is_required else f"[{argument.metavar}]"
    return click.Argument(
        [argument.name],
        required=argument.is_required,
        nargs=-1 if argument.is_repeatable else 1,
        metavar=f"{metavar}..." if argument.is_repeatable else metavar,
        shell_complete=partial(complete_value, ValueType(argument.metavar, is_path=True)),
    )


def _click_option(option: Option) -> click.Option:
    flags = [f"{option.flag}/{option.negated_flag}" if option.type.is_negatable else option.flag]
    if option.short_flag:
        flags.append(option.short_flag)
    if not option.type.metavar:
        return click.Option([option.name, *flags], is_flag=True, help=option.help)
    return click.Option(
        [option.name, *flags],
        type=option.type.word_type,
        multiple=option.type.is_repeatable,
        required=option.is_required,
        help=option.help,
        shell_complete=partial(complete_value, option.type),
    )
