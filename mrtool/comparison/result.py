"""What a comparison gives: plain values, from which each format is written."""

from dataclasses import dataclass
from typing import NamedTuple

from mrtool.comparison.events import ComparisonFinished


class SegmentSummary(NamedTuple):
    """A segment that was tested. A size is the mean number of items in a basket."""

    name: str
    baskets: int
    size: float
    baseline: str | None
    """None stands for the rest."""
    baseline_baskets: int
    baseline_size: float


class Change(NamedTuple):
    """A rule in a segment. It has no antecedent for an item's share, and no items for the sizes."""

    segment: SegmentSummary
    antecedent: list[str]
    consequent: list[str]
    hits: int
    baskets: int
    """The baskets with the antecedent, of which `hits` also have the consequent."""
    baseline_hits: int
    baseline_baskets: int
    p: float
    """It is corrected for the number of tests."""
    sign: int
    """It is 1 for more than in the baseline and -1 for less, or 0 if the rule has held."""
    family: list[str]
    """The other items that moved with it."""
    cause: list[str]
    """The side of a given rule whose own change explains the rule's, if either does."""


@dataclass(frozen=True)
class ChangeReport:
    """The changes, strongest first."""

    changes: list[Change]
    segments: list[SegmentSummary]
    title: str
    """What the segments' names are the values of. It is empty for two inputs."""
    layout: str
    summary: ComparisonFinished
    top: int | None = None

    @property
    def shown(self) -> list[Change]:
        """The changes that `--top` leaves."""
        return self.changes[: self.top]

    @property
    def is_mirrored(self) -> bool:
        """Whether there are two segments, and each is the other's baseline."""
        return len(self.segments) == 2 and self.segments[0].baseline == self.segments[1].name
