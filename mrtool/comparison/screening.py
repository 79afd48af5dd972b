"""Testing differences in confidence, given the sizes of the baskets.

Each test is of a 2x2 table: the baskets with a rule's antecedent, by side and by whether they hold
its consequent. The segment's count must be beyond all that these three would give:

- *No difference*: the confidence is the same on both sides.
- *More of everything*: the confidence grows in step with the mean size of a basket.
- *Another mix of sizes*: baskets of one size are alike, but the sides have more or fewer of each.

Its *surprise* is half the G statistic against the nearest of them, with Yates's correction.
"""

import math
import sys
from collections.abc import Iterable
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.comparison.candidates import CandidateRules
from mrtool.comparison.kernels.counting import THE_REST
from mrtool.comparison.segments import Segments
from mrtool.comparison.tallies import RuleTallies
from mrtool.jit import Floats, Longs
from mrtool.mining.findings.chance import surprises

MIN_ODDS_RATIO = 1.2
"""A smaller difference is not reported, since among millions of baskets any is significant."""
NEITHER, ANTECEDENT, CONSEQUENT = range(3)
"""Which side of a rule has moved by itself, and so explains the change in its confidence."""
_MAX_SIZE_POWER = 3
"""The mix of sizes explains at most this power of the ratio of the mean sizes.

Otherwise a new bundle would explain itself, by the large baskets that it makes.
"""
_MIN_CAUSE_SURPRISE = 4.5  # three standard errors
_EXPLAINED_SHARE = 0.5
_TINY = 1e-30


class TwoShares(NamedTuple):
    """Many 2x2 tables: `count` of `baskets` in a segment, and the same in its baseline."""

    count: Longs  # type: ignore[assignment]
    baskets: Longs
    baseline_count: Longs
    baseline_baskets: Longs

    def select(self, selection: Any) -> "TwoShares":
        return TwoShares(*(column[selection] for column in self))

    def expected(self, ratio: Floats | float = 1.0) -> Floats:
        """Return the segment's part of both counts, if its share is `ratio` times the other."""
        weight = ratio * self.baskets
        total = np.maximum(weight + self.baseline_baskets, _TINY)
        counts: Floats = (self.count + self.baseline_count) * (weight / total)
        return counts

    def surprises(self, expected: Floats) -> Floats:
        """Return the surprise of each count, after moving it half a basket towards `expected`."""
        corrected = self.count - (self.count - expected).clip(-0.5, 0.5)
        totals = self.baskets + self.baseline_baskets
        found = surprises(
            totals, self.baskets, self.count + self.baseline_count, corrected, expected
        )
        return found.clip(min=0)

    def signs(self) -> Longs:
        """Return 1 where the segment has the higher share, -1 where the lower, and otherwise 0."""
        signs: Longs = np.sign(
            self.count * self.baseline_baskets - self.baseline_count * self.baskets
        )
        return signs

    def misses(self) -> "TwoShares":
        """Return the tables of the baskets that are not counted here."""
        return self._replace(
            count=self.baskets - self.count,
            baseline_count=self.baseline_baskets - self.baseline_count,
        )

    def smoothed(self) -> tuple[Floats, Floats]:
        """Return both shares, with half a basket added so that neither is 0."""
        here = (self.count + 0.5) / (self.baskets + 0.5)
        return here, (self.baseline_count + 0.5) / (self.baseline_baskets + 0.5)

    def log_ratios(self) -> Floats:
        """Return the logarithm of the ratio of the shares."""
        ratios: Floats = np.log(np.divide(*self.smoothed()))
        return ratios

    def log_odds_ratios(self, count: NDArray[Any]) -> Floats:
        """Return those of tables with the same totals, in which the segment has another count."""
        baseline_count = self.count + self.baseline_count - count
        cells = (
            count,
            self.baskets - count,
            baseline_count,
            self.baseline_baskets - baseline_count,
        )
        hits, misses, baseline_hits, baseline_misses = (np.log(x.clip(min=0) + 0.5) for x in cells)
        ratios: Floats = hits - misses - baseline_hits + baseline_misses
        return ratios


class Differences(NamedTuple):
    """Rules in segments, each with its counts and the evidence that it differs there."""

    rule: Longs
    segment: Longs
    counts: Longs
    """A row of the four numbers of `TwoShares`."""
    sign: Longs
    surprise: Floats
    is_large: NDArray[np.bool_]
    cause: Longs

    @classmethod
    def concatenate(cls, pieces: Iterable["Differences"]) -> "Differences":
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    @property
    def size(self) -> int:
        return len(self.rule)

    @property
    def shares(self) -> TwoShares:
        return TwoShares(*self.counts.T)

    def select(self, selection: Any) -> "Differences":
        return Differences(*(column[selection] for column in self))

    def strongest_first(self) -> "Differences":
        return self.select(np.lexsort((self.segment, self.rule, -self.surprise)))


