"""The screen of an evaluation, replayed from its log."""

import pytest

import mrtool
from tests.support.screens import screen_texts


@pytest.mark.parametrize("classes", [3, 90])
def test_an_evaluation_shows_folds_confusion_and_the_grid(tmp_path, classes):
    rows = [
        {"a": f"v{n % classes}", "b": n % 2, "y": f"c{n % 7 and n % classes}"} for n in range(400)
    ]
    grid = {"support": "0.5%,40%", "confidence": "10%,99%", "folds": 3}
    found = mrtool.evaluate(rows, **grid, events=tmp_path / "log", workers=1)
    (end,) = screen_texts(tmp_path / "log", ["end"], size=(80, 24 if classes == 3 else 120))
    assert f"{found.error_rate:.2%} wrong, kappa {found.kappa:.3f}" in end
    assert all(f"{one.error_rate:.1%}" in end.partition("each setting")[2] for one in found.grid)
    for name, figures in (("Model", found.figures), ("Baseline", found.baseline)):
        cells = next(line for line in end.splitlines() if name in line).split()
        assert {f"{figures['auc']:.3f}", f"{figures['log_loss']:.4f}"} <= set(cells)
    assert "Fold SD" in end
    if classes == 90:
        assert "Observed" in end
    if classes == 3:
        line = next(line for line in end.splitlines() if f"2 {found.classes[1]} " in line)
        assert line.split()[-3:] == list(map(str, found.confusion[1]))
