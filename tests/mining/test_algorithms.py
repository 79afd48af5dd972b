"""All three miners give the same results, however little room they have."""

import random
from collections import Counter
from fractions import Fraction

import pytest

import mrtool
from mrtool.engine.events import JobFinished
from mrtool.mining.levels import LevelFinished
from mrtool.options.query import ALGORITHMS
from tests.support import oracle
from tests.support.oracle import found, random_baskets, write_baskets

TINY = {"memory": "1M", "sort_factor": 2}


def mine(data, **options):
    """The results, and the counters of each job name, added up."""
    events, counters = [], {}
    rows = list(mrtool.mine(data, listeners=[events.append], **options))
    for event in events:
        if isinstance(event, JobFinished):
            counters.setdefault(event.name, Counter()).update(event.counters)
    return rows, counters


@pytest.mark.parametrize("algorithm", ["mrapriori", "apriori"])
@pytest.mark.parametrize("seed", range(30))
def test_itemsets_match_brute_force(seed, algorithm):
    generator, baskets = random.Random(seed), random_baskets(seed)
    min_count, max_length = generator.choice([1, 2, 3, 10]), generator.choice([None, None, 1, 2, 3])
    result = mrtool.mine(
        baskets, target="itemsets", min_count=min_count, max_length=max_length, algorithm=algorithm
    )
    assert found(result) == oracle.itemsets(baskets, min_count, max_length)


@pytest.mark.parametrize("algorithm", ["mrapriori", "apriori"])
@pytest.mark.parametrize("seed", range(30))
def test_rules_match_brute_force(seed, algorithm):
    generator, baskets = random.Random(seed), random_baskets(seed, longest=5)
    options = {
        "min_count": generator.choice([1, 2, 5]),
        "confidence": Fraction(generator.randint(0, 12), 12),
        "max_length": generator.choice([None, None, 2, 3]),
        "max_consequent": generator.choice([None, None, 1, 2]),
    }
    result = mrtool.mine(baskets, algorithm=algorithm, **options)
    assert found(result) == oracle.rules(baskets, **options)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(6))
def test_a_tiny_budget_spills_merges_and_changes_nothing(tmp_path, seed, algorithm):
    generator = random.Random(seed)
    baskets = random_baskets(seed, 30_000, [14, 40, 400][seed % 3], longest=6)
    path = write_baskets(tmp_path / "baskets.dat", baskets)
    options = {"target": "itemsets", "min_count": generator.choice([2, 20]), "algorithm": algorithm}
    knobs = {
        "workers": 1 + seed % 2,
        "split_size": generator.choice(["20K", "70K"]),
        "reducers": generator.choice([None, 1, 3]),
    }
    rows, counters = mine(path, **options, **knobs, **TINY)
    assert found(rows) == oracle.itemsets(baskets, options["min_count"])
    assert rows == mine(path, **options)[0]
    total = sum(counters.values(), Counter())
    assert total["SPILLED_RECORDS"] > 0
    assert total["INTERMEDIATE_MERGES"] > 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("seed", "max_consequent"), [(1, None), (2, 2), (5, 1)])
def test_rules_when_the_itemsets_do_not_fit(seed, max_consequent, algorithm):
    baskets = random_baskets(seed, 1500, 300, longest=6)
    options = {"min_count": 1, "confidence": Fraction(3, 4), "max_consequent": max_consequent}
    rows, counters = mine(baskets, **options, **TINY, algorithm=algorithm, workers=1)
    assert found(rows) == oracle.rules(baskets, **options)
    assert rows == mine(baskets, **options, algorithm=algorithm)[0]
    assert counters["antecedents"]["INTERMEDIATE_MERGES"] > 0


@pytest.mark.parametrize("max_length", [None, 2, 3])
@pytest.mark.parametrize(("seed", "rows"), [(0, 9000), (1, 9000), (2, 40_000), (3, 40_000)])
def test_a_projection_that_does_not_fit_is_split(tmp_path, seed, rows, max_length):
    generator = random.Random(seed)
    baskets = [[f"i{n}" for n in range(18) if generator.random() < 0.6] for _ in range(rows)]
    baskets = [[*basket, "always", *["twin"] * ("i3" in basket)] for basket in baskets]
    path = write_baskets(tmp_path / "baskets.dat", baskets)
    options = {"target": "itemsets", "support": "10%", "max_length": max_length}
    rows, counters = mine(path, **options, **TINY, workers=2)
    assert sum(counters.values(), Counter())["SPLIT_PROJECTIONS"] > 0
    assert rows == mine(path, **options)[0]
    assert found(rows) == found(mine(path, **options, algorithm="apriori")[0])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_basket_many_times_over(tmp_path, algorithm):
    """Its weight outgrows two bytes, and its lines outgrow one group and one block."""
    (tmp_path / "same.dat").write_text("a b c\n" * 600_000 + "a b\n")
    expected = {items: 600_000 + ("c" not in items) for items in oracle.subsets("abc")}
    for knobs in ({}, TINY | {"split_size": "4M"}):
        result = mrtool.mine(
            tmp_path / "same.dat", target="itemsets", min_count=2, algorithm=algorithm, **knobs
        )
        assert found(result) == expected


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("target", ["itemsets", "rules"])
def test_too_many_results_stop_the_run(algorithm, target):
    with pytest.raises(mrtool.LimitError, match=f"more than 100 {target}"):
        mrtool.mine([range(9)], min_count=1, target=target, max_results=100, algorithm=algorithm)


@pytest.mark.parametrize("seed", range(1, 8))
def test_each_level_reports_its_lines_candidates_and_items(seed):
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


@pytest.mark.parametrize("seed", range(24))
def test_starting_from_bitsets_changes_no_byte(monkeypatch, seed):
    generator = random.Random(seed)
    baskets = random_baskets(
        seed, generator.choice([40, 9000]), generator.choice([9, 60]), longest=6
    )
    options = {
        "target": generator.choice(["itemsets", "generators", "rules"]),
        "min_count": generator.choice([2, 7]),
        "max_length": generator.choice([None, 2, 3]),
        "include": generator.choice([None, str(max(baskets, key=len)[0])]),
        "memory": generator.choice([None, "1M"]),
    }
    expected = mine(baskets, **options)[0]
    monkeypatch.setattr("mrtool.mining.hybrid.plan._WIDE_MARGIN", 0)
    assert mine(baskets, **options)[0] == expected
