"""Which inputs have values, and what a query for high values is given and told."""

import pytest

import mrtool
from mrtool.errors import InputError, UsageError
from mrtool.mining.events import RareResultsLeftOut
from mrtool.output.messages import notes_of
from mrtool.tui.load import load_results
from tests.conftest import GROCERIES, ROOT
from tests.support import shops

ORDERS = ROOT / "fixtures" / "orders.csv"


def write_lines(path, lines, header="order_id,item,price"):
    path.write_text(header + "\n" + "".join(",".join(map(str, line)) + "\n" for line in lines))
    return path


def test_an_input_without_values_is_told_the_option(tmp_path):
    path = write_lines(tmp_path / "a.csv", [(1, "tea"), (1, "jam"), (2, "tea")], "order_id,item")
    mrtool.init(path, tmp_path / "prepared")
    remedies = {
        path: "of a unit$",
        tmp_path / "prepared": "to mrtool init",
        GROCERIES: "a line for",
    }
    for data, remedy in remedies.items():
        with pytest.raises(UsageError, match=remedy) as error:
            mrtool.mine(data, sort="value")
        assert "--value-column" in str(error.value)


@pytest.mark.parametrize(("price", "message"), [("", "no line has a number"), (1e30, "too large")])
def test_values_that_cannot_be_summed_are_refused(tmp_path, price, message):
    path = write_lines(tmp_path / "a.csv", [(1, "tea", price), (1, "jam", price), (2, "tea", "")])
    with pytest.raises(InputError, match=message):
        mrtool.mine(path, sort="value", price_column="price")


def test_one_huge_line_costs_the_others_no_cents(tmp_path):
    lines = [(1, "tea", 0.01), (1, "typo", 5012345678900), (2, "tea", 0.02), (2, "jam", 1)]
    path = write_lines(tmp_path / "a.csv", lines)
    (row,) = mrtool.mine(path, target="itemsets", min_count=2, sort="value")
    assert row["value"] == 0.03


def test_dates_that_cannot_be_read_do_not_stop_values(tmp_path):
    lines = [(n, item, 2, f"0{n}/04/2019") for n in (1, 2) for item in ("tea", "jam")]
    path = write_lines(tmp_path / "a.csv", lines, "order_id,item,price,date")
    assert mrtool.mine(path, min_count=1, sort="value")[0]["value"] == 8


def test_all_measures_leave_value_out():
    assert "value" not in mrtool.mine(ORDERS, support="5%", measures="all")[0]


def test_an_estimate_refuses_a_condition_on_value():
    with pytest.raises(UsageError, match="condition on value"):
        mrtool.estimate(ORDERS, where="value>5")


@pytest.mark.parametrize("options", [{"sort": "value"}, {"where": "value>=4000"}], ids=str)
def test_a_chosen_support_reaches_what_is_dear_and_rare(tmp_path, options):
    shop = shops.random_shop(0, baskets=1500, items=40, spread=0.3)
    dear = shops.plant(shop, ["laptop", "dock"], 4)
    lines = [
        (number, item, 500 if item in dear else 1)
        for number, basket in enumerate(shops.as_lists(shop))
        for item in basket
    ]
    path = write_lines(tmp_path / "a.csv", lines)
    assert mrtool.mine(path, target="itemsets").min_count > 4

    events = []
    result = mrtool.mine(path, target="itemsets", listeners=[events.append], **options)
    assert dear <= set(result[0]["items"])
    assert len(result) <= 1000
    (warning,) = (event for event in events if isinstance(event, RareResultsLeftOut))
    assert f"fewer than {result.min_count} baskets" in notes_of(warning)[0]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_saved_values_sort_the_explorer_and_suggestions(tmp_path, suffix):
    lines = [(n, "tea", 1) for n in range(3)] + [(0, "jam", 1), (1, "jam", 1), (2, "pot", 30.5)]
    orders, path = write_lines(tmp_path / "a.csv", lines), tmp_path / f"rules.{suffix}"
    mrtool.mine(orders, min_count=1, confidence=0, measures="value", output=path)
    assert mrtool.recommend(path, [["tea"]])["item"].to_pylist() == ["jam", "pot"]
    by_value = mrtool.recommend(path, [["tea"]], sort="value")
    assert by_value["item"].to_pylist() == ["pot", "jam"]
    assert by_value["value"].to_pylist() == [31.5, 4]
    table = load_results(str(path))
    assert table.values("value")[table.matching_rows(table.initial_view("value"))][0] == 31.5
