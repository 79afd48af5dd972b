"""Shell completion. Typer knows the commands and options; this adds the words that options take."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from typer import Typer
from typer.main import get_command

from mrtool.cli.results import FORMATS

VARIABLE = "_MRTOOL_COMPLETE"
"""The shell's function sets it when it asks."""
WORDS = {
    "--algorithm": "hybrid mrapriori apriori",
    "--decimal": "point comma",
    "--example": "wordcount terasort-500gb terasort-1tb terasort-100tb terasort-1pb",
    "--layout": "baskets long table onehot",
    "--learner": "mrmcar boosted compact",
    "--match": "exact any",
    "--missing-id": "skip above keep",
    "--predict": "single group",
    "--runner": "local spark",
    "--sort": "count support confidence lift leverage conviction certainty zhang jaccard cosine "
    "kulczynski imbalance odds_ratio phi chi_square fisher_p",
    "--target": "rules itemsets closed maximal generators",
}
"""Their own lists are in modules that would take half a second to load, at every Tab."""


def commands_of(app: Typer) -> dict[str, Any]:
    """Every command by the words that name it, each group before its own."""

    def below(name: str, command: Any) -> dict[str, Any]:
        found = {name: command}
        for word, inner in getattr(command, "commands", {}).items():
            found |= below(f"{name} {word}", inner)
        return found

    return below("mrtool", get_command(app))


def complete(app: Typer) -> None:
    """Answer the shell, and exit."""
    commands = commands_of(app)
    for command in commands.values():
        known = WORDS | {"--format": " ".join(FORMATS.get(command.name, ()))}
        for parameter in command.params:
            if words := known.get(parameter.opts[0]):
                parameter.shell_complete = partial(_starting_with, words.split())
    commands["mrtool"].main(prog_name="mrtool", complete_var=VARIABLE)


def _starting_with(words: list[str], context: object, start: str) -> list[Any]:
    return [
        SimpleNamespace(value=word, type="plain", help=None)
        for word in words
        if word.startswith(start)
    ]
