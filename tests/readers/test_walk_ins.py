import pytest

import mrtool
from mrtool.errors import UsageError


def visits(customers, walk_ins):
    """Each customer buys tea and then jam. Those who walk in buy gin and then ham, in turn."""
    buyers = [str(number) for number in range(1, customers + 1)] + ["0"] * walk_ins
    lines = []
    for number, buyer in enumerate(buyers):
        for step, item in enumerate(("gin", "ham") if buyer == "0" else ("tea", "jam")):
            order = 2 * number + step
            time = f"2024-05-01 {order // 60:02}:{order % 60:02}"
            lines.append({"order_id": order, "time": time, "customer_id": buyer, "item": item})
    return lines


@pytest.mark.parametrize(
    ("customers", "walk_ins", "pairs"), [(150, 50, 150), (150, 5, 159), (20, 50, 119)]
)
def test_an_id_with_too_many_baskets_is_no_customer(customers, walk_ins, pairs):
    found = mrtool.mine(visits(customers, walk_ins), target="next", min_count=1, layout="long")
    assert found.baskets == pairs


def test_compare_refuses_files_of_rules(tmp_path):
    mrtool.mine([["tea", "jam"]], min_count=1, output=tmp_path / "rules.csv")
    with pytest.raises(UsageError, match="--rules-file"):
        mrtool.compare(tmp_path / "rules.csv", tmp_path / "rules.csv")


def test_with_no_order_ids_a_visit_is_a_customer_and_a_date(tmp_path):
    path = tmp_path / "in.csv"
    lines = [
        "1,2024-01-01,a",
        "1,2024-01-01,b",
        "1,2024-01-05,c",
        "2,2024-01-01,a",
        "2,2024-02-01,c",
    ]
    path.write_text("\n".join(["customer_id,date,item", *lines]))
    [rule] = mrtool.mine(path, target="next", min_count=2)
    assert (rule["antecedent"], rule["consequent"], rule["count"]) == (["a"], ["c"], 2)
