import random
import statistics

import pytest

from mrtool_sim.dataflow.records import approximate_distinct_keys, distinct_keys


def test_the_combiner_s_formulas():
    rng = random.Random(0)
    counted = statistics.mean(len(set(rng.choices(range(50), k=80))) for _ in range(2000))
    assert distinct_keys(80, 50) == pytest.approx(counted, rel=0.005)
    assert approximate_distinct_keys(1e4, 1e5) == pytest.approx(distinct_keys(1e4, 1e5), rel=1e-5)
