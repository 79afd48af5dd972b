import datetime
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


def test_a_frame_of_flags_honours_options_about_rows():
    frame = pd.DataFrame({"a": [0, 1, 1], "b": [1, 0, 1], "c": [1, 1, 0]})
    assert read(frame, rows="a = 1") == [["a", "c"], ["a", "b"]]
    assert read(frame, weight_column="c") == [["b"], ["a"]]
    with pytest.raises(mrtool.UsageError, match="does not apply"):
        read(frame, bins=3)


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize(
    ("cell", "distinct"),
    [
        (str, 40),
        (lambda n: n if n % 2 else n + 0.5, 4),
        (lambda n: n if n % 2 else str(n), 4),
        (lambda n: 10**30 * n, 40),
        (lambda n: datetime.date(2024, 1, 1) + datetime.timedelta(n), 4),
        (lambda n: datetime.timedelta(n), 4),
        (lambda n: complex(n, 1), 40),
        (lambda n: f"{n}\udc80", 40),
    ],
)
def test_objects_keep_their_types(cell, distinct, dtype):
    cells = pd.Series([None, *map(cell, range(100, 140))], dtype=object)
    if dtype == "category":
        cells = pd.Categorical.from_codes(range(-1, 40), pd.Index(cells[1:], dtype=object))
    found = read(pd.DataFrame({"x": cells}), layout="table")
    assert len({item for (item,) in found}) == distinct


def test_a_mixture_loses_nothing():
    items = [datetime.date(2024, 5, 1), datetime.datetime(2024, 5, 1, 8)]
    assert read(pd.DataFrame({"order": 1, "item": items})) == [list(map(str, items))]
    assert read(pd.DataFrame({"order": 1, "item": [2, True]})) == [["2", "true"]]


def test_a_long_dictionary_is_not_staged_with_every_row():
    items = pa.DictionaryArray.from_arrays([7, None, 5], [f"{n:0100}" for n in range(30_000)])
    found = read(pa.table({"order": [1, 1, 2], "item": items}))
    assert found == [[f"{7:0100}"], [f"{5:0100}"]]
