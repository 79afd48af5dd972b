"""`mrmcar` left to itself: its probabilities, and what it makes of noise and of planted signal."""

import csv
import random
import re
from collections import Counter

import pytest

import mrtool
from mrtool.classifier.model_file import model_to_dict
from mrtool.classifier.text import if_then_text
from tests.support.classifier_oracle import meets
from tests.support.classifier_tables import mixed_rows, patient_rows


def planted_rows(seed, size, risk):
    """Return dicts with three numbers and four letters, whose `y` is "yes" at a risk of the row."""
    generator = random.Random(seed)
    rows = []
    for _ in range(size):
        row = {f"x{n}": generator.randrange(100) for n in range(3)}
        row |= {name: generator.choice("ABCDEF") for name in ("job", "ward", "shift", "site")}
        rows.append(row | {"y": "yes" if generator.random() < risk(row) else "no"})
    return rows


def risks(model, rows, label="yes"):
    return [one[label] for one in mrtool.predict(model, rows)["probabilities"].to_pylist()]


def decided_rows(model, rows):
    """Yield each rule of a model's file, with the rows that it is the first to match."""
    document = model_to_dict(model)
    for rule in [*document["rules"], document["default"]]:
        is_met = [all(meets(test, row) for test in rule.get("if", ())) for row in rows]
        yield rule, [row for row, met in zip(rows, is_met, strict=True) if met]
        rows = [row for row, met in zip(rows, is_met, strict=True) if not met]


@pytest.mark.parametrize(("size", "memory"), [(600, None), (4000, None), (12_000, "2M")])
def test_a_rule_s_numbers_are_those_of_the_rows_that_it_decides(size, memory):
    rows = patient_rows(0, size)
    model = mrtool.train(rows, memory=memory)
    assert any("Sought rules in" in note for note in model.notes) == bool(memory)
    base_rate = sum(row["ill"] == "yes" for row in rows) / size
    shown = re.findall(r"predicts ([\d.]+)%", mrtool.show(model))
    for (rule, own), percent in zip(decided_rows(model, rows), shown, strict=True):
        assert rule["counts"] == Counter(row["ill"] for row in own)
        risk = rule["probabilities"]["yes"]
        assert 0 < risk < 1
        assert float(percent) == pytest.approx(100 * risk, abs=0.051)
        if own:
            share = rule["counts"].get("yes", 0) / len(own)
            assert min(share, base_rate) - 1e-3 < risk < max(share, base_rate) + 1e-3
            assert risks(model, own[:3]) == pytest.approx([risk] * len(own[:3]))


def test_the_last_rule_for_strokes_states_the_risk_of_the_rows_that_reach_it(shared):
    path = shared / "data" / "tables" / "stroke.csv"
    with open(path) as file:
        rows = [row | {"bmi": row["bmi"].replace("N/A", "")} for row in csv.DictReader(file)]
    model = mrtool.train(path)
    *_, (default, reaching) = decided_rows(model, rows)
    share = sum(row["stroke"] == "1" for row in reaching) / len(reaching)
    assert default["probabilities"]["1"] == pytest.approx(share, abs=0.005)
    assert min(risks(model, path, "1")) > 0


def test_no_probability_is_0_even_for_a_class_of_one_row():
    rows = [{"sky": "sun", "plan": "walk"}, {"sky": "rain", "plan": "read"}] * 50
    model = mrtool.train([*rows, {"sky": "sun", "plan": "swim"}])
    assert model.size
    assert all(0 < share < 1 for rule in model.rules for share in rule.probabilities)


@pytest.mark.parametrize(
    "signs", [{"job": "Z"}, {"job": "A", "ward": "A"}, {"x0": 150}], ids=["value", "pair", "tail"]
)
@pytest.mark.parametrize(
    "risk",
    [lambda row: 0, lambda row: 0.01, lambda row: 0.02 + 0.2 * (row["site"] == "A")],
    ids=["no other faults", "stray faults", "another cause"],
)
def test_a_rule_that_is_right_for_18_of_20_rare_faults_fires(signs, risk):
    others = [row for row in planted_rows(0, 4000, risk) if not signs.items() <= row.items()]
    faults = [row | signs for row in planted_rows(1, 20, lambda row: 1)]
    faults[0]["y"] = faults[1]["y"] = "no"
    model = mrtool.train(others + faults)
    assert mrtool.predict(model, faults)["label"].to_pylist() == ["yes"] * 20
    assert all(0.7 < one < 0.9 for one in risks(model, faults))
    assert max(risks(model, others)) < 0.5


@pytest.mark.parametrize("plan_risks", [(0.02, 0.02, 0.9), (0.01, 0.7, 0.7), (0.03, 0.03, 0.4)])
def test_an_unseen_or_missing_value_gets_the_base_rate(plan_risks):
    by_plan = dict(zip("ABCDEF", plan_risks * 2, strict=True))
    rows = planted_rows(0, 2000, lambda row: by_plan[row["job"]])
    base_rate = sum(row["y"] == "yes" for row in rows) / len(rows)
    strangers = [rows[0] | {"job": "astronaut"}, rows[0] | {"job": None}]
    assert risks(mrtool.train(rows), strangers) == pytest.approx([base_rate] * 2, abs=0.01)


