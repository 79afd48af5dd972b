import datetime
import gzip
import io
import random
import subprocess
import sys
import uuid
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

import mrtool
from mrtool.engine.events import JobStarted
from mrtool.readers.formats import columnar, typed_rows
from tests.support.inputs import as_csv, read, save_file

DAY = datetime.datetime(2024, 5, 1, 8, 30)
SHAPES = {
    "order lines": {"order_id": [2, 1, 2, 3, 1], "item": [17850.0, 2.5, 7.0, None, 1e16]},
    "text": {"order_id": ["b", "a", "b"], "item": [" café ", 'a "b",\nc', "007"]},
    "times": {"order_id": [1, 1], "item": [DAY, DAY + datetime.timedelta(1)]},
    "table": {"age": [30, 41, None, 7, 8, 9], "town": list("aabbab"), "size": [0.5, 1, 1, 1, 2, 2]},
    "one-hot": {"tea": [True, False, True], "jam": [True, False, False]},
    "padded": {"Item 1": ["tea", "jam"], "Item 2": ["jam", None]},
}
LINES = {"order_id": [1, 1, 2], "item": ["tea", "jam", "tea"]}
BASKETS = [["tea", "jam"], ["tea"]]
ROLES = {"basket_column": "order_id", "item_column": "item"}


def write_stream(table, out, rows):
    with pa.ipc.new_stream(out, table.schema) as writer:
        writer.write_table(table, rows)


WRITERS = {
    "parquet": lambda table, out, rows: parquet.write_table(
        table, out, rows, write_page_checksum=True
    ),
    "feather": lambda table, out, rows: feather.write_feather(table, out, chunksize=rows),
    "stream": write_stream,
}
FRAMES = {
    "arrow": pa.table,
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "polars": lambda columns: pl.DataFrame(columns, strict=False),
}


def as_bytes(format, columns, rows=1000):
    out = io.BytesIO()
    WRITERS[format](pa.table(columns), out, rows)
    return out.getvalue()


def as_input(tmp_path, format, columns, rows=1000):
    if format in FRAMES:
        return FRAMES[format](columns)
    return save_file(tmp_path, as_bytes(format, columns, rows), "in")


@pytest.mark.parametrize("format", [*WRITERS, *FRAMES])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_format_gives_what_csv_gives(tmp_path, shape, format):
    columns = SHAPES[shape]
    rows = [
        [int(cell) if isinstance(cell, float) and cell % 1 == 0 else cell for cell in row]
        for row in zip(*columns.values(), strict=True)
    ]
    expected = read(save_file(tmp_path, as_csv([list(columns), *rows])))
    assert read(as_input(tmp_path, format, columns)) == expected


@pytest.mark.parametrize("format", [*WRITERS, *FRAMES])
def test_a_column_of_lists(tmp_path, format):
    columns = {"tid": [7, 8, 9, 10], "items": [["a,b", " c", "c"], [], None, ["c", None]]}
    found = read(as_input(tmp_path, format, columns, rows=3), keep_ids=True)
    assert found == [("7", ["a,b", "c"]), ("8", []), ("9", []), ("10", ["c"])]


@pytest.mark.parametrize("format", [*WRITERS, "arrow", "polars"])
def test_the_fields_of_structs_are_columns(tmp_path, format):
    lines = [[{"n": 1, "sku": "x"}, {"n": 2, "sku": "y"}], []]
    data = as_input(tmp_path, format, {"by": [{"a": 1, "b": 2}, None], "lines": lines})
    assert read(data, item_column="lines.sku") == [["x", "y"], []]
    assert read(data, layout="table", item_column="by.b") == [["by.b=2"], []]


@pytest.mark.parametrize("format", ["parquet", "pandas"])
def test_two_columns_as_baskets_keep_their_order(tmp_path, format):
    data = as_input(tmp_path, format, {"item": ["b", "c"], "parent": ["a", "b"]})
    assert read(data, layout="baskets") == [["b", "a"], ["c", "b"]]


@pytest.mark.parametrize("format", ["parquet", "stream", "arrow"])
@pytest.mark.parametrize(
    ("kind", "value", "name"),
    [
        *((kind, "tea", "tea") for kind in (pa.string_view(), pa.large_string(), pa.json_())),
        *((kind, b"tea", "tea") for kind in (pa.binary(), pa.binary(3), pa.binary_view())),
        (pa.dictionary(pa.uint8(), pa.string()), "tea", "tea"),
        (pa.list_(pa.string_view()), ["tea"], "tea"),
        (pa.large_list(pa.large_list(pa.int8())), [[7]], "7"),
        (pa.float16(), 2.5, "2.5"),
        (pa.uint64(), 2**64 - 1, str(2**64 - 1)),
        *((kind(9, 4), Decimal("2.50"), "2.5") for kind in (pa.decimal32, pa.decimal256)),
        *((pa.timestamp(unit), DAY, "2024-05-01 08:30:00") for unit in ("s", "ms", "us", "ns")),
        *((kind, DAY.date(), "2024-05-01") for kind in (pa.date32(), pa.date64())),
        *((kind, DAY.time(), "08:30:00") for kind in (pa.time32("s"), pa.time64("ns"))),
        (pa.duration("ms"), datetime.timedelta(minutes=2), "120000"),
        (pa.uuid(), uuid.UUID(int=7).bytes, str(uuid.UUID(int=7))),
    ],
    ids=str,
)
def test_a_value_of_any_type_has_its_name(tmp_path, format, kind, value, name):
    columns = {"order_id": [1, 1], "none": pa.nulls(2), "item": pa.array([value, None], kind)}
    assert read(as_input(tmp_path, format, columns), **ROLES) == [[name]]


