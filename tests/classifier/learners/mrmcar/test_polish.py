"""Polishing, on lists that are written out, and against a plain count of a list's cost."""

from dataclasses import replace

import numpy as np
import pytest

from mrtool.classifier.data.rows import Block, InMemoryRows
from mrtool.classifier.data.schema import Feature, FeatureSchema
from mrtool.classifier.learners.mrmcar.candidates import mine_candidates
from mrtool.classifier.learners.mrmcar.limits import limits_for
from mrtool.classifier.learners.mrmcar.open_rows import RuleTerm
from mrtool.classifier.learners.mrmcar.polish import ERROR_COST, polish
from mrtool.classifier.learners.mrmcar.search import SearchHooks
from mrtool.classifier.train import encode_rows
from mrtool.options.learners import TrainingOptions

FEATURES, VALUES, PRICE = 3, 4, 2.5
CODES = np.indices([VALUES] * FEATURES, np.int32).reshape(FEATURES, -1).repeat(20, axis=1)
"""Every combination of values has 20 rows. Value v of feature f is condition 4f + v."""


def polished(labels, rules):
    """Polish some rules, each of which is a list with a tuple of condition ids for each term."""
    features = tuple(Feature(f"c{n}", tuple("abcd")) for n in range(FEATURES))
    block = Block(np.empty((0, len(labels))), CODES + 1, labels.astype(np.int32))
    rows = encode_rows(InMemoryRows(block, 1 << 24), FeatureSchema(features, "y", ("no", "yes")))
    training = replace(TrainingOptions.from_options(support=0), max_length=3)
    candidates = mine_candidates(rows, training, SearchHooks())
    priced = [[RuleTerm(members, PRICE) for members in rule] for rule in rules]
    result = polish(candidates, priced, limits_for(training, rows, rows))
    return [sorted(term.members for term in terms) for terms in result]


def cost(labels, rules):
    total, is_open = 0.0, np.ones(len(labels), bool)
    for rule in [*rules, []]:
        is_decided = is_open.copy()
        for members in rule:
            is_decided &= np.isin(CODES[members[0] // VALUES], np.array(members) % VALUES)
        is_open &= ~is_decided
        if is_decided.any():
            _, counts = np.unique(labels[is_decided], return_counts=True)
            total += PRICE * len(rule) + ERROR_COST * (counts.sum() - counts.max())
            total -= counts @ np.log(counts / counts.sum())
    return total


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ([[(0,), (4,)], [(0, 1)]], [[(0, 1)]]),
        ([[(0,)], [(1,)]], [[(0, 1)]]),
        ([[(0, 1)], [(8,)]], [[(0, 1)]]),
        ([[(0, 1), (4, 5, 6)]], [[(0, 1)]]),
    ],
    ids=["a part of the next rule", "two values", "a rule that says nothing", "a needless term"],
)
def test_what_is_needless_goes(rules, expected):
    assert polished(CODES[0] < 2, rules) == expected


def test_an_exception_goes_in_front():
    labels = (CODES[0] < 2) | (CODES.T == [3, 0, 0]).all(axis=1)
    assert polished(labels, [[(2, 3)]]) == [[(3,), (4,), (8,)], [(2, 3)]]


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(10))
def test_the_cost_of_a_random_list_falls(seed):
    random = np.random.default_rng(seed)
    labels = random.random(CODES.shape[1]) < random.random((VALUES, VALUES))[CODES[0], CODES[1]]
    rules = [
        [(VALUES * feature + random.integers(VALUES),) for feature in random.permutation(3)[:2]]
        for _ in range(12)
    ]
    assert cost(labels, polished(labels, rules)) < cost(labels, rules)
