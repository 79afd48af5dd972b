"""What a dataset keeps of its baskets besides their items, and what can be asked of that."""

import pytest

import mrtool
from mrtool.dataset.store import open_dataset
from tests.conftest import ROOT
from tests.support.datasets import columns_of, new_runner
from tests.support.inputs import read, save_file
from tests.support.tables import CUSTOMERS, read_table

HEADER = "order_id;sku;description;quantity;price;date;time;customer_id;country;note\n"
MAY = HEADER + (
    "1;A1;Tea;2;1,50;02.05.1970;08:30;c7;FR;x\n"
    "1;B2;Jam;1;2,25;02.05.1970;08:30;c7;FR;y\n"
    "2;A1;Tea;1;1,50;13.05.1970;17:00;;DE;x\n"
    "1;A1;Green tea;1;1,00;02.05.1970;08:29;c7;FR;x\n"
    "3;B2;Jam;-1;2,25;14.05.1970;09:00;c8;FR;x\n"
)
JUNE = HEADER + "".join(f"{n};A1;Green tea;1;1.000;01.06.1970;10:00;c9;IT;x\n" for n in (4, 5))
DAY, MINUTE = 86_400, 60


def details_of(path):
    with new_runner() as runner:
        dataset = open_dataset(str(path), runner.files)
        return columns_of(dataset.with_details(*dataset.detail_names), runner)


def test_a_dataset_keeps_values_times_customers_and_constant_columns(tmp_path):
    mrtool.init(save_file(tmp_path, MAY), tmp_path / "shop")
    assert details_of(tmp_path / "shop") == {
        "items": [["Tea", "Jam"], ["Tea"]],
        "basket": ["1", "2"],
        "values": [[4, 2.25], [1.5]],
        "time": [121 * DAY + 509 * MINUTE, 132 * DAY + 1020 * MINUTE],
        "customer": ["c7", ""],
        "column:country": ["FR", "DE"],
    }


def test_appending_reads_and_names_as_reading_all_at_once_does(tmp_path):
    months = [save_file(tmp_path, MAY, "may.csv"), save_file(tmp_path, JUNE, "june.csv")]
    mrtool.init(months, tmp_path / "whole")
    for month in months:
        mrtool.init(month, tmp_path / "grown", append=True)
    details = details_of(tmp_path / "grown")
    assert details == details_of(tmp_path / "whole")
    assert (details["items"][-1], details["values"][-1]) == (["Green tea"], [1000])


@pytest.mark.parametrize(
    ("first", "later", "options", "expected"),
    [
        ("x\tk\n1,500\ta\n", "x\tk\n1,250\ta\n", {"decimal": "comma"}, ["x=1.25", "k=a"]),
        ("x\tk\n1,5\ta\n", "x\tk\n1,250\ta\n", {}, ["x=1.25", "k=a"]),
        ("d,k\n04/30/2024,a\n", "d,k\n05/01/2024,a\n", {}, ["d=2024-05-01", "k=a"]),
        ("чай,мёд\nчай\n", "сыр,чай\nсыр\n", {"encoding": "cp1251"}, ["сыр"]),  # noqa: RUF001
        ("id,item\n1,a/b\n", "id,item\n2,c/d\n", {"item_separator": "/"}, ["c", "d"]),
        ("order,item\n1,a\n1,x\n", "order,item\n2,x\n2,b\n", {"drop_item": "x"}, ["b"]),
    ],
)
def test_a_later_file_is_read_as_the_first_was(tmp_path, first, later, options, expected):
    encoding = options.get("encoding", "utf-8")
    if first[1] in "\t,":
        options = options | {"layout": "table"}
    mrtool.init(save_file(tmp_path, first.encode(encoding)), tmp_path / "shop", **options)
    mrtool.init(save_file(tmp_path, later.encode(encoding)), tmp_path / "shop", append=True)
    assert read(tmp_path / "shop")[-1] == expected


@pytest.mark.parametrize(
    "condition",
    [
        "country = 'DE'",
        "date = '1970-05-13'",
        "time > '12:00'",
        "customer_id is null",
        "order_id > 1",
    ],
)
def test_a_dataset_is_filtered_by_what_it_keeps(tmp_path, condition):
    mrtool.init(save_file(tmp_path, MAY), tmp_path / "shop")
    assert read(tmp_path / "shop", rows=condition, keep_ids=True) == [("2", ["Tea"])]


@pytest.mark.parametrize(
    "options", [{"rows": "price > 2"}, {"returns": "keep"}, {"decimal": "point"}]
)
def test_a_dataset_cannot_be_read_in_another_way(tmp_path, options):
    mrtool.init(save_file(tmp_path, MAY), tmp_path / "shop")
    with pytest.raises(mrtool.UsageError, match=r"with the original files|no column price"):
        read(tmp_path / "shop", **options)


def test_a_stored_table_is_filtered_as_its_file_is(tmp_path):
    mrtool.init(CUSTOMERS, tmp_path / "table", split_size="2K")
    options = {"rows": "age > 40 and region <> 'north'"}
    assert read_table(tmp_path / "table", **options) == read_table(CUSTOMERS, **options)
    assert read(tmp_path / "table", **options) == read(CUSTOMERS, **options)
    assert read(ROOT / "fixtures" / "dataset-v2", rows="age < 35") == [["age=30", "town=Ely"]]


def test_a_dropped_item_stays_out_of_a_stored_table(tmp_path):
    path = save_file(tmp_path, "age,town\n30,Ely\n41,Rye\n,Rye\n")
    mrtool.init(path, tmp_path / "table", drop_item="town=Rye")
    assert read(tmp_path / "table", bins=2) == [["age=30", "town=Ely"], ["age=41"], []]
