"""A decision list over the rows of a guide, and its loss.

The loss is the cross entropy of all rows' targets under their rules' probabilities, plus a cost
for each rule and condition. Those probabilities are what a rule can expect to state: the mean of
its targets, smoothed as if it came from just its real rows. So a rule on few of them gains little.
The real labels play no part, or the search would pick conditions that make them suit the teacher.

A list never changes. Inserting or removing a rule returns another, so that trying is cheap.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.kernels.antecedents import BinnedRows, sum_by_owner
from mrtool.classifier.risk import smoothed_probabilities
from mrtool.jit import Bytes, Floats, Ints, Longs

_TOLERANCE = 1e-6
_MIN_TARGET = 1e-12


@dataclass(frozen=True, eq=False)
class Candidate:
    """An antecedent, with the rows of the guide that it matches. It equals only itself."""

    conditions: dict[int, Bytes]
    """The bins that are allowed, by the feature's position in the guide."""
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
    count_share: float
    max_length: int
    min_rows: int
    allows_empty_default: bool
    """Whether the default rule may decide no real rows, and so state the base rate."""


@dataclass(frozen=True)
class RuleList:
    """Rules in order. The arrays also have an entry for the default rule, which is last."""

    problem: Problem
    rules: tuple[Candidate, ...]
    owners: Ints
    """The position of the rule that decides each row."""
    targets: Floats
    """A matrix of rules by classes, with the summed targets of the rows that each decides."""
    counts: Longs
    """The same for the labels of the real rows."""

    @classmethod
    def empty(cls, problem: Problem) -> "RuleList":
        """Return the list that has only the default rule."""
        owners = np.zeros(len(problem.guide.weights), np.int32)
        targets = problem.guide.targets.sum(axis=0, keepdims=True)
        return cls(problem, (), owners, targets, problem.class_counts[None])

    def __len__(self) -> int:
        return len(self.rules)

    @cached_property
    def probabilities(self) -> Floats:
        """A matrix of rules by classes."""
        return self._probabilities(self.targets, self.counts)

    @cached_property
    def prices(self) -> Floats:
        """A matrix of rules by classes: the loss for each unit of target."""
        return _prices(self.probabilities, self.problem.costs.error)

    @cached_property
    def loss(self) -> float:
        """The cross entropy and the costs, or infinity if the default rule has too few rows."""
        default_rows = self.counts[-1].sum()
        is_allowed = default_rows == 0 and self.problem.allows_empty_default
        if self.rules and default_rows < self.problem.min_rows and not is_allowed:
            return np.inf
        costs = sum(rule.cost for rule in self.rules)
        return costs + float((self.targets * self.prices).sum())

    def rows_of(self, position: int) -> Longs:
        """Return the rows that a rule decides."""
        return np.flatnonzero(self.owners == position)

    def next_owners(self, position: int, rows: Longs) -> Longs:
        """Return the position of the first rule after some rule that matches each of some rows."""
        owners = np.full(len(rows), len(self))
        if position + 1 < len(self):
            bits = self._matches[position + 1 :, rows >> 3] & (128 >> (rows & 7)).astype(np.uint8)
            is_matched = bits.any(axis=0)
            owners[is_matched] = position + 1 + (bits != 0).argmax(axis=0)[is_matched]
        return owners

    def without(self, position: int) -> "RuleList":
        """Return the list in which a rule's rows go on to the later rules."""
        rows = self.rows_of(position)
        owners = self.owners.copy()
        owners[rows] = self.next_owners(position, rows)
        targets, counts = self._sums_by_rule(rows, owners)
        owners -= owners > position
        return RuleList(
            self.problem,
            self.rules[:position] + self.rules[position + 1 :],
            owners,
            np.delete(self.targets + targets, position, axis=0),
            np.delete(self.counts + counts, position, axis=0),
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
        rules = (*self.rules[:at], rule, *self.rules[at:])
        longer = RuleList(
            self.problem,
            rules,
            owners,
            _move(self.targets, targets, at),
            _move(self.counts, counts, at),
        )
        return longer.without_starved() if position is None else longer

    def without_starved(self) -> "RuleList":
        """Return the list without the rules that decide too few real rows."""
        starved = np.flatnonzero(self.counts[:-1].sum(axis=1) < self.problem.min_rows)
        return self.without(int(starved[0])).without_starved() if len(starved) else self

    @cached_property
    def _matches(self) -> Bytes:
        return np.array([rule.matches for rule in self.rules])

    def _sums_by_rule(self, rows: Longs, owners: Ints) -> tuple[Floats, Longs]:
        """Return the targets and the labels of some rows, summed by rule."""
        guide = self.problem.guide
        targets, counts = np.zeros_like(self.targets), np.zeros_like(self.counts)
        sum_by_owner(guide, rows, owners, targets, counts)
        return targets, counts

    def _best_position(self, targets: Floats, counts: Longs) -> int:
        """Return where to insert a rule that matches so much of each rule's rows."""
        own_counts = _sums_to_end(counts)
        own_losses = self._losses(_sums_to_end(targets), own_counts)
        present = (self.targets * self.prices).sum(axis=1)
        changes = self._losses(self.targets - targets, self.counts - counts) - present
        losses = own_losses + _sums_to_end(changes)
        losses[own_counts.sum(axis=1) < self.problem.min_rows] = np.inf
        return int(np.flatnonzero(losses <= losses.min() + _TOLERANCE)[-1])

    def _losses(self, targets: Floats, counts: Longs) -> Floats:
        prices = _prices(self._probabilities(targets, counts), self.problem.costs.error)
        return np.asarray((targets * prices).sum(axis=1))

    def _probabilities(self, targets: Floats, counts: Longs) -> Floats:
        targets = np.maximum(targets, _MIN_TARGET)  # a difference of sums may be just under 0
        expected_counts = targets * (counts.sum(axis=1) / targets.sum(axis=1))[:, None]
        blend = expected_counts + self.problem.count_share * (counts - expected_counts)
        return smoothed_probabilities(blend, self.problem.class_counts)


def _prices(probabilities: Floats, error_cost: float) -> Floats:
    prices = error_cost - np.log(probabilities)
    prices[np.arange(len(prices)), probabilities.argmax(axis=1)] -= error_cost
    return prices


def _sums_to_end(values: NDArray[Any]) -> NDArray[Any]:
    return values[::-1].cumsum(axis=0)[::-1]


def _move(sums: NDArray[Any], taken: NDArray[Any], position: int) -> NDArray[Any]:
    """Return the rules' sums after a new rule at a position has taken some of each."""
    left = sums - taken
    return np.concatenate([left[:position], taken.sum(axis=0, keepdims=True), left[position:]])
