import json
import random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mrtool
from tests.support.inputs import read


def test_what_only_python_holds():
    flags = pd.DataFrame({"tea": [True, False], "jam": [True, True]}, index=["x", "y"])
    expected = [("x", ["tea", "jam"]), ("y", ["jam"])]
    assert read(flags.astype(pd.SparseDtype(bool)), keep_ids=True) == expected
    lines = pd.DataFrame({"order": [1, 1, 2], "item": [71053, "85123A", 71053.0]})
    baskets = [["71053", "85123A"], ["71053"]]
    assert read(lines) == read(lines.set_index("order")) == baskets
    assert read(lines.astype("category")) == baskets
    assert read(lines.groupby("order")["item"].agg(list)) == baskets
    assert read(lines.to_numpy().tolist(), layout="long") == baskets
    assert read(pa.array(baskets)) == baskets
    assert read(pl.DataFrame({"items": baskets}).cast(pl.List(pl.Categorical))) == baskets


@pytest.mark.parametrize("kind", [bool, int, float, pd.SparseDtype(bool), pd.SparseDtype(int, 0)])
@pytest.mark.parametrize("index", [None, "", "InvoiceNo"])
def test_a_frame_of_flags_reads_as_its_csv_does(tmp_path, monkeypatch, kind, index):
    monkeypatch.setattr("mrtool.readers.frames.pandas.BASKETS_PER_PART", 16)
    generator, names = random.Random(1), ["tea", " jam", "cafe\u0301", "never", "eggs"]
    rows = [[x != "never" and generator.random() < 0.3 for x in names] for _ in range(50)]
    frame = pd.DataFrame(rows, columns=names).astype(kind)
    if index is not None:
        frame.index = pd.Index([f"A{n * n}" for n in range(50)], name=index or None)
    frame.to_csv(path := tmp_path / "in.csv", index=index is not None)
    keep_ids, events = index is not None, []
    assert read(frame, keep_ids=keep_ids, listeners=[events.append]) == read(
        path, keep_ids=keep_ids
    )
    assert "survey" not in str(events)
    for number, data in enumerate([frame, path]):
        mrtool.init(data, tmp_path / f"{number}")
    first, second = (json.loads((tmp_path / x / "mrtool-dataset.json").read_text()) for x in "01")
    for member in ("layout", "id_columns", "item_columns"):
        assert first["plan"][member] == second["plan"][member]
    assert first["lengths"] == second["lengths"]


def test_a_frame_with_other_numbers_is_no_frame_of_flags():
    frame = pd.DataFrame({"a": [0, 1, 1], "b": [1, 0, 1], "c": [1, 7.5, -2]})
    assert read(frame)[1] == ["a=1", "b=0", "c=7.5"]
    assert read(frame.assign(c=[1, None, 0])) == [["b", "c"], ["a"], ["a", "b"]]
