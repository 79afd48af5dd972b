import numpy as np
import orjson
import pytest

import mrtool
from mrtool.classifier.model_file import model_json, model_to_dict
from mrtool.options.learners import LEARNERS
from tests.support.classifier_tables import mixed_rows, rare_rows
from tests.support.inputs import save_file

ROWS = rare_rows(0, 900)
NEW = rare_rows(1, 300)
COSTS = {"ill": {"well": 9}, "well": {"ill": 1}}
CHOICES = [
    {"class_weight": "balanced"},
    {"class_weight": "ILL=9"},
    {"costs": COSTS},
    {"threshold": "10%"},
    {"target_recall": 0.8},
]


def labels_and_risks(model, rows=NEW, **options):
    found = mrtool.predict(model, rows, **options).to_pylist()
    return [one["label"] for one in found], [one["probabilities"]["ill"] for one in found]


def labels_at(threshold, risks):
    return ["ill" if risk >= threshold else "well" for risk in risks]


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_options_change_the_labels_and_never_the_risks(tmp_path, learner):
    _, risks = labels_and_risks(mrtool.train(ROWS, learner=learner))
    base_rate = np.mean([row["state"] == "ill" for row in ROWS])
    for choice, threshold in zip(CHOICES, [base_rate, 0.1, 0.1, 0.1, None], strict=True):
        model = mrtool.train(ROWS, tmp_path / "model.json", learner=learner, **choice)
        expected = labels_at(threshold or model.threshold, risks)
        assert labels_and_risks(tmp_path / "model.json") == (expected, pytest.approx(risks))


@pytest.mark.parametrize("choice", CHOICES)
def test_a_list_s_rules_have_the_labels_that_they_predict(choice):
    model = mrtool.train(ROWS, learner="compact", **choice)
    document = model_to_dict(model)
    rules = [*document["rules"], document["default"]]
    found = mrtool.predict(model, NEW).to_pylist()
    assert [one["label"] for one in found] == [rules[one["rules"][0] - 1]["label"] for one in found]
    assert any(one["label"] == "ill" and one["probabilities"]["ill"] < 0.5 for one in found)


def test_rules_that_vote_keep_their_votes():
    settings = {"support": "1%", "confidence": "20%", "predict": "group"}
    _, risks = labels_and_risks(mrtool.train(ROWS, **settings))
    model = mrtool.train(ROWS, threshold=0.2, **settings)
    assert labels_and_risks(model) == (labels_at(0.2, risks), risks)


@pytest.mark.parametrize("stored", [{"threshold": 0.02}, {"costs": {"ill": {"well": 50}}}])
def test_predict_overrides_the_model(stored):
    model = mrtool.train(ROWS, learner="compact", **stored)
    labels, risks = labels_and_risks(model, threshold="30%")
    assert labels == labels_at(0.3, risks) != labels_and_risks(model)[0]
    assert labels_and_risks(model, costs=COSTS)[0] == labels_at(0.1, risks)
    assert set(labels_and_risks(model, positive="well", threshold=0)[0]) == {"well"}


def test_under_its_threshold_a_row_gets_the_likeliest_other_class():
    rows = mixed_rows(0, 300)
    model = mrtool.train(rows, learner="boosted", positive="Stays", threshold=0.9)
    for one in mrtool.predict(model, rows).to_pylist():
        chances = one["probabilities"]
        is_positive = chances.pop("stays") >= 0.9
        assert one["label"] == ("stays" if is_positive else max(chances, key=chances.get))


@pytest.mark.parametrize("choice", CHOICES)
def test_update_and_like_carry_the_choice_on(tmp_path, choice):
    path = tmp_path / "model.json"
    rows = [{**row, "age": f"{row['age'] // 20}0s"} for row in ROWS]  # so there are no cut points
    settings = {"learner": "compact", "positive": "ill", **choice}
    mrtool.train(rows[:400], path, updatable=True, **settings)
    alike = model_to_dict(mrtool.train(rows, like=path))
    updated = model_to_dict(mrtool.update(path, rows[400:]))
    del updated["store"]
    assert updated == alike == model_to_dict(mrtool.train(rows, **settings))


def test_a_threshold_stays_with_its_class_and_like_may_replace_it():
    model = mrtool.train(ROWS, threshold=0.1)
    mostly_ill = [row for row in ROWS if row["state"] == "ill"] + ROWS[:20]
    assert model_to_dict(mrtool.train(mostly_ill, like=model))["positive"] == "ill"
    replaced = mrtool.train(ROWS, like=model, class_weight="balanced")
    assert (replaced.threshold, replaced.class_weight) == (None, "balanced")
    with pytest.raises(mrtool.UsageError, match="threshold is for ill; give --threshold too"):
        mrtool.predict(model, NEW, positive="well")


def test_an_update_extends_the_costs_to_a_new_class(tmp_path):
    path, costs = tmp_path / "model.json", save_file(tmp_path, ",ill,well\nill,0,9\nwell,1,0\n")
    before = mrtool.train(ROWS, path, updatable=True, costs=costs)
    assert mrtool.update(path, NEW).costs == before.costs
    after = mrtool.update(path, [{**ROWS[0], "state": "gone"}])
    assert after.costs == ((0, 9, 9), (1, 0, 1), (1, 1, 0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0.1, "target_recall": 0.8}, "each decide the labels; leave out one"),
        ({"class_weight": "balanced", "costs": COSTS}, "each decide the labels"),
        ({"positive": "gone"}, "--positive gone is not a class; choose from"),
        ({"threshold": 0.1}, "name it with --positive"),
        ({"class_weight": "even"}, "write balanced, or weights"),
        ({"class_weight": "stays=0"}, "needs a number above 0 for stays"),
        ({"class_weight": "stays=1,STAYS=2"}, "names a class twice"),
        ({"class_weight": {"gone": 2}}, "gone is not a class"),
        ({"target_recall": 0}, "asks for nothing"),
    ],
)
def test_mistakes_are_refused(tmp_path, options, message):
    with pytest.raises(mrtool.UsageError, match=message):
        mrtool.train(mixed_rows(0, 100), tmp_path / "model.json", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "damage", [{"threshold": 2}, {"target_recall": "most"}, {"class_weight": [1]}, {"costs": COSTS}]
)
def test_a_damaged_choice_is_refused(tmp_path, damage):
    document = orjson.loads(model_json(mrtool.train(ROWS[:100], threshold=0.1))) | damage
    with pytest.raises(mrtool.InputError, match="the model is damaged"):
        mrtool.load_model(save_file(tmp_path, orjson.dumps(document).decode()))
