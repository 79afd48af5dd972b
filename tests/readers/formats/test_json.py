import json

import pandas as pd
import pytest

import mrtool
from tests.support.inputs import read, save_file


@pytest.mark.parametrize("text", ['["a", 7]\n[]\n\n[7.0]\n', '[["a", 7], [], [7]]'])
def test_json_lists_are_baskets(tmp_path, text):
    assert read(save_file(tmp_path, text)) == [["a", "7"], [], ["7"]]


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
