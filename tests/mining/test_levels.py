"""The two level-wise miners find what brute force does, and report each level."""

import random
from collections import Counter

import pytest

import mrtool
from mrtool.mining.events import LevelFinished
from tests.support import oracle
from tests.support.oracle import as_mapping, random_baskets


@pytest.mark.oracle
@pytest.mark.parametrize("algorithm", ["mrapriori", "apriori"])
@pytest.mark.parametrize("seed", range(30))
def test_itemsets_match_brute_force(seed, algorithm):
    generator, baskets = random.Random(seed), random_baskets(seed)
    min_count, max_length = generator.choice([1, 2, 3, 10]), generator.choice([None, None, 1, 2, 3])
    result = mrtool.mine(
        baskets, target="itemsets", min_count=min_count, max_length=max_length, algorithm=algorithm
    )
    assert as_mapping(result) == oracle.itemsets(baskets, min_count, max_length)


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(1, 8))
def test_each_level_reports_its_baskets_candidates_and_itemsets(seed):
    baskets = list(map(set, random_baskets(seed, 100, 12)))
    frequent = oracle.itemsets(baskets, 4)
    levels = {"apriori": [], "mrapriori": []}
    for algorithm, events in levels.items():
        mrtool.mine(baskets, min_count=4, algorithm=algorithm, listeners=[events.append])
        events[:] = [event for event in events if isinstance(event, LevelFinished)]
        sizes = {event.level: event.items for event in events if event.items}
        assert sizes == Counter(map(len, frequent))
    for event in levels["apriori"][1:]:
        shorter = {items for items in frequent if len(items) == event.level - 1}
        joined = {a | b for a in shorter for b in shorter if len(a | b) == event.level}
        checked = {items for items in joined if all(items - {one} in shorter for one in items)}
        assert event.candidates == len(checked)
        for thesis in levels["mrapriori"][event.level - 1 : event.level]:
            assert thesis.candidates == sum(any(map(items.issubset, baskets)) for items in checked)
            held = [sum(items <= basket for items in shorter) for basket in baskets]
            assert thesis.lines == sum(count >= event.level for count in held)
