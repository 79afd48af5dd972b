"""A report's cells on their way to a spreadsheet, as a download or through the clipboard."""

import codecs
import json

import pytest

import mrtool
from tests.conftest import GROCERIES
from tests.support.browser import read_download

pytestmark = pytest.mark.xdist_group("browser")

RISKY = ["=1+1", "+44", "-x", "@sum", "007", "1-2", "1e5", "March 5", "TRUE", "#N/A", "a;=1+1"]
PLAIN = ["crème fraîche", "茶", "pack of 6 cakes", '7" frame', "age=25", "a;b"]


def test_a_download_has_every_row_in_view(path, opened):
    rules = list(mrtool.mine(GROCERIES, support="1%", sort="lift"))
    mrtool.mine(GROCERIES, support="1%", output=path)
    report = opened()
    report.search("!gin")
    report.limit("confidence at least", "70")
    report.sort("count")
    name, data = report.download()
    header, *rows = read_download(data)
    assert (name, header) == ("rules.csv", ["if", "then", "count", "support", "confidence", "lift"])
    kept = [x for x in rules if "gin" not in " ".join(x["antecedent"] + x["consequent"])]
    kept = sorted((x for x in kept if x["confidence"] >= 0.7), key=lambda x: -x["count"])
    assert len(kept) > 25
    assert [row[:3] for row in rows] == [
        [", ".join(x["antecedent"]), ", ".join(x["consequent"]), str(x["count"])] for x in kept
    ]
    confidences = [float(row[4].removesuffix("%")) / 100 for row in rows]
    assert confidences == pytest.approx([x["confidence"] for x in kept], rel=1e-9)


def test_a_download_keeps_names_as_text(path, opened):
    mrtool.mine([[name] for name in RISKY + PLAIN], target="itemsets", min_count=1, output=path)
    _, data = opened().download()
    assert data.startswith(codecs.BOM_UTF8)
    cells = {row[0] for row in read_download(data)[1:]}
    assert cells > set(PLAIN)
    assert sorted(json.loads(cell) for cell in cells - set(PLAIN)) == sorted([x] for x in RISKY)
    for delimiter in ",;":
        rows = read_download(data, delimiter)
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]


def test_copied_cells_keep_their_separators(path, opened):
    baskets = [["jam", "salt, fine", "=tea"]]
    mrtool.mine(baskets, min_count=1, min_length=3, output=path)
    report = opened()
    report.search("jam, salt =>")
    for width in (1280, 375):
        report.page.set_viewport_size({"width": width, "height": 900})
        assert report.copy("#results table").splitlines() == [
            "if\tthen\tcount\tsupport\tconfidence\tlift",
            'jam, "salt, fine"\t["=tea"]\t1\t100.0%\t100.0%\t1.00',
        ]
        assert report.copy("#results td") == "jam, salt, fine"
