import datetime
import gzip
import json
import random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

import mrtool
from mrtool.engine.events import JobStarted
from tests.support.inputs import as_csv, read, save_file
from tests.support.tables import ARFF_HEADER, save_workbook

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


def save_table(write, columns, path):
    write(pa.table(columns), path)
    return path


FORMATS = {
    "parquet": lambda columns, path: save_table(parquet.write_table, columns, path),
    "arrow file": lambda columns, path: save_table(feather.write_feather, columns, path),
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
    "arrow": lambda columns, path: pa.table(columns),
    "pandas": lambda columns, path: pd.DataFrame(columns),
    "pandas objects": lambda columns, path: pd.DataFrame(columns, dtype=object),
    "polars": lambda columns, path: pl.DataFrame(columns, strict=False),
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


@pytest.mark.parametrize("format", ["parquet", "json lines"])
def test_a_list_of_objects(tmp_path, format):
    columns = {"id": [1, 2], "lines": [[{"sku": 5, "n": 1}, {"sku": 6, "n": 2}], []]}
    assert read(FORMATS[format](columns, tmp_path / "in")) == [["5", "6"], []]


@pytest.mark.parametrize("format", ["parquet", "json lines", "pandas"])
def test_two_columns_as_baskets_keep_their_order(tmp_path, format):
    data = FORMATS[format]({"item": ["b", "c"], "parent": ["a", "b"]}, tmp_path / "in")
    assert read(data, layout="baskets") == [["b", "a"], ["c", "b"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{ARFF_HEADER}1,1\n2,1\n", "line 7: '2' is not a declared value of tea"),
        (f"{ARFF_HEADER}1,x\n", "line 6: 'x' is not a number"),
        (f"{ARFF_HEADER}1\n", "line 6: the row has 1 values for 2"),
        (f"{ARFF_HEADER}{{2 1}}\n", "line 6: a sparse row"),
        (f"{ARFF_HEADER}1,1,{{5}}\n", "line 6: the row has a weight"),
        (ARFF_HEADER.replace("numeric", "relational"), "line 4: the attribute's type"),
        (ARFF_HEADER.replace("@data", ""), "no @data line"),
        ('["a"]\n\n["b"\n', "line 3: this is not JSON"),
        ('[\n["a"],\n["b"\n', "line 4: this is not JSON"),
        ('["a"]\n{"b": 1}\n', "line 2: the rows must be all lists"),
        ('{"order": 1, "item": "a"}\n\n{"item": "b"}\n', "line 3: the row has no basket id"),
        (b"PAR1\x15 and no more", "cut short or damaged"),
        (b"PK\x03\x04rest", "not a workbook"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_input_names_its_cause(tmp_path, content, message):
    with pytest.raises(mrtool.InputError, match=message):
        read(save_file(tmp_path, content))


def files_to_split(generator):
    """Return files of which later lines, or later groups of rows, show more than the first."""
    lines = [{"order": n // 3, "item": f"n{generator.randrange(9)}"} for n in range(60)]
    late = [row | {"note": "a\nb"} if n == 40 else row for n, row in enumerate(lines)]
    late[50] = dict(reversed(late[50].items()))
    rows = "".join(generator.choice(["1,1\n", "0, 1\r\n", "{0 1}\r", "% x\n"]) for _ in range(60))
    table, sinks = pa.Table.from_pylist(lines), [pa.BufferOutputStream() for _ in range(2)]
    parquet.write_table(table, sinks[0], row_group_size=7)
    feather.write_feather(table, sinks[1], chunksize=7)
    names = "".join(f"{n} {n + 1}\n@ITEM={n}=name {n}\n" for n in range(30))
    return [
        "\n".join(map(json.dumps, late)),
        "\n\n".join(json.dumps([row["item"], row["order"]]) for row in lines),
        ARFF_HEADER + rows,
        "@CONVERTED_FROM_TEXT\n" + names,
        *(sink.getvalue().to_pybytes() for sink in sinks),
    ]


@pytest.mark.parametrize("kind", range(6))
@pytest.mark.parametrize("split_size", [40, 700])
def test_a_file_that_tasks_share_reads_as_it_does_whole(tmp_path, kind, split_size):
    path, events = save_file(tmp_path, files_to_split(random.Random(split_size))[kind]), []
    assert read(path, split_size=split_size, listeners=[events.append]) == read(path)
    first = next(event for event in events if isinstance(event, JobStarted))
    assert first.name == "convert"
    assert first.maps > 1 or path.stat().st_size <= split_size


@pytest.mark.parametrize(
    ("start", "good", "bad", "message"),
    [
        (ARFF_HEADER, "1,1\r\n", "2,1\n", "line 56: '2' is not"),
        ("", '["a"]\n', '["a\n', "line 51: this is not JSON"),
        ("", '["a"]\n', '{"a": 1}\n', "line 51: the rows must be"),
    ],
)
def test_the_first_fault_of_a_shared_file_is_named(tmp_path, start, good, bad, message):
    with pytest.raises(mrtool.InputError, match=message):
        read(save_file(tmp_path, start + (good * 50 + bad) * 3), split_size=64, workers=2)


@pytest.mark.parametrize("format", ["json lines", "json array"])
def test_json_keeps_long_numbers_and_takes_nan_as_missing(tmp_path, format):
    items = [10**22 + 1, f'NaN "{10**22}', float("nan"), 1.2345678901234567e-4]
    columns = {"order_id": [10**20 + n // 2 for n in range(4)], "item": items}
    found = read(FORMATS[format](columns, tmp_path / "in"), keep_ids=True)
    assert found == [(f"{10**20}", [*map(str, items[:2])]), (f"{10**20 + 1}", [str(items[3])])]
