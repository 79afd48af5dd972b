"""A report holds only the best results, and Jinja is loaded only for one."""

import subprocess
import sys

import pytest

import mrtool
from tests.support.browser import MAX_REPORT_BYTES

pytestmark = pytest.mark.xdist_group("browser")


def test_many_rules_give_the_best_however_they_are_written(path, bucket):
    baskets = [[f"item {n}" for n in range(10) if (row + 1) % (n + 2)] for row in range(60)]
    result = mrtool.mine(baskets, min_count=1, confidence=0)
    result.write(path)
    text = path.read_text("utf-8")
    assert f"the best 5,000 of {3**10 - 2**11 + 1:,} rules by lift" in text
    assert len(text) < MAX_REPORT_BYTES
    mrtool.mine(baskets, min_count=1, confidence=0, memory="8M", output=bucket / "r.html")
    assert bucket.get("r.html") == path.read_bytes()
    assert len(mrtool.mine(baskets, min_count=1, confidence=0, top=10**6, output=path)) == 20_000


@pytest.mark.parametrize(("name", "expected"), [("r.csv", []), ("r.html", ["jinja2"])])
def test_only_a_report_imports_jinja_and_none_imports_plotly(tmp_path, name, expected):
    code = f"""import sys, mrtool
mrtool.mine([["a", "b"]], min_count=1, output="{name}")
print(*sorted({{"jinja2", "plotly"}} & set(sys.modules)))"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True
    )
    assert done.stdout.decode().split() == expected
