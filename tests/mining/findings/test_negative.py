import random
from collections import Counter
from itertools import combinations

import pytest

import mrtool
from mrtool.mining.findings.standard import Standard
from tests.mining.findings.test_chance import fitted
from tests.support.shops import as_lists, count_of, plain_surprise, random_shop, shuffled


def rivals(seed):
    """Two colas of which nobody buys both, and two breads of which few do."""
    generator = random.Random(seed)
    shop = [basket | {"x", "y"} for basket in random_shop(seed, 1500, 40)]
    for basket in shop:
        basket.update(generator.choices([["coke"], ["pepsi"], []])[0])
        basket.update(generator.choices([["rye"], ["white"], ["rye", "white"]], [5, 5, 1])[0])
    return shop


@pytest.mark.oracle
@pytest.mark.parametrize(("seed", "options"), [(0, {}), (1, {"memory": "1M", "workers": 1})])
def test_the_pairs_are_those_of_testing_every_one(seed, options):
    shop = rivals(seed) * 12
    counts = Counter(item for basket in shop for item in basket)
    pair_counts = Counter(pair for basket in shop for pair in combinations(sorted(basket), 2))
    needed = Standard(0.05, 5, len(counts), len(counts), has_only_pairs=True).min_surprise(2)
    expected_count = fitted(shop)
    plain = {}
    for pair in combinations(sorted(set(counts) - {"x", "y"}), 2):
        first, second = (counts[item] for item in pair)
        count, expected = pair_counts[pair], expected_count(*pair)
        is_few = 1.25 * count <= min(expected, first * second / len(shop))
        if is_few and plain_surprise(len(shop), first, second, count, expected) >= needed:
            plain[pair] = (count, pytest.approx(expected))
    found = mrtool.mine(as_lists(shop), target="negative", **options)
    assert {tuple(row["items"]): (row["count"], row["expected"]) for row in found} == plain
    assert len(plain) > 2  # Repeating the baskets makes chance pairs significant too.


def test_planted_rivals_are_found_and_nothing_else():
    shop = rivals(2)
    found = list(mrtool.mine(as_lists(shop), target="negative"))
    assert [row["items"] for row in found] == [["rye", "white"], ["coke", "pepsi"]]
    assert [row["count"] for row in found] == [count_of(["rye", "white"], shop), 0]
    asked = mrtool.mine(as_lists(shop), target="negative", include="coke")
    assert [row["items"] for row in asked] == [["coke", "pepsi"]]


@pytest.mark.parametrize("median_size", [0.9, 2, 6])
def test_shuffled_baskets_have_no_rivals(median_size):
    shop = random_shop(3, 1500, 25, median_size)
    runs = [mrtool.mine(as_lists(shuffled(shop, seed)), target="negative") for seed in range(5)]
    assert [len(run) for run in runs] == [0] * 5


def test_an_item_that_is_mostly_bought_alone_avoids_nothing():
    shop = random_shop(4) + [{"fuel"}] * 2000
    assert len(mrtool.mine(as_lists(shop), target="negative")) == 0


def test_the_shape_of_a_table_is_not_reported():
    generator = random.Random(5)
    rows = []
    for _ in range(900):
        town, pet = generator.choice("ABC"), generator.choice(["cat", "dog", "eel"])
        home = generator.choice(["flat", "house"]) if pet != "dog" else "house"
        rows.append({"town": town, "code": town.lower(), "pet": pet, "home": home})
    found = list(mrtool.mine(rows, target="negative", layout="table"))
    assert found[0]["items"] == ["home=flat", "pet=dog"]
    assert all({item[:3] for item in row["items"]} == {"hom", "pet"} for row in found)
