import numpy as np
import pytest

from mrtool.classifier.learners.compact.antecedents import AntecedentSearch
from mrtool.classifier.learners.compact.rule_list import Costs, Problem, RuleList
from mrtool.classifier.learners.compact.search import ListSearch
from tests.support.guides import random_guide


def problem_for(seed):
    guide = random_guide(seed)
    class_counts = np.bincount(guide.labels, minlength=3)
    return Problem(guide, class_counts, Costs(0.2, 0.1, 0.03, 0.5), 0.4, 2, 4, False)


def plain_loss(problem, rules):
    guide = problem.guide
    loss, is_open = sum(rule.cost for rule in rules), np.ones(len(guide.weights), bool)
    prior = (problem.class_counts + 1) / (problem.class_counts + 1).sum()
    for conditions in [*(rule.conditions for rule in rules), {}]:
        is_own = is_open.copy()
        for at, allowed in conditions.items():
            is_own &= allowed[guide.bins[:, at]] == 1
        is_open &= ~is_own
        targets = guide.targets[is_own].sum(axis=0)
        counts = np.bincount(guide.labels[is_own[: len(guide.labels)]], minlength=3)
        if counts.sum() < problem.min_rows:
            return np.inf
        blend = 0.4 * counts + 0.6 * counts.sum() * targets / targets.sum()
        shares = (blend + prior) / (counts.sum() + 1)
        loss += 0.5 * (targets.sum() - targets[shares.argmax()]) - targets @ np.log(shares)
    return loss


@pytest.mark.parametrize("seed", range(4))
def test_a_list_knows_its_loss_and_obeys_its_limits(seed):
    problem = problem_for(seed)
    found = ListSearch(problem).run(6)
    assert len(found) == 6
    assert max(len(rule.conditions) for rule in found.rules) <= 2
    assert found.loss == pytest.approx(plain_loss(problem, found.rules))
    assert found.loss < ListSearch(problem).run(2).loss < RuleList.empty(problem).loss


@pytest.mark.parametrize("seed", range(4))
def test_a_rule_is_inserted_where_it_does_most_good(seed):
    problem = problem_for(seed)
    found = ListSearch(problem).run(6)
    for position, rule in enumerate(found.rules):
        shorter = found.without(position)
        others = shorter.rules
        assert shorter.loss == pytest.approx(plain_loss(problem, others))
        losses = [plain_loss(problem, (*others[:at], rule, *others[at:])) for at in range(6)]
        longer = shorter.with_rule(rule)
        if len(longer) == 6 and longer.loss < np.inf:  # it left no other rule with too few rows
            assert longer.loss == pytest.approx(min(losses))


@pytest.mark.parametrize("seed", range(4))
def test_a_tightened_rule_decides_the_same_rows_at_its_earliest_place(seed):
    problem = problem_for(seed)
    found = ListSearch(problem).draft(8)
    for position, rule in enumerate(found.rules):
        tight = AntecedentSearch(problem).tightened(found, position)
        assert not (tight.matches & ~rule.matches).any()
        place, shorter = found.earliest_place(tight), found.without(position)
        own_rows = found.rows_of(position).tolist()
        assert shorter.with_rule(tight, place).rows_of(place).tolist() == own_rows
        if place:
            assert len(shorter.with_rule(tight, place - 1).rows_of(place - 1)) > len(own_rows)
