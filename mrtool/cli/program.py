"""The program `mrtool`: its commands, and the options that stand before a command."""

from importlib import import_module

import click

from mrtool.cli.completion import completion_script, detect_shell, install_completion
from mrtool.version import __version__

_COMMANDS = (
    "init",
    "mine",
    "recommend",
    "compare",
    "classify",
    "evaluate",
    "simulate",
    "generate",
    "view",
)


class _Program(click.Group):
    """It imports a command's module, `mrtool.cli.NAME`, only when that command is wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"mrtool.cli.{cmd_name}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS:
            # Click suggests the nearest name among the commands that it has been given.
            for name, command in subcommands(self).items():
                self.add_command(command, name)
        return super().resolve_command(ctx, args)


def _show_completion(context: click.Context, parameter: click.Parameter, is_wanted: bool) -> None:
    if is_wanted:
        click.echo(completion_script(context.command, detect_shell()))
        context.exit()


def _install_completion(
    context: click.Context, parameter: click.Parameter, is_wanted: bool
) -> None:
    if is_wanted:
        shell = detect_shell()
        script = install_completion(context.command, shell)
        click.echo(f"Completion for {shell} is in {script}. It will work in a new terminal.")
        context.exit()


@click.group(
    "mrtool",
    cls=_Program,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="mrtool %(version)s", help="Show the version.")
@click.option(
    "--install-completion",
    is_flag=True,
    expose_value=False,
    callback=_install_completion,
    help="Set up completion with Tab for the current shell.",
)
@click.option(
    "--show-completion",
    is_flag=True,
    expose_value=False,
    callback=_show_completion,
    help="Only print the script that sets up completion.",
)
def program() -> None:
    """Exact association rules, and rule classifiers, from order lines, baskets and tables.

    Start with: mrtool mine orders.csv
    """


def subcommands(command: click.Command) -> dict[str, click.Command]:
    """Return the commands of a group by name. Any other command has none."""
    if not isinstance(command, click.Group):
        return {}
    context = click.Context(command)
    found = {name: command.get_command(context, name) for name in command.list_commands(context)}
    return {name: one for name, one in found.items() if one is not None}


def all_commands(
    name: str = "mrtool", command: click.Command = program
) -> dict[str, click.Command]:
    """Return every command and group by its full name, such as "mrtool classify train"."""
    found = {name: command}
    for word, inner in subcommands(command).items():
        found |= all_commands(f"{name} {word}", inner)
    return found