def p_values(surprise: Floats) -> Floats:
    """Return the two-sided p-value of each surprise, from the chi-squared distribution."""
    return np.array([math.erfc(math.sqrt(value)) for value in surprise.tolist()], np.float64)


def min_surprise(p: float) -> float:
    """Return the surprise that has a p-value.

    >>> round(2 * min_surprise(0.05), 2)
    3.84
    """
    return NormalDist().inv_cdf(max(p / 2, sys.float_info.min)) ** 2 / 2


class Screen:
    """Tests one slice of rules, whose numbers here start at 0."""

    def __init__(self, rules: CandidateRules, tallies: RuleTallies, segments: Segments) -> None:
        self._rules = rules
        self._tallies = tallies
        self._segments = segments
        self._in_baseline = segments.in_baseline(tallies.by_segment)

    def significant(self, threshold: Floats) -> Differences:
        """Return the differences that are large, and that reach their rule's `threshold`."""
        rule, segment = self._promising(threshold)
        found = self._test(rule, segment)
        found = found.select(found.is_large & (found.surprise >= threshold[rule]))
        if self._segments.are_mirrored:
            return found.select(found.sign > 0)
        if self._segments.baseline == THE_REST:
            return found.select(~self._are_echoes(found, threshold[found.rule]))
        return found

    def everything(self) -> Differences:
        """Return every rule in every tested segment.

        A rule whose antecedent is on one side only has no confidence to compare. It is judged by
        the antecedent's share, so that one whose item is no longer sold counts as changed.
        """
        tested = self._segments.tested
        rule, segment = (
            np.arange(self._rules.size).repeat(len(tested)),
            np.tile(tested, self._rules.size),
        )
        found = self._test(rule, segment)
        antecedents = self._shares_of_baskets(self._tallies.antecedent[rule], segment)
        is_one_sided = (antecedents.count == 0) != (antecedents.baseline_count == 0)
        lone = antecedents.select(is_one_sided)
        found.surprise[is_one_sided] = lone.surprises(lone.expected())
        found.sign[is_one_sided] = lone.signs()
        found.is_large[is_one_sided] = True
        found.cause[is_one_sided] = ANTECEDENT
        return found

    def _promising(self, threshold: Floats) -> tuple[Longs, Longs]:
        """Return the rules and segments that pass a quick test: no surprise exceeds chi-squared."""
        tallies, tested = self._tallies, self._segments.tested
        rules = np.flatnonzero(tallies.by_size.sum(axis=1)[tallies.whole])
        count, baskets, baseline_count, baseline_baskets = (
            table[:, tested].astype(np.float64)[rows[rules]]
            for table in (tallies.by_segment, self._in_baseline)
            for rows in (tallies.whole, tallies.antecedent)
        )
        hits, total = count + baseline_count, baskets + baseline_baskets
        gap = (np.abs(count * total - hits * baskets) - total / 2).clip(min=0)
        spread = hits * (total - hits) * baskets * baseline_baskets
        rows, columns = np.nonzero(total * gap * gap > threshold[rules, None] * spread)
        return rules[rows], tested[columns]

    def _test(self, rule: Longs, segment: Longs) -> Differences:
        shares = self._confidences(rule, segment)
        sign = shares.signs()
        is_size = self._rules.consequents[rule, 0] == self._segments.large_item.item
        ratios = (self._ratio_by_growth(rule, segment, shares), self._ratio_by_mix(rule, segment))
        expectations = [shares.expected(np.where(is_size, 1.0, ratio)) for ratio in (1.0, *ratios)]
        nearest = np.where(sign > 0, np.max(expectations, axis=0), np.min(expectations, axis=0))
        surprise = np.where(sign * (shares.count - nearest) > 0, shares.surprises(nearest), 0)
        excess = sign * (shares.log_odds_ratios(shares.count) - shares.log_odds_ratios(nearest))
        is_large = excess >= math.log(MIN_ODDS_RATIO)
        cause = self._causes(rule, segment, shares)
        return Differences(rule, segment, np.column_stack(shares), sign, surprise, is_large, cause)

    def _confidences(self, rule: Longs, segment: Longs) -> TwoShares:
        tallies = self._tallies
        tables = (tallies.by_segment, self._in_baseline)
        itemsets = (tallies.whole[rule], tallies.antecedent[rule])
        return TwoShares(*(table[rows, segment] for table in tables for rows in itemsets))

    def _shares_of_baskets(self, itemset: Longs, segment: Longs) -> TwoShares:
        baskets = self._segments.baskets
        return TwoShares(
            self._tallies.by_segment[itemset, segment],
            baskets[segment],
            self._in_baseline[itemset, segment],
            self._segments.in_baseline(baskets)[segment],
        )

    def _ratio_by_growth(self, rule: Longs, segment: Longs, confidences: TwoShares) -> Floats:
        """Return the ratio of the confidences if the larger baskets had more of everything.

        Their extra items are like those that they hold already, or like those of any basket,
        whichever would explain more. For an item's share both are the same.
        """
        growth = self._segments.growths[segment]
        overall = self._shares_of_baskets(self._tallies.consequent[rule], segment)
        confidence, share = (
            np.where(growth < 1, *one.smoothed()) for one in (confidences, overall)
        )
        ratio = 1 + (np.maximum(growth, 1 / growth) - 1) * np.maximum(1, share / confidence)
        ratios: Floats = np.where(growth < 1, 1 / ratio, ratio)
        return ratios

    def _ratio_by_mix(self, rule: Longs, segment: Longs) -> Floats:
        """Return the ratio of the confidences if baskets of one size were alike everywhere."""
        segments, tallies = self._segments, self._tallies
        totals = segments.by_size.sum(axis=0)
        wholes, antecedents = tallies.whole[rule], tallies.antecedent[rule]
        confidences = []
        for by_size in (segments.by_size.T, segments.in_baseline(segments.by_size.T)):
            whole, antecedent = np.full((2, len(rule)), _TINY)
            for size_class in np.flatnonzero(totals):
                share = by_size[size_class, segment] / totals[size_class]
                whole += share * tallies.by_size[wholes, size_class]
                antecedent += share * tallies.by_size[antecedents, size_class]
            confidences.append(whole / antecedent)
        growth = segments.growths[segment]
        limit = np.maximum(growth, 1 / growth) ** _MAX_SIZE_POWER
        ratios: Floats = (confidences[0] / confidences[1]).clip(1 / limit, limit)
        return ratios

    def _causes(self, rule: Longs, segment: Longs, confidences: TwoShares) -> Longs:
        """Return which side of each rule, if either, explains the change in its confidence.

        The consequent does if it has moved about as much in the baskets without the antecedent,
        as a ratio of the baskets that hold it or of those that lack it.
        The antecedent does if it has moved the other way while the whole rule's share has not, as
        when new buyers take it alone.
        """
        whole, antecedent, consequent = (
            self._shares_of_baskets(itemsets[rule], segment)
            for itemsets in (
                self._tallies.whole,
                self._tallies.antecedent,
                self._tallies.consequent,
            )
        )
        elsewhere = TwoShares(*(np.array(consequent) - np.array(confidences)))
        sign = confidences.signs()

        def keeps_up(side: TwoShares, moved: TwoShares) -> NDArray[np.bool_]:
            change = moved.log_ratios()
            is_enough: NDArray[np.bool_] = (
                side.log_ratios() * change >= _EXPLAINED_SHARE * change**2
            )
            return is_enough

        def has_moved(side: TwoShares, direction: Longs) -> NDArray[np.bool_]:
            is_clear = side.surprises(side.expected()) >= _MIN_CAUSE_SURPRISE
            return is_clear & np.equal(side.signs(), direction) & self._rules.has_antecedent[rule]

        is_general = keeps_up(elsewhere, confidences) | keeps_up(
            elsewhere.misses(), confidences.misses()
        )
        by_consequent = has_moved(consequent, sign) & is_general
        by_antecedent = has_moved(antecedent, -sign) & ~keeps_up(whole, confidences)
        return np.select([by_consequent, by_antecedent], [CONSEQUENT, ANTECEDENT], NEITHER)

    def _are_echoes(self, found: Differences, threshold: Floats) -> NDArray[np.bool_]:
        """Return which differences are only there because the rest holds an unusual segment.

        If an item booms in December, it is under the rest in every other month. The *exceptions*
        are the segments that differ as the most surprising one does, or in the other direction if
        that one is most of the data. Any other segment must differ from the rest without them too.
        """
        order = np.lexsort((found.segment, -found.surprise))
        rules, firsts = np.unique(found.rule[order], return_index=True)
        leads = found.select(order[firsts])
        is_norm = 2 * self._segments.baskets[leads.segment] > self._segments.baskets.sum()
        unusual_sign = np.zeros(self._rules.size, np.int64)
        unusual_sign[rules] = np.where(is_norm, -leads.sign, leads.sign)
        is_exception = found.sign == unusual_sign[found.rule]

        in_exceptions = np.zeros((self._rules.size, 2), np.int64)
        np.add.at(in_exceptions, found.rule[is_exception], found.counts[is_exception, :2])
        usual = found.counts[:, 2:] - in_exceptions[found.rule] * ~is_exception[:, None]
        again = TwoShares(*found.counts[:, :2].T, *usual.T)
        still_differs = (again.signs() == found.sign) & (
            again.surprises(again.expected()) >= threshold
        )
        are_echoes: NDArray[np.bool_] = ~is_exception & ~still_differs
        return are_echoes
