"""Values are those of brute force, to the cent, however the results were found."""

import random
from collections import Counter

import pytest

import mrtool
from mrtool.mining.events import ValuesRead
from mrtool.options.query import ALGORITHMS
from tests.support import oracle, shops

pytestmark = pytest.mark.oracle

PARENTS = [("i0", "food"), ("i1", "food"), ("i2", "i3"), ("i3", "drink"), ("i1", "drink")]
ANCESTORS = {"i0": ["food"], "i1": ["food", "drink"], "i2": ["i3", "drink"], "i3": ["drink"]}


class Shop:
    """Order lines in a file, in any order, and the cents of each item in each order."""

    def __init__(self, folder, baskets, weights=(1,)):
        chance = random.Random(0)
        self.path = folder / "orders.csv"
        self.orders = []
        lines = []
        for number, basket in enumerate(shops.as_lists(baskets)):
            order, weight = Counter(), chance.choice(weights)
            for item in basket + basket[:1]:
                quantity, cents = chance.randint(1, 12), chance.randint(-50, 2000)
                order[item] += quantity * cents
                lines.append(f"{number},{item},{quantity},{cents / 100},{weight}\n")
            self.orders += [order] * weight
        chance.shuffle(lines)
        self.path.write_text("order_id,item,quantity,price,times\n" + "".join(lines))

    def mine(self, **options):
        return list(mrtool.mine(self.path, **{"workers": 1} | options))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    baskets = shops.random_shop(0, baskets=300, items=12, median_size=2, spread=0.5)
    shops.plant(baskets, ["gin", "lime", "tonic"], 40)
    shops.plant(baskets, ["cup", "saucer"], 15)
    for number, basket in enumerate(baskets):
        basket.add(["cola", "pop"][number % 2])
    return Shop(tmp_path_factory.mktemp("shop"), baskets)


def items_of(row):
    return row["items"] if "items" in row else row["antecedent"] + row["consequent"]


def assert_right(rows, orders, measure="value"):
    assert rows
    cents = {items: oracle.value(items, orders) for items in {frozenset(items_of(r)) for r in rows}}
    assert [row[measure] for row in rows] == [cents[frozenset(items_of(r))] / 100 for r in rows]


@pytest.mark.parametrize(
    "options",
    [
        *({"target": "rules", "algorithm": name} for name in ALGORITHMS),
        *({"target": name} for name in ("itemsets", "closed", "maximal", "generators", "findings")),
        {"target": "negative", "min_count": None},
        {"target": "closed", "algorithm": "apriori"},
        {"include": "i5", "min_lift": 1},
        {"top": 7},
    ],
    ids=str,
)
def test_values_are_added_and_nothing_else_changes(shop, options):
    options = {"min_count": 6} | options
    rows = shop.mine(**options, measures="value")
    assert_right(rows, shop.orders)
    assert [{k: v for k, v in row.items() if k != "value"} for row in rows] == shop.mine(**options)


@pytest.mark.parametrize("share_for_chunks", [1, 0])
def test_filtering_and_sorting(shop, monkeypatch, share_for_chunks):
    monkeypatch.setattr("mrtool.mining.value.valuer._MEMORY_SHARE_FOR_CHUNKS", share_for_chunks)
    options = {"min_count": 6, "target": "itemsets"}
    rows = shop.mine(**options, measures="value")
    values = sorted((row["value"] for row in rows), reverse=True)
    best = shop.mine(**options, sort="value", top=9)
    assert [row["value"] for row in best] == values[:9]
    kept = shop.mine(**options, where=f"value>={values[9]}", max_results=10)
    assert kept == [row for row in rows if row["value"] >= values[9]]
    assert shop.mine(**options, where="value>1e9", listeners=[lambda event: None]) == []


