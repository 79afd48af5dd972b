"""The rows that a growing decision list has not yet covered, and how a next rule does in them."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.vertical import VerticalBlock
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.classifier.kernels.merit import (
    MAX_SET_SIZE,
    Addition,
    ConditionPrices,
    Scoring,
    Tallies,
    count_bitsets,
    find_best_addition,
    score_antecedents,
)
from mrtool.classifier.model import FeatureCondition
from mrtool.jit import Floats, Ints, Longs


class RuleTerm(NamedTuple):
    """A condition of a rule: the id of one mined condition, or those of a set of values."""

    members: tuple[int, ...]
    price: float


Terms: TypeAlias = list[RuleTerm]
"""The antecedent of a rule that is still being worked on."""


class PricedRule(NamedTuple):
    """The conditions of a finished rule, and the sum of their full prices."""

    conditions: tuple[FeatureCondition, ...]
    price: float


def total_price(terms: Terms) -> float:
    return math.fsum(term.price for term in terms)


def without_term(terms: Terms, position: int) -> Terms:
    return terms[:position] + terms[position + 1 :]


class PricedRows:
    """Rows in memory, in the vertical layout, with the full price of each condition."""

    def __init__(
        self, rows: EncodedRows, conditions: ConditionTable, prices: ConditionPrices
    ) -> None:
        self.conditions = conditions
        self.prices = prices
        self.class_counts = rows.class_counts.astype(np.int32)
        self.vertical = VerticalBlock(rows.load(), conditions, rows.classes)
        self.is_nominal = [not feature.is_numeric for feature in rows.schema.features]
        class_bits = 64 * np.diff(self.vertical.bitsets.class_words)
        self.bit_labels = np.arange(rows.classes).repeat(class_bits)
        """The class of the row at each bit of a bitset."""

    def matched(self, terms: Terms) -> Longs:
        """Return the bitset of the rows that meet all of some terms."""
        bits = self.vertical.bitsets.bits
        matched = self.vertical.all_rows
        for first, *others in (term.members for term in terms):
            meeting = bits[first]
            for other in others:
                meeting = meeting | bits[other]
            matched = matched & meeting
        return matched

    def unmatched(self, rules: list[Terms]) -> Longs:
        """Return the bitset of the rows that none of some rules matches."""
        bitset = self.vertical.all_rows
        for terms in rules:
            bitset = bitset & ~self.matched(terms)
        return bitset

    def class_counts_of(self, bitset: Longs) -> Ints:
        return np.asarray(self.count(bitset[None], bitset)[0])

    def count(self, bitsets: Longs, among: Longs) -> Ints:
        """Return the class counts of the rows of `among` in each of a matrix of bitsets."""
        counts = np.empty((len(bitsets), len(self.class_counts)), np.int32)
        count_bitsets(self.vertical.bitsets, bitsets, among, counts)
        return counts

    def feature_of(self, term: RuleTerm) -> int:
        return int(self.conditions.features[term.members[0]])

    def condition_ids(self, feature: int) -> range:
        """Return the ids of a feature's conditions."""
        return range(*self.conditions.features.searchsorted([feature, feature + 1]))

    def to_rule(self, terms: Terms) -> PricedRule:
        return PricedRule(tuple(map(self._to_condition, terms)), total_price(terms))

    def _to_condition(self, term: RuleTerm) -> FeatureCondition:
        feature, ids = self.feature_of(term), list(term.members)
        lows, highs = self.conditions.lows[ids].tolist(), self.conditions.highs[ids].tolist()
        if self.is_nominal[feature]:
            return FeatureCondition.one_of(feature, lows)
        return FeatureCondition(feature, lows[0], highs[0])


class OpenRows(NamedTuple):
    """The bitset of the open rows, and how a rule is scored in them."""

    rows: PricedRows
    bitset: Longs
    scoring: Scoring

    def score(self, open_counts: Ints, all_counts: Ints, prices: Floats) -> tuple[Floats, Ints]:
        """Return the merit of each of some antecedents, and the class for which it has that."""
        merits, labels = np.empty(len(prices)), np.empty(len(prices), np.int32)
        score_antecedents(
            self.scoring, open_counts, all_counts, prices, merits, labels, _new_tallies(1)
        )
        return merits, labels

    def best_extension(self, terms: Terms, label: int) -> tuple[float, Terms]:
        """Return the merit and the terms of the best rule with these terms and at most one more."""
        prices, matched = self.rows.prices, self.rows.matched(terms)
        tallies = _new_tallies(len(prices.prices) + 1)
        members = np.empty((2, MAX_SET_SIZE), np.int32)
        best = Addition(members[0], np.empty(1), np.empty(1), tallies, members[1])
        bitsets, price = self.rows.vertical.bitsets, total_price(terms)
        size = find_best_addition(
            bitsets, matched, matched & self.bitset, self.scoring, prices, label, price, best
        )
        added = [RuleTerm(tuple(best.members[:size].tolist()), best.price[0])] if size else []
        return best.merit[0], terms + added


def _new_tallies(size: int) -> Tallies:
    return Tallies(*np.zeros((len(Tallies._fields), size), np.int32))