@pytest.mark.parametrize("size", [12, 60, 500, 3000])
@pytest.mark.parametrize("base_rate", [0.2, 0.5])
def test_noise_gets_no_rules(size, base_rate):
    for seed in range(3):
        model = mrtool.train(planted_rows(seed, size, lambda row: base_rate))
        assert model.size == 0
        assert any("better than chance" in note for note in model.notes)


def test_8_no_and_2_yes_give_about_the_base_rate():
    rows = [{"kind": "ab"[n % 2], "y": "yes" if n < 2 else "no"} for n in range(10)]
    assert risks(mrtool.train(rows), rows) == pytest.approx([0.2] * 10, abs=0.01)


def test_a_toy_table_with_no_noise_gets_its_rules():
    rows = [{"sky": "sun", "plan": "walk"}, {"sky": "rain", "plan": "read"}] * 2
    assert mrtool.predict(mrtool.train(rows), rows)["label"].to_pylist() == ["walk", "read"] * 2


def test_a_planted_set_is_found_and_seldom_anything_else():
    planted = {"IF job in (A, B) THEN y = yes", "IF job in (C, D, E, F) THEN y = no"}
    extra_rules = 0
    for seed in range(6):
        rows = planted_rows(seed, 2000, lambda row: 0.8 if row["job"] in "AB" else 0.1)
        model = mrtool.train(rows)
        assert planted <= {if_then_text(model, rule) for rule in model.rules}
        extra_rules += model.size - len(planted)
    assert extra_rules <= 2


@pytest.mark.parametrize("seed", range(3))
def test_planted_risks_are_found_with_few_conditions(seed):
    def risk(row):
        return 0.65 if row["job"] in "ABC" and row["x0"] > 60 else 0.05

    model, new = mrtool.train(planted_rows(seed, 4000, risk)), planted_rows(9, 300, risk)
    assert sum(len(rule.antecedent) for rule in model.rules) <= 5
    errors = [abs(found - risk(row)) for found, row in zip(risks(model, new), new, strict=True)]
    assert sum(errors) / len(errors) < 0.025


def test_a_number_that_matters_only_beside_another_column_is_used():
    rows = planted_rows(0, 2000, lambda row: (row["x0"] > 50) == (row["job"] in "ABC"))
    labels = mrtool.predict(mrtool.train(rows), rows)["label"].to_pylist()
    assert sum(label != row["y"] for label, row in zip(labels, rows, strict=True)) < 40


def test_each_of_many_classes_gets_its_rule():
    rows = planted_rows(0, 900, lambda row: 0)
    rows = [row | {"y": row["job"] + row["ward"]} for row in rows]
    model = mrtool.train(rows)
    assert mrtool.predict(model, rows)["label"].to_pylist() == [row["y"] for row in rows]
    assert model.size <= 36


def test_no_rule_holds_a_name_that_few_rows_have():
    rows = planted_rows(0, 600, lambda row: 0.05)
    for number, row in enumerate(rows):
        row["name"] = f"person {number // 4}"
        row["y"] = "yes" if number < 16 else row["y"]
    assert "name" not in mrtool.train(rows).used_features


@pytest.mark.parametrize("size", [400, 3000])
@pytest.mark.parametrize(
    "options",
    [
        {"min_rows": 60},
        {"support": 0.08},
        {"confidence": 0.9},
        {"max_length": 1},
        {"rules": 2},
        {"rank": "supp-conf", "min_rows": 20},
        {"match": "any", "min_rows": 20},
    ],
    ids=str,
)
def test_limits_hold_for_the_rows_that_rules_decide(size, options):
    model = mrtool.train(mixed_rows(0, size), **options)
    assert 0 < model.size <= options.get("rules", 100)
    assert sum(model.rules[-1].counts) >= options.get("min_rows", 0)
    for rule in model.rules[:-1]:
        assert sum(rule.counts) >= options.get("min_rows", 1)
        assert max(rule.counts) >= options.get("support", 0) * size
        assert max(rule.counts) >= options.get("confidence", 0) * sum(rule.counts)
        assert len(rule.antecedent) <= options.get("max_length", 6)


@pytest.mark.parametrize(
    "rows",
    [[["a", "no"]], [["a", "no"], ["b", "no"]] * 9, [["a", "no"], ["a", "yes"]] * 9],
    ids=["one row", "one class", "one value"],
)
def test_a_table_with_nothing_to_learn(rows):
    model = mrtool.train(rows, header=False)
    assert (model.size, sum(model.rules[0].counts)) == (0, len(rows))


def test_an_update_across_the_size_of_a_small_table_equals_training_afresh(tmp_path):
    rows, path = patient_rows(0, 1500), tmp_path / "model.json"
    mrtool.train(rows[:900], path, updatable=True)
    fresh = mrtool.train(rows, like=path)
    assert fresh.size
    assert model_to_dict(mrtool.update(path, rows[900:]))["rules"] == model_to_dict(fresh)["rules"]
