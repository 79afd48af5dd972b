import json
import math
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import mrtool
from mrtool.engine.events import JobFinished
from mrtool.evaluation.folds import stratified_folds
from tests.support.classifier_oracle import mixed_rows, table_file
from tests.support.inputs import saved

ROWS = mixed_rows(0, 240)
LEARNERS = ["mrmcar", "boosted", "compact"]


def test_weka_s_figures_for_hard_predictions(tmp_path):
    rows = [["a", "yes"]] * 7 + [["b", "yes"]] * 2 + [["a", "no"]] * 2 + [["b", "no"]] * 3
    model = mrtool.train(table_file(tmp_path, [["a", "yes"]] * 9 + [["b", "no"]] * 5))
    found = mrtool.evaluate(table_file(tmp_path, rows), model=model)
    assert (found.classes, found.confusion) == (["no", "yes"], [[3, 2], [2, 7]])
    names = ["accuracy", "kappa", "mean_absolute_error", "root_mean_squared_error"]
    names += ["relative_absolute_error", "root_relative_squared_error"]
    expected = [0.714286, 0.3778, 0.2857, 0.5345, 0.615385, 1.114773]
    assert [getattr(found, name) for name in names] == pytest.approx(expected, abs=5e-5)
    assert found.weighted_average["roc_area"] == pytest.approx(0.689, abs=5e-4)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("memory", [None, "1M"])
def test_folds_are_pooled_and_learn_from_their_training_rows_alone(tmp_path, learner, memory):
    rows, events = mixed_rows(1, 1200 if memory else 200), []
    rows[5] = rows[5] | {"fate": None}
    folds = [7 + n % 3 for n in range(len(rows))]
    options = {"fold_file": saved(tmp_path, "\n".join(map(str, folds)), "folds"), "memory": memory}
    found = mrtool.evaluate(
        table_file(tmp_path, rows), learner=learner, listeners=[events.append], **options
    )
    assert any(isinstance(x, JobFinished) and x.name == "folds" for x in events) == (not memory)
    actual, predicted, chances, sizes, priors = [], [], [], [], []
    for fold in (7, 8, 9):
        train, test = (
            [x for x, own in zip(rows, folds, strict=True) if (own == fold) == inside and x["fate"]]
            for inside in (False, True)
        )
        model, counts = mrtool.train(train, learner=learner), Counter(x["fate"] for x in train)
        sizes.append(model.size)
        for row, one in zip(test, mrtool.predict(model, test).to_pylist(), strict=True):
            actual.append(row["fate"])
            predicted.append(one["label"])
            chances.append([one["probabilities"][name] for name in found.classes])
            priors.append([(counts[name] + 1) / (len(train) + 3) for name in found.classes])
    truth = np.array(actual)[:, None] == np.array(found.classes)
    assert found.confusion == metrics.confusion_matrix(actual, predicted).tolist()
    assert found.kappa == pytest.approx(metrics.cohen_kappa_score(actual, predicted))
    assert found.mean_rules == pytest.approx(np.mean(sizes))
    assert found.root_mean_squared_error == pytest.approx(
        math.sqrt(((chances - 1.0 * truth) ** 2).mean())
    )
    errors = [np.abs(one - 1.0 * truth).sum() for one in (chances, priors)]
    assert found.relative_absolute_error == pytest.approx(errors[0] / errors[1])
    scores = metrics.precision_recall_fscore_support(actual, predicted, average="weighted")[:3]
    scores += (metrics.roc_auc_score(truth, np.round(chances, 11), average="weighted"),)
    names = ["precision", "recall", "f_measure", "roc_area"]
    assert [found.weighted_average[name] for name in names] == pytest.approx(scores)


def test_folds_are_stratified_and_seeded():
    labels = np.repeat([-1, 0, 1, 2], [3, 95, 31, 4])
    folds = stratified_folds(labels, 10, 0, 0)
    assert (folds[:3] == -1).all()
    assert np.ptp(np.bincount(folds[3:])) == 0
    assert all(np.ptp(np.bincount(folds[labels == n], minlength=10)) <= 1 for n in range(3))
    assert (folds == stratified_folds(labels, 10, 0, 0)).all()
    assert (folds != stratified_folds(labels, 10, 0, 1)).any()


def test_each_cell_of_a_grid_is_that_setting_alone():
    lists = {
        "support": "2%,10%",
        "confidence": [0.4, 0.9],
        "rank": ["conf-supp-ratt", "supp-att-conf"],
    }
    found = mrtool.evaluate(ROWS, learner="mrmcar,boosted", folds=3, repeats=2, **lists)
    assert (len(found.grid), found.predictions, found.optimistic) == (9, 2 * len(ROWS), True)
    assert found.error_rate == min(cell.error_rate for cell in found.grid)
    for cell in found.grid:
        own = {name: cell.settings.get(name) for name in lists}
        alone = mrtool.evaluate(ROWS, learner=cell.learner, folds=3, repeats=2, **own)
        assert (alone.grid, alone.optimistic) == ([cell], False)


def test_a_grid_has_one_discovery(tmp_path):
    def jobs(**settings):
        events = []
        mrtool.evaluate(ROWS, test=ROWS, listeners=[events.append], **settings)
        return [x.name for x in events if isinstance(x, JobFinished) and "count" in x.name]

    assert jobs(support="2%,5%", confidence="0,0.5,0.9") == jobs(support="2%", confidence="0") != []


def test_held_out_rows_may_have_a_new_class_and_costs():
    test = [*mixed_rows(1, 50), ROWS[0] | {"fate": "moved"}]
    costs = {"moved": dict.fromkeys(["leaves", "pauses", "stays"], 100)}
    found = mrtool.evaluate(ROWS, test=test, costs=costs)
    assert found.classes[-1] == "moved"
    assert found.mean_cost == pytest.approx((found.predictions - found.correct + 99) / 51)
    assert found.confusion == mrtool.evaluate(test, model=mrtool.train(ROWS)).confusion


def test_the_gate_and_the_formats(tmp_path, cli):
    path = table_file(tmp_path, ROWS)
    found = json.loads(cli("evaluate", path, "--format", "json").stdout)
    assert {"error_rate", "kappa", "confusion", "mean_rules"} <= set(found)
    cli("evaluate", path, "--min-accuracy", f"{found['correct']}/{len(ROWS)}")
    missed = cli("evaluate", path, "--min-accuracy", "100%", "-o", "e.txt", status=3)
    assert "under --min-accuracy" in missed.stderr
    assert "Kappa" in (tmp_path / "e.txt").read_text()
    lines = cli("evaluate", path, "--confidence", "40%,90%").stdout.decode().splitlines()
    assert sorted(line.split("\t")[-1] for line in lines) == ["false", "optimistic", "true"]
    short = saved(tmp_path, "0\n1\n", "folds")
    assert "2 fold numbers for 240" in cli("evaluate", path, "--fold-file", short, status=2).stderr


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
