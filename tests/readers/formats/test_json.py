import gzip
import json
import random

import pandas as pd
import pytest

import mrtool
from mrtool.engine.events import JobStarted
from mrtool.readers.formats.json_lines import LineParser
from tests.support.inputs import read, save_file


def as_lines(records, line_end="\n"):
    return line_end.join(map(json.dumps, records))


@pytest.mark.parametrize("text", ['["a", 7]\n[]\n\n[7.0]\n', '[["a", 7], [], [7]]'])
def test_json_lists_are_baskets(tmp_path, text):
    assert read(save_file(tmp_path, text)) == [["a", "7"], [], ["7"]]


@pytest.mark.parametrize("write", [as_lines, json.dumps])
@pytest.mark.parametrize("split_size", [1, "8M"])
def test_a_blank_object_is_no_basket_but_an_empty_list_is(tmp_path, write, split_size):
    rows = [{"items": ["tea"]}, {"items": None}, {}, {"items": []}]
    assert read(save_file(tmp_path, write(rows)), split_size=split_size) == [["tea"], []]


def test_what_is_read_whole_must_fit_the_budget(tmp_path):
    path = save_file(tmp_path, json.dumps([["tea", "jam"]] * 200_000))
    with pytest.raises(mrtool.LimitError, match=r"give at least \d+M, or save it as JSON Lines"):
        read(path, memory="1M")


@pytest.mark.parametrize("split_size", [100, "8M"])
def test_a_column_that_comes_late_is_in_every_row(tmp_path, split_size):
    rows = [{"a": "x"}] * 1100 + [{"c": "z", "b": "y"}, {"b": "y", "a": "x", "c": "z"}]
    path = save_file(tmp_path, "\n".join(map(json.dumps, rows)))
    expected = [["a=x"]] * 1100 + [["c=z", "b=y"], ["a=x", "c=z", "b=y"]]
    assert read(path, layout="table", split_size=split_size) == expected
    assert read(rows, layout="table") == expected


