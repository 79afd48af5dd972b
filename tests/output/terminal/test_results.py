"""A screenful of results."""

import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.mining.measures import BasketTotals
from mrtool.mining.results.schema import ResultSchema
from mrtool.output.terminal.results import print_results


def test_results_that_wrap_leave_space_for_fewer(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    result_schema = ResultSchema(
        "itemsets", Names.from_iterable([b"x" * 40]), BasketTotals(10), ("support",)
    )
    items = pa.array([[0]] * 8, pa.list_(pa.int32()))
    results = pa.record_batch({"items": items, "count": [5] * 8})
    assert print_results(result_schema, [results], None) == 8
    capsys.readouterr()
    assert print_results(result_schema, [results], 8) == 4
    assert capsys.readouterr().out.count("50.0%") == 4