def test_a_condition_chooses_the_leads_of_findings(shop):
    first, *_ = rows = shop.mine(target="findings", measures="value")
    kept = shop.mine(target="findings", where=f"value<{first['value']}")
    assert_right(kept, shop.orders)
    assert all(row["value"] < first["value"] for row in kept)
    assert {"gin", "lime", "tonic"} in [set(row["group"]) for row in kept if row not in rows]


@pytest.mark.parametrize("target", ["rules", "itemsets", "findings"])
def test_a_holdout_has_the_rest_of_each_value(shop, target):
    rows = shop.mine(target=target, min_count=6, holdout="30%", measures="value,holdout_value")
    for row in rows:
        row["total"] = round(row["value"] + row["holdout_value"], 2)
    assert_right(rows, shop.orders, "total")


def test_the_holdout_of_values_is_that_of_counts(shop, tmp_path):
    lines = [f"{number},{item},1\n" for number, order in enumerate(shop.orders) for item in order]
    (tmp_path / "ones.csv").write_text("order_id,item,price\n" + "".join(lines))
    rows = mrtool.mine(tmp_path / "ones.csv", min_count=6, holdout="30%", where="holdout_value>0")
    assert rows
    assert all(row["holdout_value"] == len(items_of(row)) * row["holdout_count"] for row in rows)


def test_weights_and_a_taxonomy_on_a_prepared_dataset(tmp_path):
    shop = Shop(tmp_path, shops.random_shop(1, baskets=40, items=7), weights=[1, 2, 9])
    mrtool.init(shop.path, tmp_path / "prepared", weight_column="times", workers=1)
    taxonomy = tmp_path / "taxonomy.csv"
    taxonomy.write_text("item,parent\n" + "".join(f"{one},{other}\n" for one, other in PARENTS))
    extended = [Counter(order) for order in shop.orders]
    for order, with_groups in zip(shop.orders, extended, strict=True):
        for item, cents in order.items():
            with_groups.update(dict.fromkeys(ANCESTORS.get(item, []), cents))

    shop.path = tmp_path / "prepared"
    options = {"min_count": 9, "target": "itemsets", "measures": "value"}
    assert_right(shop.mine(**options), shop.orders)
    assert_right(shop.mine(**options, taxonomy=taxonomy), extended)
    rows = shop.mine(**options, taxonomy=taxonomy, holdout="30%", sort="holdout_value")
    totals = [row | {"value": round(row["value"] + row["holdout_value"], 2)} for row in rows]
    assert_right(totals, extended)


def test_workers_and_budgets_change_no_byte(tmp_path):
    shop = Shop(tmp_path, shops.random_shop(2, baskets=4000, items=9))
    options = {"support": "15%", "target": "itemsets", "measures": "value"}
    assert_right(shop.mine(**options), shop.orders)
    outputs = []
    for settings in ({"workers": 1}, {"workers": 2, "memory": "1M", "split_size": "64K"}):
        mrtool.mine(shop.path, **options, **settings, output=tmp_path / "out.csv")
        outputs.append((tmp_path / "out.csv").read_bytes())
    assert outputs[0] == outputs[1]


def test_a_long_closed_itemset(tmp_path):
    items = [f"i{number}" for number in range(200)]
    shop = Shop(tmp_path, [items, items, items[:150], items[100:]])
    assert_right(shop.mine(min_count=1, target="closed", measures="value"), shop.orders)


def test_merged_dropped_and_missing_lines(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(
        "order_id,item,amount\n1,tea,0.1\n1,Tea,0.2\n1,jam,\n1,bag,9\n2,tea,4\n2,jam,0.7\n"
    )
    events = []
    options = {"ignore_case": True, "drop_item": "bag", "value_column": "amount"}
    rows = mrtool.mine(
        path, min_count=1, target="itemsets", sort="value", listeners=[events.append], **options
    )
    assert [(row["items"], row["value"]) for row in rows] == [
        (["jam", "tea"], 5.0),
        (["tea"], 4.3),
        (["jam"], 0.7),
    ]
    assert ValuesRead(["amount"], lines=4, missing=1) in events
