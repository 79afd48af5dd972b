import numpy as np
import pytest

import mrtool
from tests.support.classifier_tables import table_file
from tests.support.evaluation import evaluate_with_predictions, risk_rows

QUICK = {"support": "1%", "confidence": "50%"}


@pytest.mark.parametrize("spell", [int, "P{}".format, lambda n: n if n else "unknown"])
def test_groups_stay_whole_and_so_cannot_be_learnt(tmp_path, spell):
    labels = np.random.default_rng(0).choice(["a", "b"], 60).tolist()
    rows = [{"who": spell(n), "bed": f"b{n}", "y": labels[n]} for n in list(range(60)) * 5]
    path = table_file(tmp_path, rows)
    options = {"support": "0.5%", "confidence": "50%", "folds": 4}
    assert mrtool.evaluate(path, **options).accuracy > 0.95
    found, frame = evaluate_with_predictions(
        tmp_path, path, group_column="WHO", repeats=2, **options
    )
    assert found.accuracy < 0.65
    folds = frame["fold"].to_numpy().reshape(2, 5, 60)
    assert (folds == folds[:, :1]).all()
    assert (folds[0] != folds[1]).any()
    assert frame.groupby(["repeat", "fold"]).size().tolist() == [75] * 8
    assert np.ptp(frame[frame["actual"] == "a"].groupby(["repeat", "fold"]).size()) <= 5


def test_the_groups_are_no_feature_and_may_look_like_ids(tmp_path):
    rows = [{"id": n, "x": "same", "y": "ab"[n < 100]} for n in range(200)]
    path = table_file(tmp_path, rows)
    for options in ({}, {"exclude_column": "id"}, {"item_column": ["x", "y"]}):
        found = mrtool.evaluate(path, group_column="id", folds=2, **QUICK, **options)
        assert (found.accuracy, found.predictions) == (0.5, 200)


@pytest.mark.parametrize("memory", [None, "1M"])
def test_each_period_is_predicted_from_the_earlier_ones(tmp_path, memory):
    rows = risk_rows(0, 2400 if memory else 300)
    for row in rows:
        row["day"] = f"2024-{1 + row['day'] // 20:02}-{1 + row['day'] % 20:02}"
    rows[7]["day"] = None
    options = QUICK | {"exclude_column": "day"}
    found, frame = evaluate_with_predictions(
        tmp_path, table_file(tmp_path, rows), time_column="day", folds=3, memory=memory, **options
    )
    assert "without the rows that have none (1)" in found.method
    assert 0.7 < found.predictions / len(rows) < 0.8
    for _, fold in frame.groupby("fold"):
        test = [rows[number - 1] for number in fold["row"]]
        start, end = (pick(row["day"] for row in test) for pick in (min, max))
        assert len(test) == sum(start <= (row["day"] or "") <= end for row in rows)
        model = mrtool.train([row for row in rows if "" < (row["day"] or "") < start], **options)
        chances = [one["probabilities"]["yes"] for one in mrtool.predict(model, test).to_pylist()]
        assert fold["p_yes"].tolist() == pytest.approx(chances)


def test_the_default_folds_give_way_to_few_groups():
    found = mrtool.evaluate(risk_rows(0, 90), group_column="ward", **QUICK)
    assert found.method.startswith("3-fold")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_column": "nurse"}, "no column nurse; give --group-column one of"),
        ({"group_column": "ill"}, "is also the label"),
        ({"group_column": "ward", "folds": 4}, "allow 3 of the 4 folds"),
        ({"group_column": "ward", "rows": "ward = 'a'"}, "all rows have the same ward"),
        ({"time_column": "ward"}, "has text, such as a"),
    ],
)
def test_a_column_that_cannot_make_folds(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        mrtool.evaluate(table_file(tmp_path, risk_rows(0, 60)), **options)
