"""The published cases of reading: small files with a fault of one kind, and real exports."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.conftest import COMMAND, ROOT

SHARED = Path(os.environ.get("MRTOOL_SHARED", ROOT.parent / "shared"))
QUESTION = ["--target", "itemsets", "--min-count", "1", "--max-length", "1", "--format", "jsonl"]


def load_cases():
    for listing, folder in [("reading/cases.jsonl", "cases/reading"), ("exports.jsonl", "data")]:
        path = SHARED / "cases" / listing
        for line in path.read_text().splitlines() if path.exists() else []:
            case = json.loads(line)
            yield pytest.param(SHARED / folder / case["file"], case, id=case["file"])


def run(arguments):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.parametrize(("path", "case"), list(load_cases()))
def test_a_case_is_read_as_its_owner_means_it(path, case):
    done = run(["mine", str(path), *case.get("args", []), *QUESTION])
    if case.get("must_refuse") or (case.get("may") == "refuse" and done.returncode):
        assert (done.returncode, done.stdout) == (2, "")
        return
    if case.get("may") == "ask" and done.returncode == 2:
        offered = [line for line in done.stderr.splitlines() if line.startswith("mrtool mine ")]
        assert offered, done.stderr
        done = run(shlex.split(offered[0])[1:])
    assert done.returncode == 0, done.stderr

    rows = [json.loads(line) for line in done.stdout.splitlines()]
    counts = {row["items"][0]: row["count"] for row in rows}
    found = {
        "baskets": round(rows[0]["count"] / rows[0]["support"]),
        "distinct": len(counts),
        "has": {item: counts.get(item) for item in case.get("has", ())},
    }
    expected = {field: case[field] for field in found if field in case}
    assert {field: found[field] for field in expected} == expected
