import csv
import io
import json

import pytest

import mrtool
from mrtool.classifier.importance import column_importances
from tests.support.classifier_tables import patient_rows, table_file, written_model

PATIENTS = patient_rows(0, 3000)


def test_a_rule_that_multiplies_a_rare_risk_reads_as_such(tmp_path):
    path = written_model(tmp_path, {"a": 0.1, "b": 0.5}, [("a", 80, 20), ("", 870, 30)])
    lines = mrtool.show(path).splitlines()
    assert lines[:5] == [
        "1 rule for y, from 1,000 rows",
        "Classes: no in 950 rows (95.0%), yes in 50 rows (5.0%)",
        "Positive class: y = yes, with a base rate of 5.0%",
        "Columns: 2, of which no rule uses b",
        "Most important: a 100%",
    ]
    assert lines[-2:] == [
        "1. IF a = 1 THEN 4 times the usual chance of y = yes  "
        "(100 rows decided, 20 with y = yes; predicts 20.0%, label no)",
        "2. OTHERWISE y = no  (900 rows decided, 30 with y = yes; predicts 3.3%)",
    ]


def test_show_has_the_numbers_and_the_labels_of_predict():
    model = mrtool.train(PATIENTS, learner="compact", threshold="12%")
    assert "Threshold: the label is ill = yes from a chance of 12.0%" in mrtool.show(model)
    rows = list(csv.DictReader(io.StringIO(mrtool.show(model, format="csv"))))
    records = list(map(json.loads, mrtool.show(model, format="jsonl").splitlines()))
    for one in mrtool.predict(model, PATIENTS[:200]):
        row, record = (shown[one["rules"][0] - 1] for shown in (rows, records))
        assert (row["label"], float(row["p_yes"])) == (one["label"], one["probabilities"]["yes"])
        assert record["probabilities"] == one["probabilities"]


def test_a_model_keeps_the_name_of_its_input_but_not_the_path(tmp_path):
    rows = table_file(tmp_path, PATIENTS[:200], "visits.csv")
    mrtool.train(rows, path := tmp_path / "model.json")
    assert tmp_path.name not in path.read_text()
    for format_name in ("table", "csv", "json", "jsonl"):
        assert "visits.csv" in mrtool.show(path, format=format_name)
    assert mrtool.train(PATIENTS[:200]).source is None
    mrtool.show(path, output=tmp_path / "shown.json")
    assert mrtool.load_model(tmp_path / "shown.json") == mrtool.load_model(path)


@pytest.mark.parametrize("learner", ["boosted", "compact"])
def test_planted_columns_matter_most(tmp_path, learner):
    model = mrtool.train(PATIENTS, path := tmp_path / "model.json", learner=learner)
    age, smokes, ward = importances = column_importances(model).tolist()
    assert age > smokes > ward
    assert sum(importances) == pytest.approx(1)
    shown = json.loads(mrtool.show(path, format="json"))["summary"]["importances"]
    assert shown == {"age": age, "smokes": smokes, "ward": ward}
