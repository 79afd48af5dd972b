"""The sentence that explains a result."""

import re

from mrtool.tui.load import load
from mrtool.tui.state.explanation import ResultExplanation


def test_a_rounded_file_says_that_its_counts_are_rough(rules, tmp_path):
    rounded = re.sub(r"\d+\.\d+", lambda x: f"{float(x[0]):.2f}", rules.read_text())
    (tmp_path / "rounded.csv").write_text(rounded)
    assert "rough" in ResultExplanation(load(str(tmp_path / "rounded.csv")), 0).sentence()
    assert "rough" not in ResultExplanation(load(str(rules)), 0).sentence()
