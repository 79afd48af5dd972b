import pytest

from mrtool_sim import simulate
from tests.support.simulations import cluster_of, job_of


def test_an_uplink_limits_the_shuffle():
    job = job_of(80, 0, 40, size=8e6, replication=1)
    run = simulate(cluster_of(40, nodesPerRack=10, uplink=8e4), job)
    assert (run.racks, run.bottleneck) == (4, "uplink")
    assert run.seconds == pytest.approx(8e6 / 4 * 0.75 / 1e4, rel=0.25)
