"""The bitset kernels, against matrices of booleans."""

import numpy as np
import pytest

from mrtool.classifier.data.vertical import condition_table, pack_antecedents
from mrtool.classifier.kernels.bitsets import (
    ANY_LABEL,
    CODE_PADDING,
    ConditionBitsets,
    FirstMatches,
    add_weights,
    count_antecedents,
    fill_bitsets,
    find_first_matches,
)

pytestmark = pytest.mark.oracle
FEATURES, CONDITIONS, CLASSES, MAX_LENGTH = 4, 12, 4, 4


def to_words(flags):
    return np.packbits(flags, axis=-1, bitorder="little").view(np.int64)


class Case:
    """Random rows and rules. The boolean arrays have an entry for each bit of a bitset."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        sizes = random.permutation([150, *random.choice([0, 1, 63, 64, 65], CLASSES - 1)])
        self.class_rows = np.append(0, sizes.cumsum())
        self.class_words = np.append(0, np.ceil(sizes / 64).astype(np.int64).cumsum())
        self.words = int(self.class_words[-1])
        self.labels = np.full(64 * self.words, -1)
        for label, size in enumerate(sizes):
            self.labels[64 * self.class_words[label] :][:size] = label
        is_row = self.labels >= 0
        self.among = is_row & (random.random(len(is_row)) < 0.8)

        self.codes = random.integers(5, size=(FEATURES, sizes.sum()), dtype=np.int32)
        self.conditions = [
            (random.integers(FEATURES), *sorted(random.integers(5, size=2)))
            for _ in range(CONDITIONS)
        ]
        self.meets = np.zeros((CONDITIONS, len(is_row)), bool)
        for number, (feature, low, high) in enumerate(self.conditions):
            self.meets[number, is_row] = (low <= self.codes[feature]) & (
                self.codes[feature] <= high
            )

        # Each antecedent keeps some prefix of the one before, as candidates do.
        antecedents = [[]]
        for _ in range(40):
            prefix = antecedents[-1][: random.integers(MAX_LENGTH)]
            antecedents.append((prefix + random.integers(CONDITIONS, size=2).tolist())[:MAX_LENGTH])
        antecedents = [*antecedents[1:30], [], [3], *antecedents[30:]]
        self.antecedents = pack_antecedents(antecedents)
        self.matches = np.array([self.meets[one].all(axis=0) & self.among for one in antecedents])

    def bitsets(self, bits=None):
        bits = to_words(self.meets) if bits is None else bits
        return ConditionBitsets(bits, self.words, self.class_words, self.class_rows)


@pytest.fixture(params=range(12))
def case(request):
    return Case(request.param)


def test_fill_bitsets(case):
    bits = np.full((CONDITIONS, case.words), -1, np.int64)
    codes = np.append(case.codes, np.full(CODE_PADDING, 2, np.int32))
    fill_bitsets(codes, condition_table(case.conditions), case.bitsets(bits))
    assert bits.tolist() == to_words(case.meets).tolist()


def test_count_antecedents(case):
    prefixes = np.full((MAX_LENGTH, case.words), -1, np.int64)
    prefixes[0] = to_words(case.among)
    counts = np.full((len(case.matches), CLASSES), -1, np.int32)
    count_antecedents(case.bitsets(), case.antecedents, prefixes, counts)
    expected = [np.bincount(case.labels[rows], minlength=CLASSES).tolist() for rows in case.matches]
    assert counts.tolist() == expected


@pytest.mark.parametrize("depth", [1, 3])
def test_find_first_matches(case, depth):
    rules, bits = case.matches.shape
    labels = case.random.choice(np.int32([ANY_LABEL, *range(CLASSES)]), rules)
    found = FirstMatches(
        depth,
        open_rows=to_words(case.among),
        filled=np.zeros(bits, np.int32),
        rules=np.full((bits, depth), -1, np.int32),
        covered=np.zeros(rules, np.int32),
    )
    buffer = np.empty(case.words, np.int64)
    find_first_matches(case.bitsets(), case.antecedents, labels, found, buffer)

    expected = np.full((bits, depth), -1)
    for bit in range(bits):
        may_cover = (labels == ANY_LABEL) | (labels == case.labels[bit])
        first = np.flatnonzero(case.matches[:, bit] & may_cover)[:depth]
        expected[bit, : len(first)] = first
    assert found.rules.tolist() == expected.tolist()
    assert found.covered.tolist() == np.bincount(expected[expected >= 0], minlength=rules).tolist()
    assert found.open_rows.tolist() == to_words(case.among & (expected[:, -1] < 0)).tolist()


def test_add_weights(case):
    weights = case.random.integers(-2, 3, size=(len(case.matches), CLASSES)) / 4
    scores = np.ones((CLASSES, 64 * case.words))
    buffer = np.empty(case.words, np.int64)
    add_weights(case.bitsets(), case.antecedents, weights, to_words(case.among), buffer, scores)
    assert scores.tolist() == (1 + weights.T @ case.matches).tolist()
