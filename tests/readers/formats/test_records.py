import datetime
import gzip
import json

import pytest

import mrtool
from tests.support.inputs import as_csv, read, save_file
from tests.support.tables import save_workbook

DAY = datetime.datetime(2024, 5, 1, 8, 30)
SHAPES = {
    "order lines": {"order_id": [2, 1, 2, 3, 1], "item": [17850.0, 2.5, 7.0, None, 1e16]},
    "text": {"order_id": ["b", "a", "b"], "item": [" café ", 'a "b",\nc', "007"]},
    "times": {"order_id": [1, 1], "item": [DAY, DAY + datetime.timedelta(1)]},
    "table": {"age": [30, 41, None, 7, 8, 9], "town": list("aabbab"), "size": [0.5, 1, 1, 1, 2, 2]},
    "one-hot": {"tea": [True, False, True], "jam": [True, False, False]},
    "padded": {"Item 1": ["tea", "jam"], "Item 2": ["jam", None]},
}


def rows_of(columns):
    return list(zip(*columns.values(), strict=True))


def records(columns):
    return [dict(zip(columns, row, strict=True)) for row in rows_of(columns)]


FORMATS = {
    "xlsx": lambda columns, path: save_workbook(
        path, Empty=[], Sales=[["May's sales"], [], list(columns), *rows_of(columns)]
    ),
    "json lines": lambda columns, path: save_file(
        path.parent, "\n\n".join(json.dumps(row, default=str) for row in records(columns))
    ),
    "json array": lambda columns, path: save_file(
        path.parent, gzip.compress(json.dumps(records(columns), default=str, indent=1).encode())
    ),
    "wrapped json": lambda columns, path: save_file(
        path.parent, json.dumps({"n": 1, "data": records(columns)}, default=str).encode("utf-16")
    ),
    "dicts": lambda columns, path: iter(records(columns)),
}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_format_gives_what_csv_gives(tmp_path, shape, format):
    columns = SHAPES[shape]
    rows = [
        [int(cell) if isinstance(cell, float) and cell % 1 == 0 else cell for cell in row]
        for row in rows_of(columns)
    ]
    expected = read(save_file(tmp_path, as_csv([list(columns), *rows]), "expected.csv"))
    assert read(FORMATS[format](columns, tmp_path / "in")) == expected


@pytest.mark.parametrize("format", sorted(FORMATS.keys() - {"xlsx"}))
def test_a_column_of_lists(tmp_path, format):
    columns = {"tid": [7, 8, 9, 10], "items": [["a,b", " c", "c"], [], None, ["c", None]]}
    found = read(FORMATS[format](columns, tmp_path / "in"), keep_ids=True)
    assert found == [("7", ["a,b", "c"]), ("8", []), ("9", []), ("10", ["c"])]


@pytest.mark.parametrize("format", ["json lines", "json array", "dicts"])
def test_a_list_of_objects(tmp_path, format):
    columns = {"id": [1, 2], "lines": [[None, {"sku": 5, "n": 1}, {"sku": 6, "n": 2}], []]}
    assert read(FORMATS[format](columns, tmp_path / "in")) == [["5", "6"], []]


@pytest.mark.parametrize("format", ["json lines", "dicts"])
def test_two_columns_as_baskets_keep_their_order(tmp_path, format):
    data = FORMATS[format]({"item": ["b", "c"], "parent": ["a", "b"]}, tmp_path / "in")
    assert read(data, layout="baskets") == [["b", "a"], ["c", "b"]]


@pytest.mark.parametrize("format", FORMATS)
def test_text_is_never_binned_and_a_blank_row_is_no_basket(tmp_path, format):
    columns = {"postcode": ["10115", "", "10117", "10119"], "age": [20, None, 30, 40]}
    found = read(FORMATS[format](columns, tmp_path / "in"), layout="table", bins=2)
    assert [basket[0] for basket in found] == [f"postcode={code}" for code in (10115, 10117, 10119)]


def test_lists_are_cells_if_there_are_columns():
    lines = [(1, "tea"), (1, "jam"), (2, "tea")]
    expected = [["tea", "jam"], ["tea"]]
    assert read(lines, basket_column=1, item_column=2) == expected
    assert read([("order_id", "item"), *lines], layout="long") == expected


def test_records_must_be_of_one_kind():
    with pytest.raises(mrtool.InputError, match="the data, row 1,101: the rows must be all lists"):
        read([{"a": "x"}] * 1100 + [["x"]])
