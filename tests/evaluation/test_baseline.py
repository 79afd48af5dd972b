import pytest

import mrtool
from tests.support.classifier_tables import mixed_rows
from tests.support.evaluation import risk_rows

QUICK = {"learner": "compact", "rules": 2, "folds": 3, "workers": 1}
WITH_RISKS = {"learner": "boosted", "folds": 3, "workers": 1}


@pytest.mark.parametrize("decision", [{}, {"threshold": "12%"}])
@pytest.mark.parametrize("seed", range(4))
def test_no_model_of_noise_beats_the_baseline(seed, decision):
    found = mrtool.evaluate(risk_rows(seed, 400, strength=0), **QUICK, **decision)
    assert "yes" not in found.beats_baseline.values()
    assert "no better than the baseline" in found.warnings[0]


def test_a_good_model_has_no_warning():
    found = mrtool.evaluate(mixed_rows(0, 300), **WITH_RISKS)
    assert (found.beats_baseline, found.warnings) == ({"labels": "yes", "probabilities": "yes"}, [])


def test_true_risks_that_never_reach_a_half_need_a_threshold():
    rows = risk_rows(0, 2000)
    found = mrtool.evaluate(rows, **WITH_RISKS)
    assert found.beats_baseline == {"labels": "no", "probabilities": "yes"}
    assert "to find more of yes, give --threshold" in found.warnings[0]
    found = mrtool.evaluate(rows, threshold="15%", min_accuracy="70%", **WITH_RISKS)
    assert found.accuracy < found.baseline["accuracy"]
    assert found.warnings == []


def test_always_raising_the_alarm_is_no_better():
    train, test = risk_rows(0, 300, strength=0), risk_rows(1, 300, strength=0)
    test += [row | {"ill": "yes"} for row in test]
    found = mrtool.evaluate(train, test=test, threshold=0, workers=1)
    assert (found.recall, found.beats_baseline["labels"]) == (1, "no")


def test_with_costs_the_baseline_gives_the_cheapest_answer():
    rows = risk_rows(0, 300)
    found = mrtool.evaluate(rows, costs={"yes": {"no": 100}}, **QUICK)
    assert found.baseline["mean_cost"] == sum(row["ill"] == "no" for row in rows) / len(rows)


def test_a_grid_does_not_choose_the_model_that_does_nothing():
    options = WITH_RISKS | {"learner": "mrmcar,boosted", "support": "99%", "confidence": "99%"}
    found = mrtool.evaluate(risk_rows(0, 2000), **options)
    assert found.grid[0].mean_rules == 0
    assert (found.learner, found.chosen_by) == ("boosted", "log_loss")
