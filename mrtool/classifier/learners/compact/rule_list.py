"""A decision list over the rows of a guide, and its loss.

The loss is the cross entropy of all rows' targets under their rules' probabilities, plus a cost for
each rule, condition and wrong label. In the model, a rule will state the smoothed shares of its
real labels. A search that saw only those would pick rules whose few labels happen to suit the
teacher, so here they are blended with the counts that the targets lead one to expect.

A list never changes. Inserting or removing a rule returns another, so that trying is cheap.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.kernels.antecedents import BinnedRows, sum_by_owner
from mrtool.classifier.risk import smoothed_probabilities
from mrtool.jit import Bytes, Floats, Ints, Longs

MEMBER_COST_SHARE = 0.3
"""The cost of another value in a set, or of a range's second end, as a share of a condition's."""
TOLERANCE = 1e-6
"""A smaller change in the loss may be rounding, and counts as none."""
_MIN_TARGET = 1e-12

Conditions: TypeAlias = dict[int, Bytes]
"""Which bins are allowed, by the feature's position in the guide."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """An antecedent, with the rows of the guide that it matches. It equals only itself."""

    conditions: Conditions
    matches: Bytes
    """A bit for each row, as `np.packbits` packs them."""
    cost: float


class Costs(NamedTuple):
    """What each thing adds to a list's loss, in nats."""

    rule: float
    condition: float
    member: float
    """For each value of a set after the first, and for the second end of a range."""
    error: float
    """For each row that gets a wrong label."""


class Problem(NamedTuple):
    """What all lists of one search share."""

    guide: BinnedRows
    class_counts: Longs
    costs: Costs
    label_share: float
    """The share of a rule's counts that comes from its real labels, and not from its targets."""
    max_length: int
    min_rows: int
    allows_empty_default: bool
    """Whether the default rule may decide no real rows, and so state the base rate."""

    def probabilities(self, targets: Floats, counts: Longs) -> Floats:
        """Return a matrix of rules by classes, from such matrices of their targets and labels."""
        targets = np.maximum(targets, _MIN_TARGET)  # a difference of sums may be just under 0
        expected = targets * (counts.sum(axis=1) / targets.sum(axis=1))[:, None]
        blend = expected + self.label_share * (counts - expected)
        return smoothed_probabilities(blend, self.class_counts)

    def prices(self, targets: Floats, counts: Longs) -> Floats:
        """Return a matrix of rules by classes: the loss for each unit of target."""
        probabilities = self.probabilities(targets, counts)
        prices = self.costs.error - np.log(probabilities)
        prices[np.arange(len(prices)), probabilities.argmax(axis=1)] -= self.costs.error
        return prices