@pytest.mark.parametrize("format", [*WRITERS, "arrow"])
@pytest.mark.parametrize(
    "odd",
    [
        pa.array([[("a", 1)]] * 3, pa.map_(pa.string(), pa.int8())),
        pa.array([b"a", b"a", b"\xff"]),
        pa.array([[b"\xff"]] * 3),
    ],
    ids=["map", "bytes", "list of bytes"],
)
def test_a_column_with_no_names_matters_only_if_it_is_used(tmp_path, format, odd):
    data = as_input(tmp_path, format, {"odd": odd, **LINES})
    assert read(data, **ROLES) == BASKETS
    mrtool.init(data, tmp_path / "kept", **ROLES)
    with pytest.raises(mrtool.InputError, match="the column odd has values of the type"):
        read(data, basket_column="order_id", item_column="odd")


def test_text_that_is_not_utf8_matters_only_if_it_is_used(tmp_path):
    path = as_input(tmp_path, "parquet", LINES | {"odd": pa.array([b"\xff"] * 3).view("string")})
    assert read(path) == BASKETS
    with pytest.raises(mrtool.InputError, match=r"the column odd of .* damaged"):
        read(path, basket_column="order_id", item_column="odd")


@pytest.mark.parametrize("format", WRITERS)
def test_equal_names_and_empty_files(tmp_path, format):
    table = pa.table([*LINES.values(), ["a", "b", "c"]], ["order_id", "item", "item"])
    empty = save_file(tmp_path, as_bytes(format, table[:0]), "empty")
    paths = [empty, as_input(tmp_path, format, table)]
    assert read(paths, basket_column="order_id", item_column="item (2)") == [["a", "b"], ["c"]]
    with pytest.raises(mrtool.InputError, match="is empty"):
        read(empty)


@pytest.mark.parametrize("format", ["parquet", "feather", "arrow"])
@pytest.mark.parametrize("index", [[5, 3, 9], ["x", "y", "z"], pd.Index([5, 3, 9], name="tid")])
def test_a_saved_index_is_read_as_that_of_a_frame(tmp_path, format, index):
    frame = pd.DataFrame({"a": list("uvu"), "b": list("ppq")}, index=index)
    data = as_input(tmp_path, format, pa.Table.from_pandas(frame))
    expected = [["a=u", "b=p"], ["a=v", "b=p"], ["a=u", "b=q"]]
    assert read(data, layout="table") == read(frame, layout="table") == expected


@pytest.mark.parametrize("format", WRITERS)
def test_a_compressed_file_from_a_pipe(monkeypatch, format):
    piped = io.BytesIO(gzip.compress(as_bytes(format, LINES)))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    assert read("-") == BASKETS


