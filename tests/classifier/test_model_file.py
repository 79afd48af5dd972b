import json
import re
import shutil

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

import mrtool
from mrtool.classifier.model_file import model_json
from tests.conftest import ROOT
from tests.support.classifier_tables import mixed_rows
from tests.support.inputs import save_file

ROWS = mixed_rows(0, 400)
NEW = mixed_rows(1, 150)
VERSION_1 = ROOT / "fixtures" / "models-v1"
VERSION_2 = ROOT / "fixtures" / "models-v2"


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
    "a negative count": lambda text: re.sub(r'("counts":\{"\w+":)', r"\1-", text, count=1),
    "no rules": lambda text: text.replace('"rules"', '"roles"'),
    "a wrong rank": lambda text: text.replace("conf-supp-ratt", "luck"),
    "a later version": lambda text: text.replace('"version": 2', '"version": 99'),
    "no plan": lambda text: text.replace('"reading"', '"writing"'),
    "a wrong plan": lambda text: text.replace('"kind":"number"', '"kind":"colour"'),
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


@pytest.mark.parametrize("form", ["CSV", "Parquet", "pandas", "digits as text"])
def test_a_model_of_version_1_still_takes_na_and_dates_for_names(tmp_path, form):
    rows = VERSION_1 / "names.csv"
    types = {"day": pa.timestamp("s")} | ({"calls": pa.string()} if "text" in form else {})
    table = pa.csv.read_csv(rows, convert_options=pa.csv.ConvertOptions(column_types=types))
    if form == "pandas":
        rows = table.to_pandas()
    elif form != "CSV":
        pa.parquet.write_table(table, rows := tmp_path / "rows.parquet")
    mrtool.predict(VERSION_1 / "names.json", rows, output=tmp_path / "out.csv")
    found, expected = map(
        pa.csv.read_csv, (tmp_path / "out.csv", VERSION_1 / "names-predicted.csv")
    )
    assert found.drop_columns("reason") == expected.drop_columns("reason")


def test_a_model_of_version_1_knows_typed_times_by_the_names_that_it_gave_them(tmp_path):
    text = (VERSION_1 / "names.json").read_text()
    path = save_file(tmp_path, text.replace("2024-01-05", "2024-01-05 17:30:00.250+0900"))
    day = pa.array([1_704_443_400_250], pa.timestamp("ms", "Asia/Tokyo"))
    rows = pa.table({"region": ["north"], "day": day, "calls": [1]})
    assert mrtool.predict(path, rows)["label"].to_pylist() == ["stays"]


def test_an_update_of_version_1_is_version_2_but_reads_as_version_1(tmp_path):
    path = shutil.copytree(VERSION_1, tmp_path / "models") / "names.json"
    before = json.loads(path.read_text())
    assert model_json(mrtool.load_model(path)) == path.read_bytes()
    mrtool.update(path, VERSION_1 / "names.csv")
    after = json.loads(path.read_text())
    assert (after["version"], after["columns"]) == (2, before["columns"])
    assert after["reading"] == {"layout": "table", "options": {"missing_values": ["?"]}}
    assert after["classes"] == {name: 2 * rows for name, rows in before["classes"].items()}


@pytest.mark.parametrize("learner", ["mrmcar", "boosted", "compact"])
def test_models_of_version_2_predict_as_they_did(learner):
    path = VERSION_2 / f"{learner}.json"
    found = mrtool.predict(path, VERSION_2 / "rows.csv")["label"].to_pylist()
    assert found == json.loads((VERSION_2 / "labels.json").read_text())[learner]
    assert model_json(mrtool.load_model(path)) == path.read_bytes()


def test_a_model_of_version_2_can_be_updated(tmp_path):
    path, rows = (
        shutil.copytree(VERSION_2, tmp_path / "models") / "mrmcar.json",
        VERSION_2 / "rows.csv",
    )
    expected = mrtool.show(mrtool.train([rows, rows], like=path), format="csv")
    assert "IF joined > 2024-09-01," in expected
    assert mrtool.show(mrtool.update(path, rows), format="csv") == expected


def test_a_date_may_be_edited_by_hand(tmp_path):
    text = (VERSION_2 / "compact.json").read_text()
    path = save_file(tmp_path, text.replace('"above":"2024-09-01"', '"above":"2024-02-03T08:30"'))
    assert "1. IF joined > 2024-02-03 08:30:00 THEN" in mrtool.show(path)
    path = save_file(tmp_path, text.replace('"above":"2024-09-01"', '"above":"September"'))
    with pytest.raises(mrtool.InputError, match="rule 1 has a wrong value"):
        mrtool.show(path)
