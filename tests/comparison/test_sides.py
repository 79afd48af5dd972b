"""Reading two inputs, and dividing one."""

import pytest

import mrtool
from mrtool import MrtoolError

ORDERS = "order_id,date,sku,description,country,customer\n" + "".join(
    f"{n},2024-{5 + n % 2:02}-06 0{8 + n % 2}:30,{sku},{name},{('UK', 'DE')[n % 2] * (n > 1)},{n}\n"
    for n in range(82)
    for sku, name in (("A1", "tea"), (("B2", "jam"), ("C3", "figs"))[n % 2])
)


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write_file


def brief(rows):
    return {
        (row["segment"], *row["consequent"], row["count"], row["baseline_count"]) for row in rows
    }


@pytest.mark.parametrize(
    ("by", "baseline", "segment", "count"),
    [
        ("Country", "uk", "DE", 40),
        ("date:month", "May", "2024-06", 41),
        ("date:weekday", "mon", "Thursday", 41),
        ("date:hour", 8, "9", 41),
    ],
)
def test_a_file_and_its_dataset_are_divided_alike(write, tmp_path, by, baseline, segment, count):
    orders = write("orders.csv", ORDERS)
    mrtool.init(orders, tmp_path / "prepared")
    for data in (orders, tmp_path / "prepared"):
        rows = mrtool.compare(data, by=by, baseline=baseline)
        assert brief(rows) == {(segment, "figs", count, 0), (segment, "jam", 0, count)}


def test_two_inputs_are_matched_by_code_or_else_by_name(write):
    old = write("old.csv", ORDERS)
    assert not mrtool.compare(old, write("renamed.csv", ORDERS.replace("jam", "marmalade")))
    assert not mrtool.compare(old, [["tea", "jam"], ["tea", "figs"]] * 40)
    assert not mrtool.compare([["Tea"]] * 40, [["TEA"]] * 40, ignore_case=True)
    assert len(mrtool.compare(old, write("recoded.csv", ORDERS.replace("B2", "B9")))) == 2


def test_a_table_is_divided_by_a_value_or_by_a_part_of_a_date(write):
    rows = (f"{'ab'[n % 2]},{n % 7},20{23 + n % 2}-01-{1 + n % 28:02}\n" for n in range(80))
    table = write("table.csv", "plan,age,joined\n" + "".join(rows))
    found = mrtool.compare(table, by="joined:year", baseline=2023, layout="table")
    assert brief(found) == {("2024", "plan=a", 0, 40)}  # and not its mirror image, plan=b
    assert not mrtool.compare(table, by="plan", exclude_column="joined", layout="table")


def test_two_tables_share_their_intervals(write):
    old = write("old.csv", "age,town\n" + "".join(f"{n},Ely\n" for n in range(100)))
    new = write("new.csv", "age,town\n" + "".join(f"{n % 20 + 78},Ely\n" for n in range(100)))
    first = mrtool.compare(old, new, layout="table", keep_column="age")[0]
    assert (first["count"], first["baseline_count"]) == (100, 25)


def test_a_weight_is_that_many_baskets(write):
    lines = [(1, "tea", "a", 60), (1, "jam", "a", 60), (2, "tea", "b", 50), (3, "jam", "b", 9)]
    header = "order_id,item,store,n\n"
    weighted = write("weighted.csv", header + "".join(f"{o},{i},{s},{n}\n" for o, i, s, n in lines))
    copies = (f"{o}-{copy},{i},{s},1\n" for o, i, s, n in lines for copy in range(n))
    repeated = write("repeated.csv", header + "".join(copies))
    options = {"by": "store", "basket_column": "order_id", "item_column": "item"}
    found = mrtool.compare(weighted, weight_column="n", **options)
    assert len(found) > 0
    assert found == mrtool.compare(repeated, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "a second input, or --by"),
        ({"baseline": "UK"}, "add --by"),
        ({"by": "shop"}, "country"),
        ({"by": "sku"}, "give --by one of country, customer, date:month"),
        ({"by": "date"}, "as in --by date:month"),
        ({"by": "date:season"}, "choose from year"),
        ({"by": "country:month"}, "--time-column"),
        ({"by": "date:year"}, "only the value 2024"),
        ({"by": "country", "baseline": "FR"}, "choose from DE, UK"),
        ({"by": "country", "baseline": "UK", "segment": "UK"}, "both"),
    ],
)
def test_a_question_that_cannot_be_asked_gets_a_remedy(write, options, message):
    with pytest.raises(MrtoolError, match=message):
        mrtool.compare(write("orders.csv", ORDERS), **options)
