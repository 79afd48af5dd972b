"""The events of a search for findings or for negative pairs."""

from dataclasses import dataclass

from mrtool.engine import Event


@dataclass(frozen=True)
class PatternsTested(Event):
    """All `pairs` of some `items` were tested against chance, at an overall `level`.

    The other items were left out by the query, or are too rare or too common to show anything.
    """

    target: str
    items: int
    pairs: int
    level: float


@dataclass(frozen=True)
class FindingsCapped(Event):
    """The search stopped at `limit` findings, and there may be weaker ones."""

    limit: int
