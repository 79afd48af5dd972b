"""The events that mining a query emits. Their names and fields are those of the event log."""

from dataclasses import dataclass, field

from mrtool.engine import Event


@dataclass(frozen=True)
class TaxonomyRead(Event):
    """A taxonomy gave a parent to `placed` of the input's `items`, and added `groups` new names."""

    source: str
    items: int
    placed: int
    groups: int
    unplaced: list[str]
    """The most frequent of the items that have no parent."""
    columns: list[str] = field(default_factory=list)
    """The column of items and those of its levels, unless the file is plainly child and parent."""
    unused_columns: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class BasketsHeldOut(Event):
    """The baskets were split at random into those that are mined and those that are held out."""

    mined: int
    held_out: int
    seed: int
    is_next: bool = False
    """Whether customers were split, and the numbers are of their pairs of baskets."""


@dataclass(frozen=True)
class ValuesRead(Event):
    """A line's value is the product of `columns`. Of the `lines`, `missing` have no value.

    The lines of one item in one basket count as one.
    """

    columns: list[str]
    lines: int
    missing: int


@dataclass(frozen=True)
class SampleDrawn(Event):
    """An estimate uses `size` of the input's `baskets`, which may be all of them."""

    size: int
    baskets: int


@dataclass(frozen=True)
class ConstantItemsLeftOut(Event):
    """The user gave no support, and these `items` are left out because every basket has them."""

    items: list[str]


@dataclass(frozen=True)
class SupportChosen(Event):
    """The user gave no support, and `min_count` was chosen."""

    min_count: int
    baskets: int
    target: str
    wanted: int
    stopped_by: str | None
    """This is None if `min_count` is the highest count that gives `wanted` results.

    It is "floor" if even the lowest count gives fewer, "work" if lower counts have too many
    itemsets to look through, and "tie" if a lower count gives far more than were wanted. It
    is "value" if high values are sought, and the count is about the lowest that is quick to search.
    """
    max_length: int | None = None
    """This is set if a limit on the length was chosen too, as too many longer results tie."""
    top: int | None = None
    """This is set if even so there are far too many, and only so many of the best are given."""


@dataclass(frozen=True)
class RareResultsLeftOut(Event):
    """High values are sought under a chosen `min_count`, though a rarer result may earn more."""

    target: str
    min_count: int
    confidence: float | None
    """This is set if the default confidence leaves results out too."""


@dataclass(frozen=True)
class MiningStarted(Event):
    """The minimum count is settled, and `frequent` of the `items` meet it."""

    baskets: int
    items: int
    frequent: int


@dataclass(frozen=True)
class SignificanceSet(Event):
    """A rule of `lengths[i]` items is significant if its p-value is at most `max_p[i]`.

    The shortest rules make `tests` possible tests. Both figures stop at the limits of a float.
    """

    level: float
    tests: float
    lengths: list[int] = field(default_factory=list)
    max_p: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class MiningFinished(Event):
    """`found` results satisfied the query. Fewer are `reported` if only the best were wanted."""

    target: str
    found: int
    reported: int
    baskets: int
    min_count: int
    confidence: float | None
    is_narrowed: bool = False
    """Whether the query has limits on items, lengths or measures."""
    is_next: bool = False
    """Whether `baskets` are pairs of a customer's basket and the next."""


@dataclass(frozen=True)
class ThresholdsAdvised(Event):
    """There were no results, but changing only `min_count`, or only `confidence`, would give some.

    Either is None if no such value was found.
    """

    min_count: int | None
    baskets: int
    confidence: float | None


@dataclass(frozen=True)
class SuggestionsMade(Event):
    """All suggestions have been made, and `served` of the `baskets` got at least one.

    The baskets have `items` distinct items, of which `known_items` occur in some rule.
    """

    rules: int
    suggestions: int
    served: int
    baskets: int
    known_items: int
    items: int
    best_sellers: int = 0
    """So many of the suggestions have no rule behind them but the item's base rate."""


@dataclass(frozen=True)
class HistoryDivided(Event):
    """A backtest learns from the `earlier` baskets, and is tried on the `later` ones."""

    earlier: int
    later: int
    first_time: str | None
    """When the later ones begin. It is None if they are simply the last in the input."""


@dataclass(frozen=True)
class GroupRulesSkipped(Event):
    """So many `rules` suggest a taxonomy's group, and are not used, as no taxonomy was given."""

    rules: int


@dataclass(frozen=True)
class LevelFinished(Event):
    """The `candidates` of `level` items each have been counted, and `items` of them are frequent.

    The fields have the thesis's names: `lines` is the number of baskets that were read, and `items`
    counts itemsets. `seconds` is all of the level's time, of which `line_seconds` went on making
    its line space. A classifier's lines are rows, and `line_noun` says so.
    """

    level: int
    lines: int
    candidates: int
    items: int
    seconds: float
    line_seconds: float = 0.0
    line_noun: str = "baskets"
