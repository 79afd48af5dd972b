"""`mrtool view`."""

from dataclasses import replace

import click

from mrtool.cli.command import Argument, command
from mrtool.cli.startup import fast_imports
from mrtool.options.run import EngineOptions

_MEMORY = replace(
    EngineOptions.options("memory")[0],
    help="The budget that the results must fit. Default: half of the machine's memory.",
    section="",
)


@command(
    [_MEMORY],
    arguments=[Argument("file", "FILE", "Results of mine, a model, an event log, or - for stdin.")],
)
def view(file: str, memory: str | None = None) -> None:
    """Browse saved findings, rules or a model in the terminal, or replay a run's event log.

    Among results, / searches: tea, jam needs both, !milk bars one, tea => jam says on which side,
    and "ham" in quotes is a whole name. s sorts. The left and right arrows move a threshold, t
    picks another, and = types it. Enter opens a rule, or a finding and the rules behind it. Space
    marks it, x exports, Esc goes back and q quits.

    In a replay, Space pauses, the arrows step, 0 to 9 seek, and + and - change the speed.

    \b
    Examples:
      mrtool view rules.csv
      mrtool mine orders.csv | mrtool view -
      mrtool view events.jsonl
    """
    with fast_imports():
        from mrtool.tui.view import view as show_file

    raise click.exceptions.Exit(show_file(file, memory))
