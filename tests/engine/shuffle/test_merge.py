import random
from collections import defaultdict

import pytest

from mrtool.engine import text_splits
from tests.support.jobs import TINY_BUDGET, Collect, WordCount, random_records, splits_of


def test_the_output_is_the_same_for_any_workers_and_budget(run, corpus):
    splits = text_splits(corpus[0], split_bytes=60_000)
    assert run(WordCount(), splits)[0] == run(WordCount(), splits, workers=2, **TINY_BUDGET)[0]


@pytest.mark.parametrize("seed", range(12))
def test_groups_are_whole_sorted_and_in_input_order(run, seed):
    generator = random.Random(seed)
    batch = random_records(seed, generator.choice([1, 50, 9000]), generator.choice([2, 30, 5000]))
    settings = TINY_BUDGET | {"sort_factor": generator.choice([2, 3, 20]), "reducers": 1}
    expected = defaultdict(list)
    for row in batch.to_pylist():
        expected[row["name"], row["number"]].append(row["value"])
    rows = run(Collect(), splits_of(batch, generator.randint(1, 9)), **settings)[0]
    assert [((row["name"], row["number"]), row["values"]) for row in rows] == sorted(
        expected.items()
    )
