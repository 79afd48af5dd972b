import random
from collections import Counter

import pytest

import mrtool
from mrtool.classifier.model_file import model_to_dict
from tests.support.classifier_oracle import meets


def table(seed, size, risk):
    generator = random.Random(seed)
    rows = [
        {
            "job": generator.choice("ABCDEF"),
            "town": generator.choice("pqr"),
            "age": generator.randrange(18, 90),
            "income": generator.randrange(20, 70),
        }
        for _ in range(size)
    ]
    return [row | {"fault": "yes" if generator.random() < risk(row) else "no"} for row in rows]


def learn(rows, **options):
    model = mrtool.train(rows, learner="compact", label="fault", workers=1, **options)
    described = model_to_dict(model)
    return [*described["rules"], {"if": [], **described["default"]}]


def deciding(rules, row):
    return next(rule for rule in rules if all(meets(test, row) for test in rule["if"]))


def risk_of(rules, row):
    return deciding(rules, row)["probabilities"]["yes"]


def smooth_risk(row):
    """It is nowhere near a half."""
    return 0.002 * 1.06 ** (row["age"] - 18) * (2 if row["town"] == "p" else 1)


def test_8_no_and_2_yes_give_about_a_fifth():
    rows = [{"job": "AB"[n % 2], "fault": "yes" if n < 2 else "no"} for n in range(10)]
    (default,) = learn(rows, rules=10)
    assert default["probabilities"]["yes"] == pytest.approx(0.2, abs=0.01)


def test_ten_rules_rank_an_outcome_that_is_rare_everywhere():
    rules = learn(table(0, 4000, smooth_risk), rules=10)
    assert 2 < len(rules) <= 11
    errors = [abs(risk_of(rules, row) - smooth_risk(row)) for row in table(1, 500, smooth_risk)]
    assert sum(errors) / len(errors) < 0.02  # the base rate is out by 0.04


@pytest.mark.parametrize(
    ("size", "risk", "options"),
    [
        (1000, lambda row: 0, {}),
        (20_000, lambda row: 0, {"rules": 10}),
        (20_000, lambda row: 0.01, {"rules": 1}),
        (5000, smooth_risk, {"rules": 10}),
    ],
)
def test_a_rule_that_is_right_for_18_of_20_rare_faults_fires(size, risk, options):
    rows = table(0, size, risk)
    for n in range(20):
        rows[n] |= {"job": "G", "fault": "yes" if n < 18 else "no"}
    rule = deciding(learn(rows, **options), rows[0])
    assert rule["if"] == [{"column": "job", "is": "G"}]
    assert rule["label"] == "yes"
    assert rule["counts"] == {"yes": 18, "no": 2}
    assert rule["probabilities"]["yes"] == pytest.approx(0.86, abs=0.01)


@pytest.mark.parametrize("size", [150, 3000])
def test_a_planted_set_is_one_rule_and_an_unseen_value_gets_the_base_rate(size):
    rows = table(0, size, lambda row: 0.9 if row["job"] in "AB" else 0.03)
    rules = learn(rows)
    assert [{"column": "job", "in": ["A", "B"]}] in [rule["if"] for rule in rules]
    base_rate = sum(row["fault"] == "yes" for row in rows) / size
    for job in ("never seen", None):
        assert risk_of(rules, rows[0] | {"job": job}) == pytest.approx(base_rate, abs=0.01)


def test_a_missing_number_gets_the_base_rate_if_training_had_none():
    rows = table(0, 300, lambda row: row["age"] > 53)
    rules = learn(rows)
    assert len(rules) == 3
    assert risk_of(rules, rows[0] | {"age": None}) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("min_rows", [None, 150])
def test_a_rules_numbers_are_those_of_its_real_rows_smoothed(min_rows):
    rows = table(0, 1500, lambda row: 3 * smooth_risk(row))
    rules = learn(rows, min_rows=min_rows)
    prior = (sum(row["fault"] == "yes" for row in rows) + 1) / (len(rows) + 2)
    assert len(rules) > 2
    for rule in rules:
        own = Counter(row["fault"] for row in rows if deciding(rules, row) is rule)
        assert rule["counts"] == own
        assert own.total() >= (min_rows or len(rule["if"][:1]))
        expected = (own["yes"] + prior) / (own.total() + 1)
        assert rule["probabilities"]["yes"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("size", "rate"), [(30, 0.5), (300, 0.3), (3000, 0.03)])
@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_no_rules(seed, size, rate):
    assert len(learn(table(seed, size, lambda row: rate))) == 1


def test_copies_of_noise_are_no_evidence():
    rows = [row | {"weight": 10} for row in table(0, 200, lambda row: 0.3)]
    assert len(learn(rows, weight_column="weight")) == 1


@pytest.mark.parametrize("labels", [["no", "yes"], ["no", "yes", "no"], ["a", "b", "c", "a"]])
def test_a_handful_of_rows(labels):
    rows = [{"job": "AB"[n % 2], "fault": label} for n, label in enumerate(labels)]
    assert sum(sum(rule["counts"].values()) for rule in learn(rows)) == len(rows)
