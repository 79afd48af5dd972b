import json

import pandas as pd
import pytest

import mrtool
from tests.support.classifier_tables import table_file
from tests.support.evaluation import evaluate_with_predictions, risk_rows
from tests.support.workbooks import read_sheets

QUICK = {"support": "5%", "confidence": "50%", "folds": 2}


def test_rows_keep_their_numbers_and_ids_and_come_as_often_as_their_weight(tmp_path):
    rows = [{"id": f"V{n}", "n": n % 3, **row} for n, row in enumerate(risk_rows(0, 90), 1)]
    rows[0]["ill"] = None
    options = QUICK | {"weight_column": "n", "rows": "age > 30"}
    found, frame = evaluate_with_predictions(tmp_path, table_file(tmp_path, rows), **options)
    expected = [
        [number, row["id"], row["ill"]]
        for number, row in enumerate(rows, 1)
        if row["ill"] and row["age"] > 30
        for _ in range(row["n"])
    ]
    assert frame[["row", "id", "actual"]].to_numpy().tolist() == expected
    assert found.predictions == len(expected)


def test_every_format_has_the_same_predictions(tmp_path):
    rows = risk_rows(0, 60)
    _, frame = evaluate_with_predictions(tmp_path, rows, **QUICK)
    assert list(frame) == ["row", "fold", "actual", "label", "p_no", "p_yes"]
    for suffix in ("json", "parquet", "xlsx", "txt"):
        mrtool.evaluate(rows, predictions=tmp_path / f"p.{suffix}", workers=1, **QUICK)
    nested = json.loads((tmp_path / "p.json").read_text())
    assert pd.read_parquet(tmp_path / "p.parquet").to_dict("records") == nested
    assert pd.json_normalize(nested).to_numpy().tolist() == frame.to_numpy().tolist()
    sheet = read_sheets(tmp_path / "p.xlsx")["Predictions"]
    assert sheet[0] == list(frame)
    assert [row[-1] for row in sheet[1:]] == pytest.approx(frame["p_yes"].tolist())
    table = [line.split()[:4] for line in (tmp_path / "p.txt").read_text().splitlines()[1:]]
    assert table == frame.iloc[:, :4].astype(str).to_numpy().tolist()


def test_a_saved_model_keeps_its_costs_and_meets_a_new_class(tmp_path):
    rows = risk_rows(0, 200)
    model = mrtool.train(rows, costs={"yes": {"no": 6}})
    later = [*rows, rows[0] | {"ill": "maybe"}]
    found, frame = evaluate_with_predictions(tmp_path, later, model=model)
    labels = [one["label"] for one in mrtool.predict(model, later).to_pylist()]
    assert frame["label"].tolist() == labels
    assert not frame["p_maybe"].any()
    wrong = frame[frame["actual"] != frame["label"]]
    assert found.mean_cost == pytest.approx((len(wrong) + 5 * sum(wrong["actual"] == "yes")) / 201)
