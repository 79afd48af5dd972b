"""The events of mining what customers buy next."""

from dataclasses import dataclass

from mrtool.engine import Event


@dataclass(frozen=True)
class BasketsLeftOut(Event):
    """Some `baskets`, with so many `lines`, have no `detail`, which is "customer" or "time"."""

    detail: str
    baskets: int
    lines: int


@dataclass(frozen=True)
class BasketsPaired(Event):
    """There are `pairs` of consecutive baskets in the histories of so many `customers`.

    The baskets of `tied` of the pairs have the same time. Another `too_late` pairs were left out
    by `--within`.
    """

    pairs: int
    customers: int
    tied: int
    too_late: int


@dataclass(frozen=True)
class RepeatsCounted(Event):
    """Of the `lines` of the pairs' first baskets, `repeated` are in the second too.

    The lists are about the items that were repeated most: `items[i]` is in `first_counts[i]` first
    baskets, and in both baskets of `counts[i]` pairs.
    """

    lines: int
    repeated: int
    items: list[str]
    first_counts: list[int]
    counts: list[int]


@dataclass(frozen=True)
class SequencesTested(Event):
    """All `rules` of one item and then another were tested against chance, at an overall level."""

    rules: int
    level: float
