"""The merit kernels, against plain versions that work on booleans."""

import math

import numpy as np
import pytest

from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.vertical import VerticalBlock, condition_table
from mrtool.classifier.kernels.merit import (
    MAX_SET_SIZE,
    NO_MERIT,
    Addition,
    ConditionPrices,
    Scoring,
    Tallies,
    count_bitsets,
    find_best_addition,
    score_antecedents,
)

pytestmark = pytest.mark.oracle
ROWS, FEATURES, VALUES, CLASSES = 400, 3, 6, 3
PRICE = math.log(FEATURES * VALUES)


def evidence(hits, rows, share):
    cells = [(hits, share), (rows - hits, 1 - share)]
    return sum(n * math.log(n / rows / expected) for n, expected in cells if n > 1e-9)


def gain(hits, rows, all_hits, all_rows):
    share = all_hits / all_rows
    return evidence(hits, rows, share) + evidence(all_hits - hits, all_rows - rows, share)


def new_tallies(size):
    return Tallies(*np.zeros((4, size), np.int32))


class Case:
    """Rows whose class follows the first feature, of which some are open."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        self.labels = np.sort(random.integers(0, CLASSES, ROWS)).astype(np.int32)
        codes = random.integers(1, VALUES + 1, (FEATURES, ROWS)).astype(np.int32)
        telling = 2 * self.labels + random.integers(1, 3, ROWS)
        codes[0] = np.where(random.random(ROWS) < 0.5, telling, codes[0])
        conditions = [(f, code, code) for f in range(FEATURES) for code in range(1, VALUES + 1)]
        self.meets = np.array([codes[feature] == code for feature, code, _ in conditions])
        block = Block(np.empty((0, ROWS)), codes, self.labels)
        self.vertical = VerticalBlock(block, condition_table(conditions), CLASSES)
        self.is_open = random.random(ROWS) < random.choice([0.3, 0.9])
        self.scoring = Scoring(
            open_counts=self.counts(self.is_open),
            all_counts=self.counts(slice(None)),
            open_rows=int(self.is_open.sum()),
            all_rows=ROWS,
            price_scale=random.choice([0.3, 1.0]),
            covered_weight=random.choice([0.0, 0.3]),
            breadth=random.choice([2.0, 30.0]),
            min_rows=random.choice([1, 12]),
            min_support=random.choice([0, 8]),
            min_confidence=random.choice([0.0, 0.6]),
        )

    def counts(self, rows):
        return np.bincount(self.labels[rows], minlength=CLASSES).astype(np.int32)

    def merit(self, matched, label, price):
        scoring, is_hit = self.scoring, self.labels == label

        def totals(covered_weight):
            weights = np.where(self.is_open, 1.0, covered_weight)
            return [weights[rows].sum() for rows in (matched & is_hit, matched, is_hit, ...)]

        hits, rows, class_rows, open_rows = totals(0.0)
        if (
            hits < max(2, scoring.min_support)
            or min(rows, open_rows - rows) < scoring.min_rows
            or hits / rows < scoring.min_confidence
            or hits / rows <= class_rows / open_rows
        ):
            return NO_MERIT
        price *= scoring.price_scale
        own_gain = gain(hits, rows, class_rows, open_rows)
        hits, rows, class_rows, total = totals(scoring.covered_weight)
        share = class_rows / total
        is_enriched = hits / rows > share
        lent_gain = gain(hits, rows, class_rows, total) if is_enriched else 0
        if own_gain <= price / 4 or max(own_gain, lent_gain) <= price:
            return NO_MERIT
        net = (evidence(hits, rows, share) if is_enriched else 0) - price
        return net / (rows + scoring.breadth) / -math.log(share)

    def additions(self, matched, label):
        """Yield the members and the price of each condition, and of each set that is tried."""
        yield from (([condition], PRICE) for condition in range(len(self.meets)))
        counts = np.array([self.counts(one & matched & self.is_open) for one in self.meets])
        prior = 2 * self.scoring.open_counts[label] / self.scoring.open_rows
        estimates = (counts[:, label] + prior) / (counts.sum(axis=1) + 2)
        for start in range(0, len(self.meets), VALUES):
            values = [one for one in range(start, start + VALUES) if counts[one, label]]
            values.sort(key=lambda one: -estimates[one])
            for size in range(2, len(values) + 1):
                yield values[:size], math.log(FEATURES * size * math.comb(VALUES, size))


@pytest.mark.parametrize("seed", range(3))
def test_count_bitsets(seed):
    case = Case(seed)
    layout, counts = case.vertical.bitsets, np.empty((len(case.meets), CLASSES), np.int32)
    count_bitsets(layout, layout.bits, case.vertical.bitset(case.is_open), counts)
    assert counts.tolist() == [case.counts(one & case.is_open).tolist() for one in case.meets]


@pytest.mark.parametrize("seed", range(12))
def test_score_antecedents(seed):
    case = Case(seed)
    antecedents = [*case.meets, *(case.meets[:VALUES] & ~case.meets[VALUES])]
    open_counts = np.array([case.counts(one & case.is_open) for one in antecedents])
    all_counts = np.array([case.counts(one) for one in antecedents])
    prices = np.linspace(1, 4, len(antecedents))
    merits, labels = np.empty(len(prices)), np.empty(len(prices), np.int32)
    score_antecedents(case.scoring, open_counts, all_counts, prices, merits, labels, new_tallies(1))
    assert merits.max() > NO_MERIT
    for matched, price, merit, label in zip(antecedents, prices, merits, labels, strict=True):
        expected = [case.merit(matched, one, price) for one in range(CLASSES)]
        assert merit == pytest.approx(max(expected)) == expected[label]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("first", [0, VALUES])
def test_find_best_addition(seed, first):
    case, label, price = Case(seed), seed % CLASSES, 1.5
    matched = case.meets[first : first + 4].any(axis=0)
    starts = np.arange(FEATURES, dtype=np.int32) * VALUES
    prices = ConditionPrices(np.full(len(case.meets), PRICE), starts, starts + VALUES)
    members, trial = np.empty((2, MAX_SET_SIZE), np.int32)
    best = Addition(members, np.empty(1), np.empty(1), new_tallies(len(case.meets) + 1), trial)
    bitsets = [case.vertical.bitset(rows) for rows in (matched, matched & case.is_open)]
    size = find_best_addition(
        case.vertical.bitsets, *bitsets, case.scoring, prices, label, price, best
    )
    choices = [(case.merit(matched, label, price), [])]
    for ids, added_price in case.additions(matched, label):
        narrower = matched & case.meets[ids].any(axis=0)
        choices.append((case.merit(narrower, label, price + added_price), ids))
    merit, ids = max(choices, key=lambda choice: choice[0])
    assert (best.merit[0], members[:size].tolist()) == (pytest.approx(merit), ids)
