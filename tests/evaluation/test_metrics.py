import json

import pytest

import mrtool
from tests.support.classifier_tables import mixed_rows, table_file
from tests.support.inputs import save_file

ROWS = mixed_rows(0, 240)


def test_weka_s_metrics_for_hard_predictions(tmp_path):
    rows = [["a", "yes"]] * 7 + [["b", "yes"]] * 2 + [["a", "no"]] * 2 + [["b", "no"]] * 3
    training = table_file(tmp_path, [["a", "yes"]] * 9 + [["b", "no"]] * 5)
    model = mrtool.train(training, support="10%", confidence="50%")
    found = mrtool.evaluate(table_file(tmp_path, rows), model=model)
    assert (found.classes, found.confusion) == (["no", "yes"], [[3, 2], [2, 7]])
    names = ["accuracy", "kappa", "mean_absolute_error", "root_mean_squared_error"]
    names += ["relative_absolute_error", "root_relative_squared_error"]
    expected = [0.714286, 0.3778, 0.2857, 0.5345, 0.615385, 1.114773]
    assert [getattr(found, name) for name in names] == pytest.approx(expected, abs=5e-5)
    assert found.weighted_average["roc_area"] == pytest.approx(0.689, abs=5e-4)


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
    short = save_file(tmp_path, "0\n1\n", "folds")
    assert "2 fold numbers for 240" in cli("evaluate", path, "--fold-file", short, status=2).stderr
