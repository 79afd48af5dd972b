"""Polishing a decision list: changes that are judged by what they do to the whole of it.

Covering judges a rule before it knows the later ones. So it keeps rules and conditions that later
rules make needless, and lets a wide rule swallow a small group that is an exception to it. Here
each change is made if it lowers the list's *cost*: its log loss on the rows, something more for
each wrong label, and the prices of the rules that decide any rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.kernels.merit import MAX_SET_SIZE
from mrtool.classifier.learners.mrmcar.candidates import Candidates
from mrtool.classifier.learners.mrmcar.limits import Limits, Thresholds
from mrtool.classifier.learners.mrmcar.open_rows import (
    PricedRows,
    RuleTerm,
    Terms,
    total_price,
    without_term,
)
from mrtool.classifier.learners.mrmcar.prices import log_losses
from mrtool.jit import Floats, Longs

ERROR_COST = 1.0
"""What a wrong label costs besides its log loss, in nats."""
MIN_SAVING = 1e-6
"""A change must save more than rounding could."""
NEAR_RULES = 3
"""A set may take in the values of this many rules after its own."""
EXCEPTION_TRIALS = 10
"""The saving is worked out for this many of the candidates that look most like an exception."""


def polish(candidates: Candidates, rules: list[Terms], limits: Limits) -> list[Terms]:
    """Return a list with no needless rules or conditions, and with any exceptions in front."""
    trimmed = _trim(candidates.rows, rules, limits)
    changed = _exceptions(candidates, trimmed, limits) + trimmed
    return rules if changed == rules else _trim(candidates.rows, changed, limits)


class _Move(NamedTuple):
    """Rows that pass between one rule and others, and the figures of those rules afterwards."""

    saving: float
    positions: Longs
    counts: Longs
    prices: Floats
    costs: Floats


class _Ledger:
    """The class counts and the price of each rule of a list, as rows move between its rules.

    Rules are known by their positions. The default rule follows the list, and any rule that is
    added follows that. `deciders` has a rule's position for each bit of a bitset.
    """

    def __init__(
        self,
        rows: PricedRows,
        rules: list[Terms],
        thresholds: Thresholds,
        price_scale: float,
        error_cost: float,
    ) -> None:
        self._rows = rows
        self._thresholds = thresholds
        self._price_scale = price_scale
        self._error_cost = error_cost
        self._default = len(rules)
        self._prices = np.array([*map(total_price, rules), 0.0])
        self.deciders = np.full(len(rows.bit_labels), self._default)
        self.counts = np.zeros((len(rules) + 1, len(rows.class_counts)), np.int64)
        bitset = rows.vertical.all_rows
        for position, terms in enumerate([*rules, []]):
            decided = bitset & rows.matched(terms)
            self.assign(decided, position)
            self.counts[position] = rows.class_counts_of(decided)
            bitset = bitset & ~decided
        self._costs = self._costs_of(self.counts, self._prices)

    def assign(self, bitset: Longs, position: int) -> None:
        """Make a rule the decider of some rows. The counts stay as they are."""
        self.deciders[_bit_numbers(bitset)] = position

    def add_rule(self) -> int:
        """Add a rule that has no rows yet, and return its position."""
        self.counts = np.pad(self.counts, [(0, 1), (0, 0)])
        self._prices = np.append(self._prices, 0.0)
        self._costs = np.append(self._costs, 0.0)
        return len(self._prices) - 1

    def taking(self, position: int, bitset: Longs, price: float) -> _Move:
        """Return the move by which a rule gets a new price, and some rows from their deciders."""
        others, counts = self._counts_by_decider(bitset)
        return self._move(position, price, others, -counts)

    def yielding(self, position: int, bitset: Longs) -> _Move:
        """Return the move by which a rule leaves all of its rows to their deciders."""
        return self._move(position, 0.0, *self._counts_by_decider(bitset))

    def make(self, move: _Move) -> None:
        self.counts[move.positions] = move.counts
        self._prices[move.positions] = move.prices
        self._costs[move.positions] = move.costs

    def _counts_by_decider(self, bitset: Longs) -> tuple[Longs, Longs]:
        """Return the deciders of some rows, and a matrix of the class counts that each has."""
        bits, classes = _bit_numbers(bitset), self.counts.shape[1]
        deciders = self.deciders[bits]
        has_rows = np.bincount(deciders) > 0
        positions = np.flatnonzero(has_rows)
        cells = (has_rows.cumsum() - 1)[deciders] * classes + self._rows.bit_labels[bits]
        counts = np.bincount(cells, minlength=len(positions) * classes)
        return positions, counts.reshape(-1, classes)

    def _move(self, position: int, price: float, others: Longs, gains: Longs) -> _Move:
        positions = np.append(others, position)
        counts, prices = self.counts[positions], self._prices[positions]
        counts[:-1] += gains
        counts[-1] -= gains.sum(axis=0)
        prices[-1] = price
        costs = self._costs_of(counts, prices)
        saving = float(self._costs[positions].sum() - costs.sum())
        if saving > 0 and not self._are_allowed(positions, counts):
            saving = 0.0
        return _Move(saving, positions, counts, prices, costs)

    def _costs_of(self, counts: Longs, prices: Floats) -> Floats:
        sizes = counts.sum(axis=1)
        penalties = self._error_cost * (sizes - counts.max(axis=1))
        return np.asarray(log_losses(counts) + penalties + self._price_scale * prices * (sizes > 0))

    def _are_allowed(self, positions: Longs, counts: Longs) -> bool:
        """Tell whether some rules meet the thresholds, or have no rows and so will be dropped."""
        sizes = counts.sum(axis=1)
        passes = self._thresholds.are_met(counts) | (sizes == 0)
        return bool(
            np.where(positions == self._default, sizes >= self._thresholds.min_rows, passes).all()
        )


def _bit_numbers(bitset: Longs) -> Longs:
    return np.flatnonzero(np.unpackbits(bitset.view(np.uint8), bitorder="little").view(bool))


def _trim(rows: PricedRows, rules: list[Terms], limits: Limits) -> list[Terms]:
    """Drop or widen each rule for as long as that saves anything, from the last to the first.

    At a rule's turn, each row's decider is the first later rule that matches it. That is where the
    row comes from if this rule takes it, and where it goes if this rule is dropped.
    """
    ledger = _Ledger(rows, rules, limits.thresholds, limits.leniency.upkeep_scale, ERROR_COST)
    first_matches = ledger.deciders.copy()
    ledger.deciders[:] = len(rules)
    trimmed = list(rules)
    for position in reversed(range(len(rules))):
        reaching = _bitset_of(first_matches >= position)
        near_rules = trimmed[position + 1 : position + 1 + NEAR_RULES]
        while terms := trimmed[position]:
            matched = rows.matched(terms)
            choices: list[tuple[_Move, Terms]] = [
                (ledger.yielding(position, reaching & matched), [])
            ]
            for wider in _wider_rules(rows, terms, near_rules):
                taken = reaching & rows.matched(wider) & ~matched
                choices.append((ledger.taking(position, taken, total_price(wider)), wider))
            move, changed = max(choices, key=lambda choice: choice[0].saving)
            if move.saving <= MIN_SAVING:
                ledger.assign(matched, position)
                break
            ledger.make(move)
            trimmed[position] = changed
    return [terms for terms, counts in zip(trimmed, ledger.counts, strict=False) if counts.any()]


def _bitset_of(flags: NDArray[np.bool_]) -> Longs:
    return np.packbits(flags, bitorder="little").view(np.int64)


def _wider_rules(rows: PricedRows, terms: Terms, near_rules: list[Terms]) -> Iterator[Terms]:
    """Yield a rule without each of its terms, and with each set joined to one of a near rule."""
    for at, term in enumerate(terms):
        others = without_term(terms, at)
        if others:
            yield others
        feature = rows.feature_of(term)
        if rows.is_nominal[feature]:
            alike = (one for rule in near_rules for one in rule if rows.feature_of(one) == feature)
            for members in sorted({tuple(sorted({*term.members, *one.members})) for one in alike}):
                if len(term.members) < len(members) <= MAX_SET_SIZE:
                    yield [*others, RuleTerm(members, term.price)]


def _exceptions(candidates: Candidates, rules: list[Terms], limits: Limits) -> list[Terms]:
    """Return the candidates that are worth their full price in front of a list, in their order.

    They are picked for the labels that they put right, so only their log loss can vouch for them.
    """
    rows = candidates.rows
    ledger = _Ledger(rows, rules, limits.thresholds, price_scale=1.0, error_cost=0.0)
    exceptions: list[Terms] = []
    while len(exceptions) + len(rules) < limits.max_rules:
        trials = _likely_exceptions(candidates, ledger)
        position = ledger.add_rule()
        choices = [(ledger.taking(position, rows.matched(x), total_price(x)), x) for x in trials]
        choices = [choice for choice in choices if choice[0].saving > MIN_SAVING]
        if not choices:
            break
        move, terms = max(choices, key=lambda choice: choice[0].saving)
        ledger.make(move)
        ledger.assign(rows.matched(terms), position)
        exceptions.insert(0, terms)
    return exceptions


def _likely_exceptions(candidates: Candidates, ledger: _Ledger) -> list[Terms]:
    """Return the candidates that would put most labels right, against what chance would do."""
    rows = candidates.rows
    is_wrong = ledger.counts.argmax(axis=1)[ledger.deciders] != rows.bit_labels
    old_errors = candidates.count(_bitset_of(is_wrong) & rows.vertical.all_rows).sum(axis=1)
    sizes = candidates.counts.sum(axis=1)
    new_errors = sizes - candidates.counts.max(axis=1)
    scores = (old_errors - new_errors) / np.sqrt(sizes + 1)
    best = np.argsort(-scores, kind="stable")[:EXCEPTION_TRIALS]
    return [candidates.terms(number) for number in best[scores[best] > 0]]