@dataclass(frozen=True)
class RuleList:
    """Rules in order. The arrays also have an entry for the default rule, which is last."""

    problem: Problem
    rules: tuple[Candidate, ...]
    cost: float
    """The sum of the rules' costs."""
    owners: Ints
    """The position of the rule that decides each row."""
    targets: Floats
    """A matrix of rules by classes, with the summed targets of the rows that each decides."""
    counts: Longs
    """The same for the labels of the real rows."""
    prices: Floats
    """What `Problem.prices` gives for those."""

    @classmethod
    def empty(cls, problem: Problem) -> "RuleList":
        """Return the list that has only the default rule."""
        owners = np.zeros(len(problem.guide.weights), np.int32)
        targets, counts = problem.guide.targets.sum(axis=0)[None], problem.class_counts[None]
        return cls(problem, (), 0.0, owners, targets, counts, problem.prices(targets, counts))

    def __len__(self) -> int:
        return len(self.rules)

    @cached_property
    def sizes(self) -> Longs:
        """The number of real rows that each rule decides."""
        return np.asarray(self.counts.sum(axis=1))

    @cached_property
    def losses(self) -> Floats:
        """The loss on the rows of each rule."""
        return _row_products(self.targets, self.prices)

    @cached_property
    def loss(self) -> float:
        """The loss with the costs, or infinity if the default rule has too few rows."""
        is_allowed = self.sizes[-1] == 0 and self.problem.allows_empty_default
        if self.rules and self.sizes[-1] < self.problem.min_rows and not is_allowed:
            return np.inf
        return self.cost + float(self.losses.sum())

    def probabilities(self, position: int) -> Floats:
        """Return the probability of each class under one rule."""
        own = slice(position, position + 1)
        return np.asarray(self.problem.probabilities(self.targets[own], self.counts[own])[0])

    def rows_of(self, position: int) -> Longs:
        """Return the rows that a rule decides."""
        return np.flatnonzero(self.owners == position)

    def owners_without(self, position: int) -> Ints:
        """Return the position of each row's rule, if the rule at some position matched no rows."""
        rows, owners = self.rows_of(position), self.owners.copy()
        owners[rows] = len(self)
        if later := self.rules[position + 1 :]:
            places, masks = rows >> 3, (128 >> (rows & 7)).astype(np.uint8)
            matches = (np.array([rule.matches[places] for rule in later]) & masks) != 0
            is_matched = matches.any(axis=0)
            owners[rows[is_matched]] = position + 1 + matches.argmax(axis=0)[is_matched]
        return owners

    def earliest_place(self, rule: Candidate) -> int:
        """Return the first position at which one of the rules, tightened, decides the same rows."""
        owners = self.owners[np.unpackbits(rule.matches, count=len(self.owners)).view(bool)]
        return int(owners[owners < owners.max()].max(initial=-1)) + 1

    def split_gain(self, position: int, rows: Longs) -> float:
        """Return how far the loss falls, costs aside, if some of a rule's rows get a new rule."""
        targets, counts = (sums[position] for sums in self._sums_by_rule(rows, self.owners))
        targets = np.array([targets, self.targets[position] - targets])
        counts = np.array([counts, self.counts[position] - counts])
        return float(self.losses[position] - self._losses(targets, counts).sum())

    def without(self, position: int, owners: Ints | None = None) -> "RuleList":
        """Return the list in which a rule's rows go on to the later rules.

        `owners` is `owners_without(position)`, if that is at hand.
        """
        owners = self.owners_without(position) if owners is None else owners
        targets, counts = self._sums_by_rule(self.rows_of(position), owners)
        is_kept = np.arange(len(targets)) != position
        return RuleList(
            self.problem,
            self.rules[:position] + self.rules[position + 1 :],
            self.cost - self.rules[position].cost,
            owners - (owners > position),
            *(sums[is_kept] for sums in self._after_adding(targets, counts)),
        )

    def with_rule(self, rule: Candidate, position: int | None = None) -> "RuleList":
        """Return the list with another rule, by default at the position where it does most good.

        Any rule that this leaves with too few real rows is removed, unless a position is given.
        """
        rows = np.flatnonzero(np.unpackbits(rule.matches).view(bool))
        targets, counts = self._sums_by_rule(rows, self.owners)
        at = self._best_position(targets, counts) if position is None else position
        targets[:at], counts[:at] = 0, 0
        owners = self.owners + (self.owners >= at)
        owners[rows] = np.minimum(owners[rows], at)
        own_targets, own_counts = targets.sum(axis=0)[None], counts.sum(axis=0)[None]
        own = (own_targets, own_counts, self.problem.prices(own_targets, own_counts))
        pairs = zip(self._after_adding(-targets, -counts), own, strict=True)
        sums: list[NDArray[Any]] = [np.concatenate([old[:at], new, old[at:]]) for old, new in pairs]
        rules = (*self.rules[:at], rule, *self.rules[at:])
        longer = RuleList(self.problem, rules, self.cost + rule.cost, owners, *sums)
        return longer.without_starved() if position is None else longer

    def without_starved(self) -> "RuleList":
        """Return the list without the rules that decide too few real rows."""
        rules = self
        while len(starved := np.flatnonzero(rules.sizes[:-1] < self.problem.min_rows)):
            rules = rules.without(int(starved[0]))
        return rules

    def _sums_by_rule(self, rows: Longs, owners: Ints) -> tuple[Floats, Longs]:
        """Return the targets and the labels of some rows, summed by rule."""
        targets, counts = np.zeros(self.targets.shape), np.zeros(self.counts.shape, np.int64)
        sum_by_owner(self.problem.guide, rows, owners, targets, counts)
        return targets, counts

    def _after_adding(self, targets: Floats, counts: Longs) -> list[NDArray[Any]]:
        """Return the rules' targets, counts and prices after a change, which few of them feel."""
        changed = np.flatnonzero(targets.any(axis=1))
        targets, counts, prices = self.targets + targets, self.counts + counts, self.prices.copy()
        prices[changed] = self.problem.prices(targets[changed], counts[changed])
        return [targets, counts, prices]

    def _best_position(self, targets: Floats, counts: Longs) -> int:
        """Return where to insert a rule that matches so much of each rule's rows.

        Only the places just above the rules that it takes rows from are distinct.
        """
        places = np.flatnonzero(targets.any(axis=1))
        targets, counts = targets[places], counts[places]
        own_counts = _sums_to_end(counts)
        left = self._losses(self.targets[places] - targets, self.counts[places] - counts)
        losses = self._losses(_sums_to_end(targets), own_counts)
        losses += _sums_to_end(left - self.losses[places])
        losses[own_counts.sum(axis=1) < self.problem.min_rows] = np.inf
        return int(places[losses <= losses.min() + TOLERANCE][-1])

    def _losses(self, targets: Floats, counts: Longs) -> Floats:
        return _row_products(targets, self.problem.prices(targets, counts))


def _row_products(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", first, second))


def _sums_to_end(values: NDArray[Any]) -> NDArray[Any]:
    return values[::-1].cumsum(axis=0)[::-1]
