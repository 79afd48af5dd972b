"""The events that training and predicting emit. Their names and fields are those of the log."""

from dataclasses import dataclass

from mrtool.engine import Event


@dataclass(frozen=True)
class RowsUnlabelled(Event):
    """Some `rows` have nothing in the column `label`, and are left out."""

    rows: int
    label: str


@dataclass(frozen=True)
class WeightsAbsent(Event):
    """An input lacks the `column` that weighted the training rows, so each row counts once."""

    source: str
    column: str


@dataclass(frozen=True)
class ValuesUnknown(Event):
    """A column has a number of `values` that training did not see, and that meet no condition."""

    column: str
    examples: list[str]
    values: int


@dataclass(frozen=True)
class ValuesKeptApart(Event):
    """A column's new `values` differ from known ones only in spelling. `examples` are pairs."""

    column: str
    examples: list[list[str]]
    values: int


@dataclass(frozen=True)
class RulesChanged(Event):
    """An update has added the rules in `came`, and dropped those in `went`. They are in words."""

    came: list[str]
    went: list[str]


@dataclass(frozen=True)
class ModelTrained(Event):
    """A model has been trained or updated. Its `notes` say what was chosen or limited."""

    learner: str
    label: str
    classes: int
    rows: int
    rules: int
    notes: list[str]


@dataclass(frozen=True)
class RowsPredicted(Event):
    """All `rows` have been predicted, and the default rule alone decided `by_default` of them."""

    rows: int
    by_default: int


@dataclass(frozen=True)
class RowsExplained(Event):
    """All `rows` have been explained."""

    rows: int
