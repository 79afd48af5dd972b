"""What training and predicting tell their listeners."""

from dataclasses import dataclass

from mrtool.engine import Event


@dataclass(frozen=True)
class RowsUnlabelled(Event):
    """Some rows have no label, and are left out."""

    rows: int
    label: str


@dataclass(frozen=True)
class ValuesUnknown(Event):
    """A column has values that training did not see, which match no rule."""

    column: str
    examples: list[str]
    values: int


@dataclass(frozen=True)
class ModelTrained(Event):
    """`notes` say what was chosen or limited."""

    learner: str
    label: str
    classes: int
    rows: int
    rules: int
    notes: list[str]


@dataclass(frozen=True)
class RowsPredicted(Event):
    """`by_default` of the rows were decided by no rule but the last."""

    rows: int
    by_default: int
