import pytest

import mrtool
from tests.support.classifier_tables import mixed_rows
from tests.support.inputs import as_csv, save_file

ROWS = mixed_rows(0, 400)
NEW = mixed_rows(1, 150)


def test_costs_choose_the_cheapest_label(tmp_path):
    trained = mrtool.train(ROWS, learner="boosted")
    costs = {"leaves": [0, 9, 9], "pauses": [1, 0, 2], "stays": [1, 1, 0]}
    path = save_file(tmp_path, as_csv([["", *costs], *([k.upper(), *v] for k, v in costs.items())]))
    found = mrtool.predict(trained, NEW, costs=path).to_pylist()
    for one in found:
        chances = one["probabilities"]
        expected = [sum(chances[actual] * costs[actual][n] for actual in costs) for n in range(3)]
        assert one["label"] == list(costs)[expected.index(min(expected))]
    assert any(one["probabilities"][one["label"]] < 0.3 for one in found)
    with pytest.raises(mrtool.InputError, match="goes is not one of the classes"):
        mrtool.predict(trained, NEW, costs={"goes": {"stays": 2}})