@pytest.mark.parametrize("format", ["parquet", "feather"])
@pytest.mark.parametrize("split_size", [40, 300])
def test_a_file_that_tasks_share(tmp_path, format, split_size):
    generator, events = random.Random(split_size), []
    ids, items = [n // 3 for n in range(60)], [f"n{generator.randrange(9)}" for _ in range(60)]
    path = as_input(tmp_path, format, {"order": ids, "item": items}, rows=7)
    found = read(path, split_size=split_size, listeners=[events.append])
    assert list(map(set, found)) == [set(items[at : at + 3]) for at in range(0, 60, 3)]
    assert next(event for event in events if isinstance(event, JobStarted)).maps > 1
    ids[52] = None
    path = as_input(tmp_path, format, {"order": ids, "item": items}, rows=7)
    with pytest.raises(mrtool.InputError, match="row 53: the row has no basket id"):
        read(path, split_size=split_size)


@pytest.mark.parametrize("format", WRITERS)
def test_a_damaged_file_is_refused_or_is_read(tmp_path, format):
    content, generator = as_bytes(format, LINES), random.Random(1)
    with pytest.raises(mrtool.InputError, match="cut short or damaged"):
        read(save_file(tmp_path, content[:-20]))
    for _ in range(30):
        damaged = bytearray(content)
        damaged[generator.randrange(8, len(content))] ^= 1 << generator.randrange(8)
        with suppress(mrtool.InputError, mrtool.UsageError):
            read(save_file(tmp_path, bytes(damaged)))


def test_damaged_statistics_do_not_abort_the_process(tmp_path, monkeypatch):
    monkeypatch.setattr(columnar, "_SMALL_GROUP_ROWS", 1)
    content = as_bytes("parquet", LINES)
    histogram = b"\x19\x26\x00\x06"  # in Thrift, the list of 0 nulls and 3 values
    assert histogram in content
    with pytest.raises(mrtool.InputError, match="cut short or damaged"):
        read(save_file(tmp_path, content.replace(histogram, b"\x19\x16\x80\x00")))


@pytest.mark.parametrize("format", [*WRITERS, *FRAMES])
def test_a_blank_row_is_no_basket(tmp_path, format):
    lists = {"items": [["tea"], None, [], None]}
    assert read(as_input(tmp_path, format, lists, rows=3)) == [["tea"], []]
    lines = {"order_id": [None, 1, None, 1, 2], "item": [None, "tea", "", "jam", "tea"]}
    assert read(as_input(tmp_path, format, lines, rows=1)) == BASKETS
    table = {"size": ["S", None, None, "L"], "age": [1.5, None, 2.5, None]}
    found = read(as_input(tmp_path, format, table, rows=3), layout="table", exclude_column="age")
    assert found == [["size=S"], [], ["size=L"]]
    with pytest.raises(mrtool.InputError, match="is empty"):
        read(as_input(tmp_path, format, {"order_id": [None], "item": [None]}))


@pytest.mark.parametrize("format", ["feather", "stream", "arrow"])
@pytest.mark.parametrize("zone", ["Mars/Base", "+99:99"])
def test_an_unknown_time_zone_matters_only_if_it_is_used(tmp_path, format, zone):
    times = pa.array([1, 1, 2]).view(pa.timestamp("s", zone))
    data = as_input(tmp_path, format, LINES | {"at": times})
    assert read(data, **ROLES) == BASKETS
    with pytest.raises(mrtool.InputError, match="the column at has times in an unknown time zone"):
        read(data, **ROLES, rows="hour(at) = 0")


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_text_that_has_no_dictionary(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(columnar, "_SMALL_GROUP_ROWS", 1)
    table = pa.table({"order_id": np.arange(3000) // 2, "item": ["tea", "jam"] * 1500})
    path = tmp_path / "in"
    parquet.write_table(table, path, use_dictionary=False, column_encoding={"item": encoding})
    assert read(path) == [["tea", "jam"]] * 1500


def test_a_wrong_checksum_and_a_second_stream_are_refused(tmp_path):
    changed = as_bytes("parquet", LINES).replace(b"jam", b"ham", 1)
    for content in (changed, as_bytes("stream", LINES) * 2):
        with pytest.raises(mrtool.InputError, match="cut short or damaged"):
            read(save_file(tmp_path, content))


def test_a_huge_row_group_comes_in_small_batches(tmp_path, monkeypatch):
    numbers, batches = np.arange(200_000), []
    ids = pa.array(numbers + 10**15).cast("string")
    items = pa.array(numbers % 5).cast("string")
    path = as_input(tmp_path, "parquet", {"order_id": ids, "item": items}, rows=len(numbers))
    pick = typed_rows._pick_columns
    monkeypatch.setattr(
        typed_rows,
        "_pick_columns",
        lambda rows, *rest: batches.append(rows.batch) or pick(rows, *rest),
    )
    mrtool.init(path, tmp_path / "out", memory="32M", workers=1, **ROLES)
    assert max(batch.nbytes for batch in batches) < 1.2 * 2**20
    assert [pa.types.is_dictionary(kind) for kind in batches[0].schema.types] == [False, True]


def test_reading_needs_no_pandas_and_starts_no_threads(tmp_path):
    columns = LINES | {"at": [DAY] * 3, "price": [Decimal(1)] * 3, "by": [{"a": [1.5]}] * 3}
    paths = [str(save_file(tmp_path, as_bytes(one, columns), one)) for one in WRITERS]
    code = f"""
import os, sys
from mrtool.cli.startup import fast_imports
with fast_imports():
    from mrtool import init
threads = lambda: os.listdir("/proc/self/task") if sys.platform == "linux" else []
before = threads()
init({paths}, {str(tmp_path / "out")!r}, workers=1, **{ROLES})
assert "pandas" not in sys.modules and threads() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("kind", [object, "category"])
def test_a_header_that_comes_again_in_a_frame_is_no_row(kind):
    rows = [["1", "tea", "2"], ["order_id", "item", "qty"], ["2", "item", "1"], ["2", "jam", "-1"]]
    frame = pd.DataFrame(rows, columns=rows[1]).astype(kind)
    assert read(frame) == [["tea"], ["item"]]
