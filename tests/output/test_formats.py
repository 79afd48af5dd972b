"""Outputs refuse the formats that they do not have."""

import pytest

import mrtool
from mrtool.errors import UsageError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


@pytest.mark.parametrize(
    "call",
    [
        lambda path: mrtool.predict("no-model.json", "no-rows.csv", output=path),
        lambda path: mrtool.recommend("no-rules.csv", "no-baskets.csv", output=path),
        lambda path: mrtool.estimate("no-baskets.csv", output=path),
        lambda path: mrtool.simulate(example="wordcount", timeline=path),
        lambda path: mrtool.simulate(example="wordcount", write=path.parent / "w", output=path),
        lambda path: mrtool.generate(path),
        lambda path: mrtool.mine("no-baskets.csv", output=f"{path}/"),
        lambda path: mrtool.mine("no-baskets.csv", output=f"{path.parent}/parts/", format="html"),
    ],
    ids=["predict", "recommend", "estimate", "timeline", "write", "generate", "folder", "parts"],
)
def test_what_has_no_report_refuses_before_reading(path, call):
    with pytest.raises(UsageError, match=r"(cannot be |not \.|no |an )html|has no report"):
        call(path)
    assert not list(path.parent.iterdir())
