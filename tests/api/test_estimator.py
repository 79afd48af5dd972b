import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import mrtool
from mrtool.options.learners import LEARNERS
from tests.support.classifier_tables import mixed_rows, rare_rows

ROWS = mixed_rows(0, 240)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([mrtool.RuleClassifier(learner) for learner in LEARNERS])
def test_scikit_learn_s_checks(estimator, check):
    assert check(estimator) is None


@pytest.mark.parametrize(
    "kind", [pd.DataFrame, lambda x: pd.DataFrame(x).convert_dtypes(), pl.DataFrame]
)
def test_the_estimator_learns_from_a_frame_what_the_command_does(tmp_path, kind):
    frame, labels = kind(ROWS)[["age", "plan", "spend"]], [row["fate"] for row in ROWS]
    fitted = mrtool.RuleClassifier().fit(frame, labels)
    fitted.save(tmp_path / "model.json")
    expected = mrtool.predict(mrtool.train(ROWS), ROWS)["label"].to_pylist()
    assert fitted.predict(frame).tolist() == expected
    assert mrtool.predict(tmp_path / "model.json", ROWS)["label"].to_pylist() == expected
    assert "IF age > " in fitted.show()


def test_the_estimator_in_a_pipeline():
    frame = pd.DataFrame(ROWS)
    pipeline = make_pipeline(FunctionTransformer(), mrtool.RuleClassifier())
    search = GridSearchCV(pipeline, {"ruleclassifier__learner": LEARNERS}, cv=2)
    assert search.fit(frame.drop(columns="fate"), frame["fate"]).best_score_ > 0.85


@pytest.mark.parametrize("form", ["datetime64", "objects", "text", "zone", "Polars zone"])
def test_the_estimator_reads_dates_and_missing_words_as_the_command_does(tmp_path, form):
    days = pd.Series(pd.date_range("2024-03-01", periods=24))
    zoned = days.dt.tz_localize("Asia/Tokyo")
    forms = {"datetime64": days, "objects": days.dt.date, "text": days.dt.strftime("%d/%m/%Y")}
    frame = pd.DataFrame({"day": forms.get(form, zoned), "town": ["Ely", "NULL"] * 12})
    frame["age"] = pd.Series([*range(23), None], dtype=object) % 3
    labels = ["early"] * 12 + ["late"] * 12
    expected = mrtool.train(frame.assign(**{"class": labels}))
    frame = pl.from_pandas(frame) if "Polars" in form else frame
    fitted = mrtool.RuleClassifier().fit(frame, labels)
    assert fitted.model_.schema.features == expected.schema.features
    assert "IF day <= 2024-03-12 THEN class = early" in fitted.show()
    assert fitted.predict(frame).tolist() == labels
    fitted.save(tmp_path / "model.json")
    assert mrtool.predict(tmp_path / "model.json", frame)["label"].to_pylist() == labels


def rare_table():
    frame = pd.DataFrame(rare_rows(0, 900)).assign(town="Ely")
    return frame.drop(columns="state"), (frame["state"] == "ill").to_numpy()


def test_whole_weights_repeat_rows():
    frame, labels = rare_table()
    weights = np.arange(len(frame)) % 4
    rows = np.repeat(np.arange(len(frame)), weights)
    weighted = mrtool.RuleClassifier("compact").fit(frame, labels, sample_weight=weights)
    assert (
        weighted.model_
        == mrtool.RuleClassifier("compact").fit(frame.iloc[rows], labels[rows]).model_
    )


@pytest.mark.parametrize("scale", [1, 1e-300, 1e300])
def test_fractional_weights_keep_their_proportions(scale):
    frame, labels = rare_table()
    weights = np.where(labels, 2.75, 0.5) * scale
    fitted = mrtool.RuleClassifier(memory="64M").fit(frame, labels, sample_weight=weights)
    others, positives = fitted.model_.class_counts
    assert positives / others == pytest.approx(5.5 * labels.sum() / (~labels).sum(), rel=0.002)
    assert others >= (~labels).sum()


@pytest.mark.parametrize("weight", [-1, np.nan, 0])
def test_bad_weights_are_refused(weight):
    with pytest.raises(mrtool.InputError, match="sample_weight"):
        mrtool.RuleClassifier().fit(*rare_table(), sample_weight=weight)


@pytest.mark.parametrize(
    "choice",
    [
        {"class_weight": {True: 9}},
        {"costs": {True: {False: 9}}},
        {"positive": True, "threshold": 0.1},
    ],
)
def test_the_estimator_finds_the_rare_class(tmp_path, choice):
    frame, labels = rare_table()
    risks = mrtool.RuleClassifier("boosted").fit(frame, labels).predict_proba(frame)
    fitted = mrtool.RuleClassifier("boosted", **choice).fit(frame, labels)
    assert (fitted.predict_proba(frame) == risks).all()
    assert (fitted.predict(frame) == (risks[:, 1] >= 0.1)).all()
    fitted.save(tmp_path / "model.json")
    saved = mrtool.predict(tmp_path / "model.json", frame)["label"].to_pylist()
    assert [label == "true" for label in saved] == fitted.predict(frame).tolist()
    age, smokes, town = fitted.feature_importances_
    assert age > smokes > town == 0
    assert age + smokes == pytest.approx(1)
