import json

import pytest

import mrtool
from tests.support.classifier_tables import mixed_rows, table_file
from tests.support.evaluation import risk_rows

QUICK = {"support": "5%", "confidence": "50%", "folds": 3, "workers": 1}


def test_an_empty_model_misses_min_accuracy(tmp_path, cli):
    path = table_file(tmp_path, risk_rows(0, 200))
    empty = ["evaluate", path, "--support", "99%", "--confidence", "99%", "--folds", "2"]
    missed = cli(*empty, "--min-accuracy", "70%", "-o", "e.json", status=3)
    assert "--require 'accuracy>=70%'" in missed.stderr
    assert json.loads((tmp_path / "e.json").read_text())["beats_baseline"]["labels"] == "no"
    assert "no better than the baseline" in cli(*empty, "--require", "accuracy>=70%").stderr


def test_every_miss_is_named_and_bounds_are_exact():
    rows = mixed_rows(0, 200)
    found = mrtool.evaluate(rows, **QUICK)
    met = [f"accuracy>={found.correct}/200", f"Log loss <= {found.log_loss}", "f1>1%", "auc_sd<1"]
    missed = [f"accuracy>{found.correct}/200", "auc_min>=100%"]
    with pytest.raises(mrtool.GateError) as caught:
        mrtool.evaluate(rows, require=met + missed, **QUICK)
    assert [part.rpartition(" ")[2] for part in str(caught.value).split("; ")] == missed


def test_an_undefined_figure_misses():
    rows = risk_rows(0, 100)
    with pytest.raises(mrtool.GateError, match="auc is undefined"):
        mrtool.evaluate(rows, test=[row | {"ill": "no"} for row in rows], require="auc>0")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": "acu>0.5"}, "names no figure; choose from auc"),
        ({"require": "auc"}, "in quotes"),
        ({"require": "recall>=60"}, "more than 100%"),
        ({"require": "mean_cost<1"}, "needs costs"),
        ({"require": "auc_min>0.5", "test": "later.csv"}, "needs folds"),
        ({"rules": "5,many"}, "--rules must be a whole number"),
        ({"predictions": "p.html"}, "--predictions cannot write"),
        ({"predictions": "absent.csv"}, "would overwrite"),
        ({"time_column": "day", "repeats": 2}, "--repeats has no effect"),
    ],
)
def test_a_mistake_is_refused_before_the_input_is_opened(options, message):
    with pytest.raises(mrtool.UsageError, match=message):
        mrtool.evaluate("absent.csv", **options)
