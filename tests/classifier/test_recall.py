import numpy as np
import pandas as pd
import pytest

import mrtool
from mrtool.options.learners import LEARNERS
from tests.support.classifier_tables import rare_rows, table_file


def table(seed, rows, signal):
    """Return columns that are mostly noise, which a learner can overfit, and rare labels."""
    generator = np.random.default_rng(seed)
    columns = generator.integers(0, 4, (rows, 6))
    risks = 1 / (1 + np.exp(2.2 - signal * (columns[:, 0] + columns[:, 1] - 3)))
    return columns.astype(str), generator.random(rows) < risks


@pytest.mark.parametrize("signal", [0, 1])
@pytest.mark.parametrize("learner", LEARNERS)
def test_the_recall_holds_in_new_rows(learner, signal):
    fitted = mrtool.RuleClassifier(learner, target_recall=0.7).fit(*table(0, 1000, signal))
    columns, labels = table(1, 8000, signal)
    found = fitted.predict(columns)
    assert found[labels].mean() >= 0.7
    if signal:
        assert found[~labels].mean() < 0.6


def test_copies_of_a_row_are_held_out_together():
    columns, labels = table(0, 500, signal=0)
    fitted = mrtool.RuleClassifier("boosted", target_recall=0.7)
    fitted.fit(columns, labels, sample_weight=np.full(500, 6))
    columns, labels = table(1, 8000, signal=0)
    assert fitted.predict(columns)[labels].mean() >= 0.6


def test_the_threshold_does_not_depend_on_how_the_rows_are_split(tmp_path):
    rows, settings = rare_rows(0, 900), {"support": 0.01, "confidence": 0.1, "target_recall": 0.8}
    files = [table_file(tmp_path, rows[at : at + 300], f"{at}.csv") for at in (0, 300, 600)]
    stored = mrtool.train(files, **settings)
    frame = pd.DataFrame(rows)
    fitted = mrtool.RuleClassifier(**settings)
    fitted.fit(frame.drop(columns="state"), frame["state"])
    assert (stored.threshold, stored.notes[-2]) == (
        fitted.model_.threshold,
        fitted.model_.notes[-1],
    )


def test_few_rows_are_refused_or_noted():
    rows = [{"sign": "x", "state": "ill"}] * 6 + [{"sign": "y", "state": "well"}] * 30
    assert "too few rows of ill" in mrtool.train(rows, target_recall=0.9).notes[-1]
    with pytest.raises(mrtool.InputError, match="at least 5 rows of ill, and there are 4"):
        mrtool.train(rows[2:], target_recall=0.9)
