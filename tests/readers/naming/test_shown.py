"""Items that are shown by name can still be called by their codes."""

import pytest

import mrtool
from tests.support.inputs import save_file

NAMED = {"item_column": "sku", "name_column": "name"}
LINES = "order,sku,name\n"


@pytest.fixture
def orders(tmp_path):
    rows = "1,A1,Mug\n1,B2,Tea\n2,A1,Mug\n2,B2,Tea\n3,C3,Mug\n3,D4,Jam\n"
    return save_file(tmp_path, LINES + rows, "orders.csv")


def test_constraints_take_codes(orders):
    rules = mrtool.mine(orders, min_count=1, antecedent="C3", exclude="B*", **NAMED)
    assert [(rule["antecedent"], rule["consequent"]) for rule in rules] == [(["Mug (C3)"], ["Jam"])]


@pytest.mark.parametrize(
    ("mined_with", "expected"), [(NAMED, ["Jam", "Tea"]), ({"item_column": "sku"}, ["D4", "B2"])]
)
def test_rules_match_baskets_that_have_other_commonest_names(
    tmp_path, orders, mined_with, expected
):
    rules = mrtool.mine(orders, min_count=1, **mined_with)
    new = save_file(tmp_path, LINES + "1,C3,Mug\n2,A1,Cup\n2,A1,Cup\n2,A1,Mug\n")
    assert mrtool.recommend(rules, new, **NAMED)["item"].to_pylist() == expected


def test_codes_alone_need_a_table_of_names(orders):
    rules = mrtool.mine(orders, min_count=1, **NAMED)
    with pytest.raises(mrtool.InputError, match="no rule can match; add --names"):
        mrtool.recommend(rules, [["C3"]])
    assert mrtool.recommend(rules, [["C3"]], names=orders)["item"].to_pylist() == ["Jam"]
    with pytest.raises(mrtool.InputError, match="has codes such as"):
        mrtool.recommend(mrtool.mine(orders, min_count=1, item_column="sku"), [["Mug"]])
