"""The events of a comparison."""

from dataclasses import dataclass

from mrtool.engine import Event


@dataclass(frozen=True)
class SegmentsFound(Event):
    """The input has been divided by the values of `title`."""

    title: str
    segments: int
    untested: int
    """So many segments are too small to test, or are not among the largest."""
    unlabelled: int
    """So many baskets have no value, and are left out."""


@dataclass(frozen=True)
class RuleItemsMissing(Event):
    """Some items of the given rules are in no basket."""

    items: list[str]


@dataclass(frozen=True)
class ComparisonFinished(Event):
    """`tests` differences were tested. `found` of them, or of their families, are real."""

    tests: int
    level: float
    found: int
    has_given_rules: bool
    has_customers: bool
    from_few_customers: int
    """So many more would have been significant if each basket were separate evidence."""
    is_capped: bool
    """Whether there were too many differences to follow them all up."""
