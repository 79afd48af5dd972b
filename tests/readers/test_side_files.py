"""Costs, folds and taxonomies come in any format."""

import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mrtool
from mrtool.api.run import start_run
from mrtool.classifier.costs import read_costs
from mrtool.evaluation.folds import read_folds
from mrtool.options.run import RunOptions
from tests.support.inputs import save_file


@pytest.fixture
def runner():
    with start_run(RunOptions.from_options(workers=1)) as runner:
        yield runner


def save(tmp_path, content):
    if isinstance(content, list):
        pd.DataFrame(content).to_excel(tmp_path / "file.xlsx", header=False, index=False)
        return str(tmp_path / "file.xlsx")
    if isinstance(content, dict):
        pq.write_table(pa.table(content), tmp_path / "file")
        return str(tmp_path / "file")
    return str(save_file(tmp_path, content, "file"))


@pytest.mark.parametrize(
    "content",
    [
        ",no,sí\nno,0,1.5\nsí,10,0\n",
        "Our costs\n\n;no;sí\nno;0;1.5\nsí;10;0\n".encode("utf-16"),
        gzip.compress("no sí\nno 0 1.5\nsí 10 0\n".encode("cp1252"), mtime=0),
        '[{"actual": "no", "no": 0, "sí": 1.5}, {"actual": "sí", "no": 10, "sí": 0}]',
        {"no": [0, 10], "sí": [1.5, 0], "__index_level_0__": ["no", "sí"]},
        [["Costs", None, None], [None, "no", "sí"], ["no", 0, 1.5], ["sí", 10, 0]],
    ],
)
def test_costs(tmp_path, runner, content):
    assert read_costs(save(tmp_path, content), ("no", "sí"), runner).tolist() == [[0, 1.5], [10, 0]]


@pytest.mark.parametrize(
    "content",
    [
        "5\n7\n\n5\n9",
        "5, 7 5\n9\n",
        "5;7;5;9",
        "fold\n5\n7\n5\n9\n",
        {"fold": [5.0, 7, 5, 9]},
        [["fold"], [5], [7], [5], [9]],
    ],
)
def test_folds(tmp_path, runner, content):
    assert read_folds(save(tmp_path, content), np.zeros(4), runner).tolist() == [0, 1, 0, 2]


def test_a_fault_has_its_line(tmp_path, runner):
    with pytest.raises(mrtool.InputError, match="line 3: 'x' is not a fold number"):
        read_folds(save(tmp_path, "1\n2\nx\n"), np.zeros(3), runner)
    with pytest.raises(mrtool.InputError, match="line 3: expected a new class"):
        read_costs(save(tmp_path, ",a,b\na,0,1\nb,x,0\n"), ("a", "b"), runner)


@pytest.mark.parametrize(
    "content",
    [
        '[["tea", "drinks"]]',
        {"up": ["drinks"], "it": ["tea"]},
        [["tea", "drinks"], ["brie", "dairy"], ["feta", "dairy"]],
    ],
)
def test_a_typed_taxonomy(tmp_path, content):
    found = mrtool.mine([["tea"]], taxonomy=save(tmp_path, content), target="itemsets", min_count=1)
    assert sorted(row["items"] for row in found) == [["drinks"], ["tea"]]
