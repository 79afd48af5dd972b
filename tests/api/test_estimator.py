import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import mrtool
from mrtool.options.learners import LEARNERS
from tests.support.classifier_tables import mixed_rows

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
