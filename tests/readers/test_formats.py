import datetime
import gzip
import json
import random
import zipfile

import arff
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import feather, parquet

import mrtool
from mrtool.engine.events import JobStarted
from tests.readers.test_tables import read_table
from tests.support.inputs import as_csv, read, saved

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


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def written(write, columns, path):
    write(pa.table(columns), path)
    return path


FORMATS = {
    "parquet": lambda columns, path: written(parquet.write_table, columns, path),
    "arrow file": lambda columns, path: written(feather.write_feather, columns, path),
    "xlsx": lambda columns, path: workbook(
        path, Empty=[], Sales=[["May's sales"], [], list(columns), *rows_of(columns)]
    ),
    "json lines": lambda columns, path: saved(
        path.parent, "\n\n".join(json.dumps(row, default=str) for row in records(columns))
    ),
    "json array": lambda columns, path: saved(
        path.parent, gzip.compress(json.dumps(records(columns), default=str, indent=1).encode())
    ),
    "wrapped json": lambda columns, path: saved(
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
    expected = read(saved(tmp_path, as_csv([list(columns), *rows]), "expected.csv"))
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


@pytest.mark.parametrize("text", ['["a", 7]\n[]\n\n[7.0]\n', '[["a", 7], [], [7]]'])
def test_json_lists_are_baskets(tmp_path, text):
    assert read(saved(tmp_path, text)) == [["a", "7"], [], ["7"]]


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


def test_a_sheet_must_be_chosen_among_several(tmp_path):
    path = workbook(
        tmp_path / "in.xlsx", May=[["a", "b"], ["a"]], June=[["c", "d"]], Notes=[["Hi"]]
    )
    with pytest.raises(mrtool.InputError, match=r"2 sheets .*--sheet May.*--sheet June"):
        read(path)
    assert read(path, sheet="june") == read(path, sheet=2) == [["c", "d"]]
    with pytest.raises(mrtool.UsageError, match="no sheet July; give --sheet one of May, June"):
        read(path, sheet="July")


def test_spmf_names_are_shown_and_ids_stay_apart(tmp_path):
    text = "@CONVERTED_FROM_TEXT\r\n@ITEM=1=thé, vert\r\n@ITEM=2=jam\r\n@ITEM=3=jam\r\n"
    text += "1 2 3\r\n# note\r\n3 4\r\n"
    path, events = saved(tmp_path, text.encode("cp1252")), []
    baskets = [["thé, vert", "jam", "jam"], ["jam", "4"]]
    assert read(path, listeners=[events.append]) == read(path, ignore_case=True) == baskets
    assert "CaseVariantsFound" not in str(events)
    mrtool.init(path, tmp_path / "fruit")
    assert read([tmp_path / "fruit", path]) == 2 * baskets


@pytest.mark.parametrize("seed", range(20))
def test_arff_is_read_as_liac_arff_reads_it(tmp_path, seed):
    generator = random.Random(seed)

    def word():
        return "x" + "".join(generator.choices("ab é,%'\"\\", k=generator.randint(0, 5))) + "y"

    values = list(dict.fromkeys(word() for _ in range(5)))
    makers = {
        ("a number", "REAL"): lambda: generator.choice([0, 1.5, -2e-7, 300]),
        ("count", "INTEGER"): lambda: generator.randint(0, 3),
        ("kind", tuple(values)): lambda: generator.choice(values),
        ("digits", ("3", "1", "2")): lambda: generator.choice("123"),
        ("note", "STRING"): word,
    }
    rows = [
        [make() if generator.random() < 0.9 else None for make in makers.values()]
        for _ in range(20)
    ]
    if seed % 2:
        rows = [
            {n: x for n, x in enumerate(row) if n == 4 or generator.random() < 0.6} for row in rows
        ]
    attributes = [(name, kind if isinstance(kind, str) else list(kind)) for name, kind in makers]
    text = arff.dumps(
        {"description": "a\nb", "relation": "r", "attributes": attributes, "data": rows}
    )
    expected = zip(*arff.loads(text)["data"], strict=True)
    found = read_table(saved(tmp_path, text, "in.arff"))
    assert found == {name: list(cells) for (name, _), cells in zip(makers, expected, strict=True)}


ARFF = "% note\n@RELATION r\n@attribute tea {0,1}\n@attribute 'red jam' numeric % note\n@data\n"


@pytest.mark.parametrize("rows", ["1,1\n0, 0\n?,1 % note\n", "{0 1, 1 1}\n{}\n{1 1}\n"])
def test_arff_of_zeros_and_ones_is_one_hot(tmp_path, rows):
    assert read(saved(tmp_path, ARFF + rows)) == [["tea", "red jam"], [], ["red jam"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{ARFF}1,1\n2,1\n", "line 7: '2' is not a declared value of tea"),
        (f"{ARFF}1,x\n", "line 6: 'x' is not a number"),
        (f"{ARFF}1\n", "line 6: the row has 1 values for 2"),
        (f"{ARFF}{{2 1}}\n", "line 6: a sparse row"),
        (f"{ARFF}1,1,{{5}}\n", "line 6: the row has a weight"),
        (ARFF.replace("numeric", "relational"), "line 4: the attribute's type"),
        (ARFF.replace("@data", ""), "no @data line"),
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
        read(saved(tmp_path, content))


def test_what_is_read_whole_must_fit_the_budget(tmp_path):
    path = saved(tmp_path, json.dumps([["tea", "jam"]] * 200_000))
    with pytest.raises(mrtool.LimitError, match=r"give at least \d+M, or save it as JSON Lines"):
        read(path, memory="1M")


def shared_files(generator):
    """Files of which later lines, or later groups of rows, show more than the first."""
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
        ARFF + rows,
        "@CONVERTED_FROM_TEXT\n" + names,
        *(sink.getvalue().to_pybytes() for sink in sinks),
    ]


@pytest.mark.parametrize("kind", range(6))
@pytest.mark.parametrize("split_size", [40, 700])
def test_a_file_that_tasks_share_reads_as_it_does_whole(tmp_path, kind, split_size):
    path, events = saved(tmp_path, shared_files(random.Random(split_size))[kind]), []
    assert read(path, split_size=split_size, listeners=[events.append]) == read(path)
    first = next(event for event in events if isinstance(event, JobStarted))
    assert first.name == "convert"
    assert first.maps > 1 or path.stat().st_size <= split_size


@pytest.mark.parametrize("split_size", [100, "8M"])
def test_a_column_that_comes_late_is_in_every_row(tmp_path, split_size):
    rows = [{"a": "x"}] * 1100 + [{"c": "z", "b": "y"}, {"b": "y", "a": "x", "c": "z"}]
    path = saved(tmp_path, "\n".join(map(json.dumps, rows)))
    expected = [["a=x"]] * 1100 + [["c=z", "b=y"], ["a=x", "c=z", "b=y"]]
    assert read(path, layout="table", split_size=split_size) == expected
    assert read(rows, layout="table") == expected


@pytest.mark.parametrize(
    ("start", "good", "bad", "message"),
    [
        (ARFF, "1,1\r\n", "2,1\n", "line 56: '2' is not"),
        ("", '["a"]\n', '["a\n', "line 51: this is not JSON"),
        ("", '["a"]\n', '{"a": 1}\n', "line 51: the rows must be"),
    ],
)
def test_the_first_fault_of_a_shared_file_is_named(tmp_path, start, good, bad, message):
    with pytest.raises(mrtool.InputError, match=message):
        read(saved(tmp_path, start + (good * 50 + bad) * 3), split_size=64, workers=2)


def test_a_workbook_is_measured_unzipped(tmp_path):
    path = workbook(tmp_path / "in.xlsx", Sales=[["tea", "jam"], ["tea"]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("padding.xml", bytes(9 << 20))
    with pytest.raises(mrtool.LimitError, match="or save it as CSV"):
        read(path, memory="1M")
    assert read(path, memory="8M") == [["tea", "jam"], ["tea"]]


def test_a_sheet_may_span_a_hundred_million_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "tea")
        sheet.write(100_000, 999, "stray")
    with pytest.raises(mrtool.LimitError, match="over 100 million cells; clear any stray"):
        read(tmp_path / "in.xlsx")


@pytest.mark.parametrize("kind", [bool, int, float, pd.SparseDtype(bool), pd.SparseDtype(int, 0)])
@pytest.mark.parametrize("index", [None, "", "InvoiceNo"])
def test_a_frame_of_flags_reads_as_its_csv_does(tmp_path, monkeypatch, kind, index):
    monkeypatch.setattr("mrtool.readers.frames.pandas.PART_BASKETS", 16)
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
    for member in ("layout", "id_columns", "item_columns", "lengths"):
        assert first[member] == second[member]


def test_a_frame_with_other_numbers_is_no_frame_of_flags():
    frame = pd.DataFrame({"a": [0, 1, 1], "b": [1, 0, 1], "c": [1, 7.5, -2]})
    assert read(frame)[1] == ["a=1", "b=0", "c=7.5"]
    assert read(frame.assign(c=[1, None, 0])) == [["b", "c"], ["a"], ["a", "b"]]


@pytest.mark.parametrize("orient", ["records", "split", "table", "columns", "index"])
def test_json_of_pandas_is_read_or_refused_with_advice(tmp_path, orient):
    frame = pd.DataFrame({"order_id": [1, 1, 2, 2], "item": ["tea", "jam", "tea", "ham"]})
    path = saved(tmp_path, frame.to_json(orient=orient))
    if orient in ("columns", "index"):
        with pytest.raises(mrtool.InputError, match='orient="records"'):
            read(path)
    else:
        assert read(path) == [["tea", "jam"], ["tea", "ham"]]


@pytest.mark.parametrize("format", ["json lines", "json array"])
def test_json_keeps_long_numbers_and_takes_nan_as_missing(tmp_path, format):
    items = [10**22 + 1, f'NaN "{10**22}', float("nan"), 1.2345678901234567e-4]
    columns = {"order_id": [10**20 + n // 2 for n in range(4)], "item": items}
    found = read(FORMATS[format](columns, tmp_path / "in"), keep_ids=True)
    assert found == [(f"{10**20}", [*map(str, items[:2])]), (f"{10**20 + 1}", [str(items[3])])]
