import math
import random

import pytest

import mrtool
from mrtool.dataset.save import save_dataset
from mrtool.readers.tables.items import table_to_baskets
from tests.support.datasets import columns_of, new_runner, repeated, table_of


def random_rows(seed):
    chance = random.Random(seed)
    xs = [chance.randrange(-9, 30) for _ in range(50)]
    rows = [[x, chance.choice([math.nan, 1, 2.5]), int(x > chance.randrange(20))] for x in xs]
    return rows, [chance.choice([1, 2, 25]) for _ in rows]


@pytest.mark.oracle
@pytest.mark.parametrize("bins", [2, 5, 40])
def test_a_weighted_table_gives_the_baskets_of_its_repeated_rows(bins):
    rows, weights = random_rows(bins)
    with new_runner() as runner:
        weighted = table_to_baskets(table_of(runner, rows, weights), bins, runner)
        plain = table_to_baskets(table_of(runner, repeated(rows, weights)), bins, runner)
        assert columns_of(weighted, runner) == columns_of(plain, runner)
    assert (weighted.counts.tolist(), weighted.lengths) == (plain.counts.tolist(), plain.lengths)


def test_heavy_rows_are_discretized_without_being_repeated():
    rows = [[x, 0, 0] for x in range(100)]
    with new_runner() as runner:
        dataset = table_to_baskets(table_of(runner, rows, [10**7] * 99 + [49 * 10**7]), 2, runner)
    assert list(dataset.names)[:2] == [b"x=[0,73]", b"x=(73,99]"]
    assert dataset.counts[:2].tolist() == [74 * 10**7, 74 * 10**7]
    assert sum(part.data.records for part in dataset.parts) == 100


@pytest.mark.oracle
def test_a_classifier_takes_a_weighted_row_for_that_many_examples(tmp_path):
    rows, weights = random_rows(0)

    def answers(*content):
        path = tmp_path / "table"
        with new_runner() as runner:
            save_dataset(table_to_baskets(table_of(runner, *content), 4, runner), str(path), runner)
        mrtool.train(path, tmp_path / "model.json", workers=1)
        evaluation = mrtool.evaluate(path, folds=2, learner="mrmcar", workers=1)
        return (tmp_path / "model.json").read_bytes(), evaluation.accuracy

    assert answers(rows, weights) == answers(repeated(rows, weights))
