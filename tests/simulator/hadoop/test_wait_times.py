import pytest

from mrtool_sim import simulate
from tests.support.simulations import cluster_of, job_of


def test_one_slow_reducer_is_the_bottleneck_of_many_quick_maps():
    run = simulate(cluster_of(50, {"baudRate": 80}), job_of(100, 10, 1, size=1000, replication=1))
    assert (run.bottleneck, run.waits["cpu"]) == ("network", pytest.approx(0.1, abs=0.05))
