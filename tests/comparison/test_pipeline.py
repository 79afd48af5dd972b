"""What `compare` finds, and what it does not, in generated shops."""

import random

import pyarrow as pa
import pytest

import mrtool
from tests.support.shops import as_lists, count_of, plant, random_shop


def shop(seed, **shape):
    """A shop in which 80% of the baskets with pasta have sauce, which also sells alone."""
    baskets = random_shop(seed, **{"baskets": 2000, "items": 40} | shape)
    generator = random.Random(seed)
    for basket in baskets:
        has_pasta = generator.random() < 0.15
        basket.update(["pasta"] * has_pasta)
        basket.update(["sauce"] * (generator.random() < (0.8 if has_pasta else 0.1)))
    return baskets


def remove(baskets, item, share, having=()):
    generator = random.Random(0)
    for basket in baskets:
        if basket.issuperset(having) and generator.random() < share:
            basket.discard(item)


def compare(old, new, **options):
    return list(mrtool.compare(as_lists(old), as_lists(new), workers=1, **options))


def by_store(stores, customers=None, **options):
    rows = [(name, sorted(basket)) for name, baskets in stores.items() for basket in baskets]
    lines = [
        {"order_id": number, "item": item, "store": name}
        | ({"customer": customers[number]} if customers else {})
        for number, (name, items) in enumerate(rows)
        for item in items
    ]
    table = pa.Table.from_pylist(lines)
    return list(mrtool.compare(table, **{"by": "store", "workers": 1} | options))


def rules(rows):
    return [(row["antecedent"], row["consequent"], row["change"]) for row in rows]


def test_random_halves_seldom_raise_an_alarm():
    baskets = shop(0)
    alarms = 0
    for seed in range(20):
        random.Random(seed).shuffle(baskets)
        alarms += bool(compare(baskets[:1000], baskets[1000:]))
    assert alarms <= 1


def test_many_uneven_segments_share_the_level():
    for seed in range(3):
        baskets = shop(seed)
        cuts = [0, 10, 20, 35, 60, 100, 200, 500, 1000, 2000]
        assert not by_store({f"s{n}": baskets[cuts[n] : cuts[n + 1]] for n in range(9)})


@pytest.mark.parametrize("item", ["pasta", "sauce"])
def test_an_item_that_moves_is_said_once_and_its_rules_are_not(item):
    fewer, more = shop(2), shop(2)
    remove(fewer, item, 0.6)
    plant(more, [item], 500)
    assert rules(compare(shop(1), fewer)) == [([], [item], "less")]
    assert rules(compare(shop(1), more)) == [([], [item], "more")]


def test_a_rule_that_moves_is_said_once_with_exact_counts():
    old, new = shop(1), shop(2)
    remove(new, "sauce", 0.6, having=["pasta"])
    (row,) = compare(old, new)
    assert rules([row]) == [(["pasta"], ["sauce"], "less")]
    for prefix, baskets in (("", new), ("baseline_", old)):
        both, pasta = count_of(["pasta", "sauce"], baskets), count_of(["pasta"], baskets)
        assert (row[f"{prefix}count"], row[f"{prefix}baskets"]) == (both, pasta)
        assert row[f"{prefix}confidence"] == both / pasta
    assert rules(compare(new, old)) == [(["pasta"], ["sauce"], "more")]


def test_a_rule_that_is_new_is_found():
    new = shop(2)
    for basket in new:
        basket.update(["i9"] * ("i20" in basket))
    assert rules(compare(shop(1), new)) == [(["i20"], ["i9"], "more")]


@pytest.mark.parametrize("spread", [0, 0.8])
def test_a_family_is_said_once_and_does_not_hide_behind_the_sizes_it_makes(spread):
    new = shop(2, spread=spread)
    family = plant(new, ["tree", "tinsel", "lights", "star"], 400)
    (row,) = compare(shop(1, spread=spread), new)
    assert (set(row["group"]), row["antecedent"]) == (family, [])


def test_larger_baskets_are_one_finding():
    old, new = shop(1), shop(2, baskets=4000)
    merged = [one | other for one, other in zip(new[::2], new[1::2], strict=True)]
    by_size = sorted(new, key=len)
    for small, large in (
        (old, shop(2, median_size=8)),
        (old, merged),
        (by_size[:2000], by_size[2000:]),
    ):
        (row,) = compare(small, large)
        assert rules([row]) == [([], [], "more")]
        assert row["size"] == sum(map(len, large)) / len(large)


def test_an_item_is_found_among_larger_baskets():
    new = shop(2, median_size=8)
    plant(new, ["i30"], 600)
    assert sorted(rules(compare(shop(1), new))) == [([], [], "more"), ([], ["i30"], "more")]


def test_one_unusual_segment_does_not_echo_in_the_others():
    stores = {name: shop(seed) for seed, name in enumerate("abc")}
    plant(stores["b"], ["i30"], 500)
    remove(stores["c"], "i5", 0.9)
    found = {(row["segment"], *row["consequent"], row["change"]) for row in by_store(stores)}
    assert found == {("b", "i30", "more"), ("c", "i5", "less")}
    (row,) = by_store(stores, baseline="A", segment="b")
    assert row["baseline_count"] == count_of(["i30"], stores["a"])


def test_two_segments_give_a_difference_once_where_it_is_higher():
    stores = {"a": shop(1), "b": shop(2)}
    remove(stores["b"], "i5", 0.9)
    assert [(row["segment"], row["change"]) for row in by_store(stores)] == [("a", "more")]


def test_one_customer_s_habit_is_no_difference():
    stores = {"a": shop(1, baskets=600), "b": shop(2, baskets=600)}
    for basket in stores["b"][:40]:
        basket.add("cat food")
    many = [f"c{number % 100}" for number in range(1200)]
    one = many[:600] + ["cat owner"] * 40 + many[640:]
    assert not by_store(stores, one)
    for customers, options in (
        (many, {}),
        (["guest"] * 1200, {}),
        (one, {"ignore_customers": True}),
    ):
        assert rules(by_store(stores, customers, **options)) == [([], ["cat food"], "more")]


def test_every_given_rule_has_a_row_and_those_that_moved_come_first():
    old, new = shop(1), shop(2)
    remove(new, "sauce", 0.7)
    remove(new, "i7", 1)
    sides = [
        (["i0", "i1"], ["i2", "i3"]),
        (["pasta"], ["sauce"]),
        (["i7"], ["i0"]),
        (["x"], ["i0"]),
    ]
    given = pa.Table.from_pylist(
        [{"antecedent": x, "consequent": y, "confidence": 1} for x, y in sides]
    )
    rows = compare(old, new, rules_file=given)
    assert [row["change"] for row in rows] == ["less", "less", "none", "none"]
    assert sorted((row["antecedent"], row["consequent"]) for row in rows) == sorted(sides)
    for row in rows:
        assert (row["p"] < 0.05) == (row["change"] != "none")
        assert row["count"] == count_of(row["group"], new)
        assert row["baseline_count"] == count_of(row["group"], old)
        assert row["evidence"].endswith("as sauce is rarer overall") == ("sauce" in row["group"])


def test_the_answer_does_not_depend_on_the_workers_or_the_budget():
    stores = {f"s{seed}": shop(seed, baskets=300, items=100) for seed in range(12)}
    plant(stores["s3"], ["tree", "star"], 80)
    customers = [f"c{number % 70}" for number in range(3600)]
    rows = by_store(stores, customers)
    assert rows
    assert by_store(stores, customers, workers=2, memory="64M") == rows
