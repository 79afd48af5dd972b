import json

import pytest

import mrtool
from tests.conftest import ROOT
from tests.support.classifier_tables import mixed_rows
from tests.support.inputs import save_file

ROWS = mixed_rows(0, 400)
NEW = mixed_rows(1, 150)


@pytest.fixture(scope="module")
def model():
    return mrtool.train(ROWS)


DAMAGE = {
    "cut short": lambda text: text[: len(text) // 2],
    "empty": lambda text: "",
    "a list": lambda text: "[]",
    "an unknown column": lambda text: text.replace('{"column":"age"', '{"column":"size"', 1),
    "an unknown label": lambda text: text.replace('"label":"stays"', '"label":"goes"', 1),
    "a word for a cut": lambda text: text.replace('"above":', '"above":"x","at_most":', 1),
    "a negative count": lambda text: text.replace('"counts":{"stays":', '"counts":{"stays":-', 1),
    "no rules": lambda text: text.replace('"rules"', '"roles"'),
    "a wrong rank": lambda text: text.replace("conf-supp-ratt", "luck"),
    "a later version": lambda text: text.replace('"version": 1', '"version": 99'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_model_is_refused(tmp_path, model, damage):
    path = save_file(tmp_path, DAMAGE[damage](mrtool.show(model, format="json")), "model.json")
    with pytest.raises(mrtool.InputError, match=r"model\.json.*; .*(train|upgrade)"):
        mrtool.predict(path, NEW)


@pytest.mark.parametrize("learner", ["mrmcar", "boosted", "compact"])
def test_models_of_version_1_predict_as_they_did(learner):
    folder = ROOT / "fixtures" / "models-v1"
    found = mrtool.predict(folder / f"{learner}.json", folder / "rows.csv")["label"].to_pylist()
    assert found == json.loads((folder / "labels.json").read_text())[learner]


@pytest.mark.parametrize("learner", ["mrmcar", "boosted", "compact"])
def test_the_parser_need_not_know_what_a_learner_s_rules_have(monkeypatch, learner):
    path = ROOT / "fixtures" / "models-v1" / f"{learner}.json"
    expected = mrtool.load_model(path)
    monkeypatch.setattr("mrtool.classifier.model_parser._EXTRA_MEMBERS", {})
    assert mrtool.load_model(path) == expected
