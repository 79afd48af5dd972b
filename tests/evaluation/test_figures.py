"""The figures are scikit-learn's, when worked out again from the held-out predictions."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier

import mrtool
from tests.support.classifier_tables import mixed_rows, table_file
from tests.support.evaluation import evaluate_with_predictions, risk_rows


def figures_of(frame, classes, positive):
    names = [positive] if positive else classes
    truth = np.column_stack([frame["actual"] == name for name in names])
    chances = frame[[f"p_{name}" for name in names]].to_numpy().round(11)
    own = np.array([row[f"p_{row['actual']}"] for row in frame.to_dict("records")])
    *rates, _ = metrics.precision_recall_fscore_support(
        frame["actual"], frame["label"], labels=names, average="macro", zero_division=0
    )
    return {
        "auc": metrics.roc_auc_score(truth, chances),
        "average_precision": metrics.average_precision_score(truth, chances),
        "log_loss": -np.log(np.maximum(own, 1e-6)).mean(),
        "accuracy": metrics.accuracy_score(frame["actual"], frame["label"]),
        **dict(zip(["precision", "recall", "f_measure"], rates, strict=True)),
    }


@pytest.mark.parametrize(
    ("classes", "options", "positive"),
    [
        (2, {"learner": "boosted", "threshold": "20%"}, "yes"),
        (2, {"learner": "compact", "positive": "no", "class_weight": "balanced"}, "no"),
        (2, {"learner": "compact", "target_recall": "70%", "rules": "2,5"}, "yes"),
        (3, {"support": "2%", "confidence": "50%", "repeats": 2}, None),
        (3, {"positive": "pauses", "costs": {"pauses": {"stays": 9}}}, "pauses"),
    ],
)
def test_figures_and_their_spread(tmp_path, classes, options, positive):
    rows = risk_rows(0, 500) if classes == 2 else mixed_rows(0, 300)
    found, frame = evaluate_with_predictions(tmp_path, rows, folds=3, **options)
    assert (found.positive, len(frame)) == (positive, found.predictions)
    expected = figures_of(frame, found.classes, positive)
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected)
    keys = ["repeat", "fold"] if "repeats" in options else "fold"
    folds = [figures_of(fold, found.classes, positive) for _, fold in frame.groupby(keys)]
    for name in expected:
        values = np.array([fold[name] for fold in folds])
        statistics = [values.mean(), values.std(ddof=1), values.min(), values.max()]
        assert list(found.spread[name].values()) == pytest.approx(statistics, abs=1e-9)


def test_the_baseline_is_the_dummy_classifier(tmp_path):
    train, test = risk_rows(0, 400), risk_rows(1, 300)
    found, frame = evaluate_with_predictions(tmp_path, train, test=test)
    dummy = DummyClassifier(strategy="prior").fit(train, [row["ill"] for row in train])
    frame["label"], frame[["p_no", "p_yes"]] = dummy.predict(test), dummy.predict_proba(test)
    expected = figures_of(frame, found.classes, "yes")
    assert {name: found.baseline[name] for name in expected} == pytest.approx(expected)
    assert expected["log_loss"] == pytest.approx(
        metrics.log_loss(frame["actual"], dummy.predict_proba(test))
    )
    assert found.spread == {}


def test_calibration_is_by_tenths_of_the_rows(tmp_path):
    found, frame = evaluate_with_predictions(
        tmp_path, risk_rows(0, 600), learner="boosted", folds=3
    )
    bands = ((frame["p_yes"].round(11).rank() - 0.5) * 10 // len(frame)).astype(int)
    grouped = frame.assign(is_ill=frame["actual"] == "yes").groupby(bands)
    expected = np.column_stack([grouped.size(), grouped["p_yes"].mean(), grouped["is_ill"].mean()])
    assert np.allclose([list(band.values()) for band in found.calibration], expected)
    sizes, predicted, observed = expected.T
    assert found.calibration_error == pytest.approx(sizes @ abs(predicted - observed) / len(frame))


def test_no_byte_depends_on_workers_or_memory(tmp_path):
    path = table_file(tmp_path, risk_rows(0, 3000))
    outputs = set()
    for workers, memory in [(1, None), (2, "1M")]:
        paths = {"output": tmp_path / "e.json", "predictions": tmp_path / "p.csv"}
        options = {"support": "3%", "confidence": "10%", "time_column": "day", "folds": 2}
        mrtool.evaluate(path, workers=workers, memory=memory, **options, **paths)
        outputs.add(tuple(one.read_bytes() for one in paths.values()))
    assert len(outputs) == 1
