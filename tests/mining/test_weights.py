"""A row with a weight gives every result that as many equal rows give."""

import random
from collections import Counter

import pytest

import mrtool
from mrtool.dataset.transactions import MAX_BASKETS
from mrtool.engine.events import JobFinished
from tests.support import oracle
from tests.support.datasets import repeated, save_baskets

pytestmark = pytest.mark.oracle


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """These are a dataset with weights, and one with its rows repeated."""
    folder, chance = tmp_path_factory.mktemp("twins"), random.Random(0)
    baskets = [chance.sample("abcdefgh", chance.randrange(6)) for _ in range(60)]
    weights = [chance.choice([1, 1, 2, 7, 90]) for _ in baskets]
    return (
        save_baskets(folder / "weighted", baskets, weights),
        save_baskets(folder / "repeated", repeated(baskets, weights)),
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"algorithm": "apriori"},
        {"algorithm": "mrapriori"},
        {"target": "closed"},
        {"target": "maximal"},
        {"target": "generators"},
        {"holdout": "30%"},
        {"include": "a"},
        {"support": None},
    ],
    ids=str,
)
def test_mining(twins, options):
    options = {"support": "2%", "workers": 1} | options
    weighted, plain = (list(mrtool.mine(path, **options)) for path in twins)
    assert weighted == plain != []


def test_a_taxonomy_estimates_and_suggestions(twins, tmp_path):
    taxonomy = oracle.write_baskets(tmp_path / "groups.csv", ["aX", "bX", "cY", "XZ"], ",")

    def answers(path):
        rules = mrtool.mine(path, support="5%", taxonomy=taxonomy, workers=1)
        suggestions = mrtool.recommend(rules, twins[1], workers=1).to_pylist()
        return list(rules), suggestions, mrtool.estimate(path, workers=1)

    assert answers(twins[0]) == answers(twins[1])


def weighted_itemsets(baskets, weights, min_count):
    counts = Counter()
    for basket, weight in zip(baskets, weights, strict=True):
        counts.update(dict.fromkeys(map(frozenset, oracle.subsets(basket)), weight))
    return {itemset: count for itemset, count in counts.items() if count >= min_count}


def run(path, **options):
    """Return the results, and the counters of each job by its name."""
    events = []
    result = mrtool.mine(path, workers=1, listeners=[events.append], **options)
    return result, {one.name: one.counters for one in events if isinstance(one, JobFinished)}


@pytest.mark.parametrize("algorithm", ["hybrid", "apriori"])
def test_the_heaviest_weights_are_counted_without_repeating_rows(tmp_path, algorithm):
    chance = random.Random(1)
    baskets = [["all", *chance.sample("abcdefgh", 4)] for _ in range(100)]
    weights = [chance.randrange(10**7, 2 * 10**7) for _ in baskets]
    weights[0] += MAX_BASKETS - sum(weights)
    path = save_baskets(tmp_path / "heavy", baskets, weights)
    taxonomy = oracle.write_baskets(tmp_path / "groups.csv", ["aX", "bX"], ",")

    result, _ = run(path, algorithm=algorithm, target="itemsets", min_count=10**7)
    assert oracle.as_mapping(result) == weighted_itemsets(baskets, weights, 10**7)
    _, jobs = run(path, algorithm=algorithm, taxonomy=taxonomy)
    assert jobs["ancestors"]["MAP_INPUT_RECORDS"] == jobs["rank"]["MAP_INPUT_RECORDS"] == 100


def test_heavy_weights_go_through_the_shuffle_and_split_projections(tmp_path):
    chance = random.Random(2)
    names = [f"i{number}" for number in range(60)]
    baskets = [["x", "y", *chance.sample(names, 8)][chance.randrange(2) :] for _ in range(30_000)]
    weights = [chance.choice([1, 2**15, 2**16 + 1]) for _ in baskets]
    path = save_baskets(tmp_path / "heavy", baskets, weights)
    options = {"target": "itemsets", "support": "0.5%", "max_length": 4}

    result, jobs = run(path, memory="1M", **options)
    assert jobs["project"]["SPLIT_PROJECTIONS"] > 0
    assert list(result) == list(run(path, **options)[0])
    assert oracle.as_mapping(result) == oracle.as_mapping(
        run(path, algorithm="apriori", **options)[0]
    )
