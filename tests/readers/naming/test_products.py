"""A table of products gives the names to show for the items' codes."""

import pytest

import mrtool
from tests.support.inputs import read, save_file

TABLE = "brand_name,row,product_id,product_name\nAcme,7,8.0,Jam\nBest,8,7.0,Tea\nAcme,9,10.0,Ham\n"


@pytest.mark.parametrize(
    ("text", "options", "names"),
    [
        (TABLE, {}, ["Tea", "Jam", "9"]),
        (TABLE, {"name_column": "brand_name"}, ["Best", "Acme", "9"]),
        ("7;Tea\n8;NULL\n9;Tea\n", {}, ["Tea", "8", "Tea (9)"]),
        (
            "product_id,manufacturer_id,department,product_type,package_size\n"
            "7,8,FOOD,TEA,1 LB\n8,8,FOOD,JAM,2 LB\n9,2,FOOD,JAM,3 LB\n",
            {},
            ["TEA", "JAM", "JAM (9)"],
        ),
    ],
)
def test_the_columns_are_found_by_content(tmp_path, text, options, names):
    baskets = save_file(tmp_path, "7 8 9\n7 8\n7\n", "baskets.dat")
    assert read(baskets, names=save_file(tmp_path, text), **options)[0] == names


def test_other_codes_keep_their_descriptions_and_are_counted_in_the_note(cli, tmp_path):
    orders = save_file(tmp_path, "order,sku,name\n1,7,old\n1,9,Bun\n", "orders.csv")
    table = save_file(tmp_path, TABLE)
    mrtool.init(orders, tmp_path / "shop", item_column="sku", name_column="name")
    assert read(tmp_path / "shop", names=table) == [["Tea", "Bun"]]
    note = "named by product_name for product_id in in.csv, which has no name for 1 of the items"
    assert note in cli("mine", "shop", "--names", "in.csv").stderr


def test_a_dataset_keeps_the_table_until_another_is_given(tmp_path):
    shop = tmp_path / "shop"
    mrtool.init([["7", "8"]], shop, names=save_file(tmp_path, TABLE))
    mrtool.init([["10", "7"]], shop, append=True)
    assert read(shop) == [["Tea", "Jam"], ["Ham", "Tea"]]
    newer = save_file(tmp_path, "sku,name\n7,Chai\n")
    assert read(shop, names=newer) == [["Chai", "Jam"], ["Ham", "Chai"]]


def test_a_table_that_does_not_fit_is_refused(tmp_path):
    table = save_file(tmp_path, TABLE)
    with pytest.raises(mrtool.InputError, match="none of the input's items"):
        read([["1"]], names=table)
    with pytest.raises(mrtool.InputError, match="no column of names"):
        read([["Tea"]], names=table)
    with pytest.raises(mrtool.UsageError, match="would overwrite"):
        mrtool.mine([["7"]], names=table, output=table)
