import pytest

import mrtool
from tests.support.classifier_tables import patient_rows, written_model


def test_a_list_gives_the_rule_that_a_row_fails_if_that_moves_it_most(tmp_path):
    rules = [("a", 798, 2), ("b", 95, 5), ("", 80, 20)]
    path = written_model(tmp_path, {"a": 0.8, "b": 0.5}, rules)
    found = mrtool.predict(path, [{"a": 1, "b": 1}, {"a": 0, "b": 1}, {"a": 0, "b": 0}])
    assert found["rules"].to_pylist() == [[1], [2], [3]]
    assert found["reason"].to_pylist() == [
        "IF a = 1 THEN y = no",
        "NOT (a = 1); IF b = 1 THEN 1.9 times the usual chance of y = yes",
        "NOT (a = 1); OTHERWISE 7.4 times the usual chance of y = yes",
    ]


@pytest.mark.oracle
def test_summed_rules_give_a_reason_on_the_row_s_side_of_the_base_rate():
    rows = patient_rows(0, 3000)
    model = mrtool.train(rows, learner="boosted")
    positive = model.positive_class
    in_main_column = 0
    for one, explained in zip(
        mrtool.predict(model, rows), mrtool.explain(model, rows), strict=True
    ):
        sign = 1 if explained["probability"] >= explained["base_rate"] else -1
        ratio = float(one["reason"].partition(" THEN ")[2].split()[0])
        assert sign * (ratio - 1) >= 0
        for rule in (model.rules[number - 1] for number in one["rules"] if number <= model.size):
            assert sign * (rule.weights[positive] - rule.weights[1 - positive]) > 0
        contributions = explained["contributions"]
        in_main_column += max(contributions, key=lambda x: sign * contributions[x]) in one["reason"]
    assert in_main_column > 0.9 * len(rows)


@pytest.mark.parametrize("learner", ["mrmcar", "compact"])
def test_a_list_s_reason_names_the_main_column_of_the_riskiest_rows(learner):
    rows = patient_rows(0, 3000)
    model = mrtool.train(rows, learner=learner)
    pairs = zip(mrtool.predict(model, rows), mrtool.explain(model, rows), strict=True)
    is_named = [
        max(explained["contributions"], key=explained["contributions"].get) in one["reason"]
        for one, explained in pairs
        if explained["probability"] > 2 * explained["base_rate"]
    ]
    assert sum(is_named) > 0.9 * len(is_named) > 0
