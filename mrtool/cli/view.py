"""`mrtool view`."""

from typing import Annotated

from typer import Argument, Exit, Option

from mrtool.cli.startup import prepare_process


def view(
    file: Annotated[
        str,
        Argument(
            metavar="FILE", help="Results of mine, a model, an event log, or -.", show_default=False
        ),
    ],
    memory: Annotated[
        str | None,
        Option(metavar="SIZE", help="The budget that the results must fit. Default: half of all."),
    ] = None,
) -> None:
    """Browse saved rules or a model in the terminal, or replay a run's event log.

    Among rules, / searches: "tea, jam" needs both, "!milk" bars one, and "tea => jam" says on which
    side. s sorts. The left and right arrows move a threshold, t picks another, and = types it.
    Enter opens a rule, Space marks it, x exports, Esc goes back and q quits.

    In a replay, Space pauses, the arrows step, 0 to 9 seek, and + and - change the speed.

    \b
    Examples:
      mrtool view rules.csv
      mrtool mine orders.csv | mrtool view -
      mrtool view events.jsonl
    """
    with prepare_process():
        from mrtool.tui.view import view as show
    raise Exit(show(file, memory))