@pytest.mark.parametrize("orient", ["records", "split", "table", "columns", "index"])
def test_json_of_pandas_is_read_or_refused_with_advice(tmp_path, orient):
    frame = pd.DataFrame({"order_id": [1, 1, 2, 2], "item": ["tea", "jam", "tea", "ham"]})
    path = save_file(tmp_path, frame.to_json(orient=orient))
    if orient in ("columns", "index"):
        with pytest.raises(mrtool.InputError, match='orient="records"'):
            read(path)
    else:
        assert read(path) == [["tea", "jam"], ["tea", "ham"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('["a"]\n\n["b"\n', "line 3: this is not JSON"),
        ('[\n["a"],\n["b"\n', "line 4: this is not JSON"),
        ('{"a": 1}\n{"a": 2} {"a": 3}\n', "line 2: this is not JSON"),
        ('["a"]\n["b"], "c": 1\n', "line 2: this is not JSON"),
        ('["a"]\n{"b": 1}\n', "line 2: the rows must be all lists"),
        ('{"a": 1}\nnull\n', "line 2: the rows must be all lists"),
        ('[["a"], {"b": 1}]', "row 2: the rows must be all lists"),
        ('{"order": 1, "item": "a"}\n\n{}\n{"item": "b"}\n', "line 4: the row has no basket id"),
        ('\n\n{"order": 1, "item": "a"}\n{"item": "b"}\n', "line 4: the row has no basket id"),
        ('{"a": 1}\n{"a": ' + "[" * 1020 + "]" * 1020 + "}", "nested too deep"),
        ('{"a": 1}\n{"a": ' + "[" * 200_000 + "]" * 200_000 + "}", "line 2: this is not JSON"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_input_names_its_cause(tmp_path, content, message):
    with pytest.raises(mrtool.InputError, match=message):
        read(save_file(tmp_path, content))


@pytest.mark.parametrize(
    ("bad", "message"),
    [('["a\n', "line 51: this is not JSON"), ('{"a": 1}\n', "line 51: the rows must be")],
)
def test_the_first_fault_of_a_shared_file_is_named(tmp_path, bad, message):
    with pytest.raises(mrtool.InputError, match=message):
        read(save_file(tmp_path, ('["a"]\n' * 50 + bad) * 3), split_size=64, workers=2)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n\n"])
@pytest.mark.parametrize("are_lists", [False, True])
def test_a_file_that_tasks_share_reads_as_it_does_whole(tmp_path, line_end, are_lists):
    baskets = [[f"n{number % 7}", f"m{number % 5}"] for number in range(30)]
    lines = [{"order": at, "item": item} for at, basket in enumerate(baskets) for item in basket]
    lines[40]["note"] = "a\nb"
    lines[50] = dict(reversed(lines[50].items()))
    text = "\ufeff" + as_lines(baskets if are_lists else lines, line_end)
    path, events = save_file(tmp_path, text), []
    assert read(path, split_size=200, listeners=[events.append]) == read(path) == baskets
    assert next(event for event in events if isinstance(event, JobStarted)).maps > 1


@pytest.mark.parametrize("write", [as_lines, json.dumps])
def test_json_keeps_long_numbers_and_takes_nan_as_missing(tmp_path, write):
    items = [10**22 + 1, f'NaN "{10**22}', float("nan"), 1.2345678901234567e-4]
    rows = [{"order_id": 10**20 + at // 2, "item": item} for at, item in enumerate(items)]
    found = read(save_file(tmp_path, write(rows)), keep_ids=True)
    assert found == [(f"{10**20}", [*map(str, items[:2])]), (f"{10**20 + 1}", [str(items[3])])]


@pytest.mark.parametrize(
    "items",
    [[2**53 + 1, 0.5], [2**63 + 1, 1], ["2024-05-01T08:30:00Z", "2024-05-02"], ["007", 7]],
    ids=str,
)
def test_arrow_changes_no_name(tmp_path, items):
    names = list(map(str, items))
    lines = [{"order_id": 1, "item": item} for item in items]
    assert read(save_file(tmp_path, as_lines(lines))) == [names]
    assert read(save_file(tmp_path, as_lines([items, items]))) == [names, names]
    nested = [{"id": id, "lines": [{"sku": item} for item in items]} for id in (1, 2)]
    assert read(save_file(tmp_path, as_lines(nested))) == [names, names]


@pytest.mark.parametrize(
    "row", [["tea", "2024-05-01"], [1.5, None], {"id": 1, "day": "2024-05-01", "items": ["a"]}]
)
def test_plain_lines_need_no_python_records(tmp_path, monkeypatch, row):
    monkeypatch.delattr(LineParser, "_parse_with_python")
    assert len(read(save_file(tmp_path, as_lines([row] * 1100)), layout="baskets")) == 1100


@pytest.mark.parametrize("seed", range(4))
def test_the_dataset_does_not_depend_on_the_splits(tmp_path, seed):
    generator = random.Random(seed)
    values = [None, "", "tea", "2024-05-01", 7, 7.0, 1e-7, 1e16, 2**53 + 1, 10**20, True]
    rows = [{"first": "x", "shop": None, "lines": [], "a.b": 1, "last": "y", "a.c": 2}]
    for _ in range(40):
        row = {
            "shop": {generator.choice("pqr"): generator.choice(values)},
            "lines": [{"sku": generator.choice(values)} for _ in range(generator.randrange(3))],
            generator.choice("stu"): generator.choice(values),
        }
        rows.append({key: row[key] for key in generator.sample(list(row), generator.randrange(4))})
    path = save_file(tmp_path, as_lines(rows))
    columns = ["shop.p", "shop.q", "shop.r", "s", "t", "u", "lines.sku"]
    whole = read(path, layout="table", text_column=columns)
    assert whole[0] == ["first=x", "a.b=1", "last=y", "a.c=2"]
    assert read(path, layout="table", text_column=columns, split_size=1) == whole


def test_lines_may_be_cells_under_a_header(tmp_path):
    rows = [["Sales"], [], ["what", "who"], ["tea", 1], ["jam", 1], ["what", "who"], ["tea", 2]]
    options = {"basket_column": "who", "item_column": "what", "split_size": 20}
    path = save_file(tmp_path, gzip.compress(as_lines(rows).encode()))
    assert read(path, **options) == [["tea", "jam"], ["tea"]]
    with pytest.raises(mrtool.InputError, match="line 8: the row has no basket id"):
        read(save_file(tmp_path, as_lines([*rows, ["ham", None]])), **options)
