"""One entry in the table of text formats serves every kind of rows."""

import csv
import io
import json

import numpy as np
import pyarrow as pa
import pytest

import mrtool
from mrtool.classifier.predict import BlockPredictions
from mrtool.dataset.items import Names
from mrtool.mining.measures import BasketTotals
from mrtool.mining.results.schema import ResultSchema
from mrtool.output.writers.documents import rows_text
from mrtool.output.writers.predictions import prediction_writer
from mrtool.output.writers.results import ResultTextWriter
from mrtool.output.writers.suggestions import SuggestionColumns, suggestion_writer
from mrtool.output.writers.text_formats import TEXT_FORMATS, DelimitedFormat

NAMES = Names.from_iterable([b"a;b", b'"c"'])
ITEM_LISTS = pa.list_(pa.int32())


@pytest.fixture(autouse=True)
def _semicolon_format(monkeypatch):
    monkeypatch.setitem(TEXT_FORMATS, "ssv", DelimitedFormat(";", quotes_cells=True))


def file_text(writer, *arguments):
    return b"".join(writer.chunks([writer.encode(*arguments)])).decode()


def cells(text):
    return list(csv.reader(io.StringIO(text), delimiter=";"))


def test_results():
    writer = ResultTextWriter("ssv", ResultSchema("itemsets", NAMES, BasketTotals(4), ("support",)))
    results = pa.record_batch({"items": pa.array([[0, 1]], ITEM_LISTS), "count": [3]})
    header, (items, *numbers) = cells(file_text(writer, results))
    assert header == ["items", "count", "support"]
    assert (json.loads(items), numbers) == (["a;b", '"c"'], ["3", "0.75"])


def test_suggestions():
    suggestions = {
        "basket": ["A1", "=2"],
        "rank": [1, 1],
        "item": [0, 0],
        "rule": [7, 7],
        "antecedent": pa.array([[1], [1]], ITEM_LISTS),
        "consequent": pa.array([[0], [0]], ITEM_LISTS),
        "count": [2.0, 2.0],
        "lift": [np.inf, np.inf],
    }
    writer = suggestion_writer("ssv", SuggestionColumns(NAMES, ("count", "lift"), False))
    rest = ["1", '["a;b"]', r'["\"c\""]', '["a;b"]', "2", "inf"]
    assert cells(file_text(writer, pa.record_batch(suggestions))) == [
        ["basket", "rank", "item", "antecedent", "consequent", "count", "lift"],
        ["A1", *rest],
        ['["=2"]', *rest],
    ]


def test_predictions():
    rows = [{"x": "p", "y": "a;b"}, {"x": "q", "y": "c"}] * 4
    model = mrtool.train(rows, support="10%", confidence="50%", workers=1)
    predictions = BlockPredictions(
        np.array([0, 0], np.int32),
        np.array([0], np.int32),
        np.array([[0.75, 0.25]]),
        np.array([[0, 1, -1]], np.int32),
        np.array([0], np.int32),
    )
    writer = prediction_writer("ssv", model, True)
    header, *lines = cells(file_text(writer, pa.array([1, 2]), pa.array(["r", "s;t"]), predictions))
    assert header == ["row", "id", "label", "p_a;b", "p_c", "rules", "reason"]
    assert [line[:-1] for line in lines] == [
        ["1", "r", "a;b", "0.75", "0.25", "1 2"],
        ["2", "s;t", "a;b", "0.75", "0.25", "1 2"],
    ]


def test_small_tables():
    assert (
        rows_text(["name", "n"], [["a;b", 1.5], ["%s", None]], "ssv") == 'name;n\n"a;b";1.5\n%s;\n'
    )
