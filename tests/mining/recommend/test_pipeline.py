"""`--target recommendations`: true counts, one answer however it is run, and good weights."""

import random
from collections import Counter

import numpy as np
import pytest

import mrtool
from mrtool.errors import UsageError
from tests.support.shops import as_lists, count_of, plant, random_shop


def shop_with_bundles(seed, baskets=1500):
    shop = random_shop(seed, baskets=baskets, items=80)
    for start in range(20, 80, 4):
        for size in (2, 3, 4):
            members = random.Random(f"{seed} {start} {size}").sample(range(start, start + 4), size)
            plant(shop, [f"i{number}" for number in members], baskets // 100, seed)
    return shop


SHOP = shop_with_bundles(0)


def learn(shop, **options):
    return list(mrtool.mine(as_lists(shop), target="recommendations", **options))


@pytest.mark.oracle
def test_each_rule_comes_once_with_its_true_count():
    rules = learn(SHOP)
    pairs = [(*rule["antecedent"], *rule["consequent"]) for rule in rules]
    assert len(set(pairs)) == len(pairs)
    assert {pair[0] for pair in pairs if len(pair) == 1} == set().union(*SHOP)
    for rule in random.Random(0).sample(rules, 300):
        count = count_of(rule["antecedent"] + rule["consequent"], SHOP)
        assert rule["count"] == count
        assert rule["confidence"] == pytest.approx(count / count_of(rule["antecedent"], SHOP))
    assert all(one["count"] >= 2 for one in rules if one["antecedent"] and one["weight"] > 0)


def test_the_rules_depend_on_neither_the_budget_nor_the_order_nor_how_repeats_are_given():
    shop = shop_with_bundles(1, baskets=20_000)
    events = []
    small = learn(shop, memory="1M", split_size="64K", workers=1, listeners=[events.append])
    assert "project" in {getattr(event, "name", None) for event in events}
    assert small == learn(shop[::-1])
    weighted = [
        {"items": sorted(basket), "n": 1 + number % 3} for number, basket in enumerate(SHOP)
    ]
    repeated = [set(row["items"]) for row in weighted for _ in range(row["n"])]
    found = mrtool.mine(weighted, target="recommendations", weight_column="n")
    assert list(found) == learn(repeated)


def test_noise_gives_the_best_sellers():
    generator = random.Random(0)
    names = [f"i{number}" for number in range(30)]
    shop = [
        {name for rank, name in enumerate(names) if generator.random() < 0.6 * 0.8**rank + 0.05}
        for _ in range(3000)
    ]
    best = [name for name, _ in Counter(name for one in shop for name in one).most_common(3)]
    for basket in (["i20"], ["i12", "i25"], ["i99"]):
        assert mrtool.recommend(as_lists(shop), [basket], top=3)["item"].to_pylist() == best


def test_a_hidden_item_is_found_about_as_often_as_by_ease():
    shop = shop_with_bundles(2, baskets=6000)
    names = sorted(set().union(*shop))
    cells = np.array([[name in basket for name in names] for basket in shop], float)
    history, tests = cells[:4000], cells[4000:][cells[4000:].sum(axis=1) > 1]
    hidden = (tests * np.random.default_rng(0).random(tests.shape)).argmax(axis=1)
    tests[np.arange(len(tests)), hidden] = 0

    def ease_hits(penalty):
        inverse = np.linalg.inv(history.T @ history + penalty * np.eye(len(names)))
        scores = np.where(tests > 0, -np.inf, tests @ (-inverse / inverse.diagonal()))
        return (np.argsort(-scores)[:, :10] == hidden[:, None]).sum()

    baskets = [[names[at] for at in np.flatnonzero(row)] for row in tests]
    found = mrtool.recommend(as_lists(shop[:4000]), baskets, top=10)
    hits = sum(row["item"] == names[hidden[int(row["basket"]) - 1]] for row in found)
    assert hits >= 0.97 * max(map(ease_hits, (10, 100, 1000)))


def test_excluded_items_and_rare_pairs_are_in_no_rule():
    rules = learn(SHOP, exclude="i1*", min_count=20)
    assert not any(
        x.startswith("i1") for one in rules for x in one["antecedent"] + one["consequent"]
    )
    assert min(one["count"] for one in rules if one["antecedent"] and one["weight"] > 0) >= 20


def test_baskets_of_one_item_give_only_base_rates():
    rules = learn([{"tea"}, {"jam"}, {"tea"}])
    assert [(one["antecedent"], one["count"]) for one in rules] == [([], 1), ([], 2)]


@pytest.mark.parametrize("options", [{"confidence": 0.3}, {"antecedent": "i1"}, {"holdout": 0.2}])
def test_options_that_would_spoil_the_weights_are_refused(options):
    with pytest.raises(UsageError, match="is not for --target recommendations"):
        learn(SHOP, **options)
