"""Reading a taxonomy. Mining with one is checked in results/test_filters.py."""

from itertools import permutations

import numpy as np
import pytest

import mrtool
from mrtool.mining.query.taxonomy import Ancestors
from tests.support.inputs import as_csv, save_file


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,b\nb,c\nc,a\n", "its own ancestor"),
        ("g,h\n", "none of the input's items, such as a, in any column"),
        ("g,a\nh,a\n", "only as parents"),
        ("item,price,text\na,1.5,Apples\nb,2.5,Beans\n", "puts them into groups"),
    ],
)
def test_a_bad_taxonomy(tmp_path, rows, message):
    (tmp_path / "groups.csv").write_text(rows)
    with pytest.raises(mrtool.InputError, match=message):
        mrtool.mine([["a"]], taxonomy=tmp_path / "groups.csv")


def test_restricting_ancestors_renumbers_them_and_drops_the_others():
    ancestors = Ancestors.from_lists([[2, 3], [3], [3], []]).restricted_to(np.array([3, 0, 1]))
    assert [ancestors.of_item(item).tolist() for item in range(3)] == [[], [0], [0]]


def ancestors(tmp_path, text, item, **options):
    """Return what a basket of one item is extended with."""
    path = save_file(tmp_path, text, "groups.csv")
    found = mrtool.mine([[item]], taxonomy=path, min_count=1, target="itemsets", **options)
    return {name for row in found for name in row["items"]} - {item}


PRODUCTS = [
    {
        "sku": str(n + 1),
        "item": f"thing {chr(97 + n)}",
        "aisle": f"{'ABCDEF'[n // 4]} shelf",
        "aisle_id": str(n // 4 + 1),
        "department": ["food", "home"][n // 12],
        "brand": ["Acme", "Best", "Choice"][n % 3],
        "price": f"{n // 12}.50",
        "currency": "GBP",
    }
    for n in range(24)
]


def products(columns, header=None, **dialect):
    rows = [[product[name] for name in columns] for product in PRODUCTS]
    return as_csv(rows if header == [] else [header or columns, *rows], **dialect)


@pytest.mark.parametrize("columns", list(permutations(["item", "aisle", "department"])))
@pytest.mark.parametrize("header", [None, []])
def test_levels_may_come_in_any_order(tmp_path, columns, header):
    path = save_file(tmp_path, products(columns, header))
    found = mrtool.mine([["thing a"]], taxonomy=path, min_count=1, target="itemsets")
    assert sorted(row["items"] for row in found) == [["A shelf"], ["food"], ["thing a"]]


@pytest.mark.parametrize("item", ["thing n", "14"])
@pytest.mark.parametrize("header", [None, ["sku", "was", "wo", "wo_id", "ort", "wer", "eur", "w"]])
def test_columns_that_are_no_levels_are_left_out(tmp_path, item, header):
    text = "Our range\n\n" + products(list(PRODUCTS[0]), header, delimiter=";")
    assert ancestors(tmp_path, text, item) == {"D shelf", "home"}


def test_the_note_names_the_columns(cli, tmp_path):
    save_file(tmp_path, products(["department", "brand", "aisle", "item"]), "groups.csv")
    save_file(tmp_path, "thing a,thing b\nthing b\n")
    done = cli("mine", "in.csv", "--layout", "baskets", "--taxonomy", "groups.csv")
    assert "(taxonomy, item in aisle in department, not brand): 2 groups" in done.stderr


@pytest.mark.parametrize(
    ("text", "item", "expected"),
    [
        ("drinks,tea\ndrinks,cola\nfood,drinks\n", "tea", {"drinks", "food"}),
        ("tea,drinks\n\nbrie,dairy\nfeta,dairy\nlone\ndrinks,NA\n", "tea", {"drinks", "NA"}),
        ("tea drinks\ndrinks all\ntotal 5\n", "total", {"5"}),
        ("item,parent,note\ntea,drinks,hot\ndrinks,food,wet\n", "tea", {"drinks", "food"}),
        (products(["sku", "item", "aisle_id"]), "1", {"aisle_id=1"}),
        ("item,aisle,dept\ntea,other,drinks\nmop,other,home\n", "tea", {"other", "drinks"}),
        ("item,aisle,dept\nsoap,wash,soap\nmop,NULL,soap\n", "soap", {"wash", "dept=soap"}),
        ("item,aisle,dept\nsoap,wash,home\nmop,NULL,home\n", "mop", {"home"}),
    ],
)
def test_forms_of_a_taxonomy(tmp_path, text, item, expected):
    assert ancestors(tmp_path, text, item) == expected


@pytest.mark.parametrize("rows", ["7.0,cups\n8,cups\n", "Mug,cups\n"])
def test_items_are_found_by_code_or_by_any_name(tmp_path, rows):
    orders = save_file(tmp_path, "order,sku,name\n1,7,Mug\n2,8,Mug\n3,7,Mug\n")
    options = {"item_column": "sku", "name_column": "name", "min_count": 3, "target": "itemsets"}
    found = mrtool.mine(orders, taxonomy=save_file(tmp_path, rows, "groups.csv"), **options)
    assert [(row["items"], row["count"]) for row in found] == [(["cups"], 3)]


def test_a_group_with_a_product_s_name_is_told_apart_by_its_column(tmp_path):
    products = tmp_path / "products.csv"
    products.write_text(
        "sku,name,category,department\nA1,Tea,Tea,Drinks\nA2,Chai,Tea,Drinks\n"
        "A3,Drinks,Mixers,Drinks\nA4,Tonic,Mixers,Drinks\nA5,Jam,Spreads,Pantry\n"
    )
    baskets = [["A1"], ["A2"], ["A3"], ["A4"], ["A5"]]
    found = mrtool.mine(baskets, names=products, taxonomy=products, target="itemsets", min_count=2)
    assert {one["items"][0]: one["count"] for one in found} == {
        "category=Tea": 2,
        "Mixers": 2,
        "department=Drinks": 4,
    }
