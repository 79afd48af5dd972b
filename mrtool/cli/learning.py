"""The options that say what a classifier is to learn."""

from typing import Annotated

from typer import Option

from mrtool.cli.groups import Group, group_of
from mrtool.cli.options import READING

_CHOICES = {
    "learner": ("NAME", "mrmcar (the default), boosted (most accurate) or compact (a short list)."),
    "support": ("SHARE", "Least share of rows with a rule's label. Default: chosen for you."),
    "confidence": ("SHARE", "Least confidence. With --support, it is the thesis's algorithm."),
    "rank": ("ORDER", "conf, supp, and att or ratt, in any order. Default: conf-supp-ratt."),
    "match": ("exact|any", "Whether a rule wins only rows of its own label. Default: exact."),
    "predict": ("single|group", "By the best matching rule, or by their vote. Default: single."),
}
_LIMITS = {
    "label": ("COLUMN", "The column to predict. Default: the last."),
    "max_length": ("N", "Most conditions in a rule."),
    "rules": ("N", "Most rules in the model."),
    "seed": ("N", "For what is random. Default: 0."),
}
LEARNING = group_of("Learning", **_CHOICES, **_LIMITS)
GRID = group_of(
    "Learning. Lists, such as --support 1%,2%,5%, make a grid",
    **{name: ("LIST", text) for name, (_, text) in _CHOICES.items()},
    **_LIMITS,
)
_OF_BASKETS = ("bins", "item_separator", "missing_id", "ids_per_file")
TABLE: Group = {name: option for name, option in READING.items() if name not in _OF_BASKETS}
Costs = Annotated[
    str | None,
    Option(metavar="FILE", help="A CSV matrix, true class by predicted. The cheapest label wins."),
]
