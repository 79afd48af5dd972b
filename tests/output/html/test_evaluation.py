"""The report of an evaluation, as Chromium shows it."""

import itertools

import numpy as np
import pytest

import mrtool
from mrtool.evaluation.metrics import roc_curves
from tests.support.browser import (
    CUSTOMERS,
    SHOWN,
    write_hostile_table,
    write_table,
)

pytestmark = pytest.mark.xdist_group("browser")


def test_an_evaluation_with_a_grid(path, opened):
    grid = {"support": "1%,5%,20%", "confidence": "40%,80%"}
    found = mrtool.evaluate(CUSTOMERS, label="left", folds=3, output=path, **grid)
    report = opened()
    counts = [str(count) for row in found.confusion for count in row]
    assert sorted(report.texts("#confusion .heatmap-label")) == sorted(counts)
    assert list(itertools.chain(*report.traces("confusion")[0]["text"])) == counts
    assert len(report.texts("#roc .scatterlayer .js-line")) == 3
    for name, curve in zip(found.classes, report.traces("roc")[1:], strict=True):
        area = np.trapezoid(curve["y"], curve["x"])
        assert area == pytest.approx(found.by_class[name]["roc_area"], abs=1e-3)
    assert report.rows("baseline")[0][:3] == ["AUC", f"{found.auc:.3f}", "0.500"]
    observed = [band["observed"] for band in found.calibration]
    assert report.traces("calibration")[1]["y"] == pytest.approx(observed, abs=1e-3)
    rates = list(itertools.chain(*report.traces("grid")[0]["z"]))
    assert rates == pytest.approx([one.error_rate for one in found.grid])
    assert report.rows("grid")[0][:2] == [found.settings["support"], found.settings["confidence"]]
    assert "optimistic" in report.texts(".warning")[0]


def test_names_of_classes_stay_text(tmp_path, path, opened):
    table = write_hostile_table(tmp_path)
    model = mrtool.train(table, support="0.1%", confidence="50%")
    mrtool.evaluate(table, model=model, output=path)
    report = opened()
    assert report.texts("h1") == ["Predicting “</title>”"]
    for ticks in (report.texts(f"#confusion .{axis}tick text") for axis in "xy"):
        assert len(ticks) == 60
        assert set(ticks) >= SHOWN
    assert "commonest 60 of 71 classes" in report.texts("#confusion .caption")[0]
    for name in ("%{x}", "<b>b</b>"):
        report.page.get_by_role("combobox").select_option(f"{name} (area 1.000)")
        assert report.texts("#roc .legendtext")[2:] == [f"{name} (area 1.000)"]
    assert not report.texts("#grid")


def test_held_out_rows_of_one_class_have_no_curves(tmp_path, path, opened):
    train = write_table(tmp_path / "a.csv", [["x", "y"], *[["p", "yes"], ["q", "no"]] * 4])
    test = write_table(tmp_path / "b.csv", [["x", "y"], ["p", "yes"], ["q", "yes"]])
    mrtool.evaluate(train, test=test, output=path)
    report = opened()
    assert "all of one class" in report.texts("#roc .caption")[0]
    assert report.rows("figures")[0] == ["Correct", "50.0000%", "1 of 2"]


def test_a_long_curve_is_thinned_and_keeps_its_area():
    session = np.linspace(0, 1, 50_000)
    tally = {"scores": np.arange(len(session)), "positives": session, "negatives": 1 - session}
    ((x, y),) = roc_curves(tally, 1)
    assert len(x) <= 402
    assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(y, x) == pytest.approx(5 / 6, abs=1e-3)
