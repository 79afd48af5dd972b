import pytest

from mrtool_sim import simulate
from tests.support.simulations import cluster_of, job_of


def test_speculation_saves_a_job_from_stragglers():
    cluster = cluster_of(10, faults={"stragglerRate": 0.1, "stragglerSlowdown": 20})
    slow, quick = (simulate(cluster, job_of(20, 100, speculation=x), seed=4) for x in (False, True))
    assert slow.seconds == pytest.approx(2000)
    assert quick.seconds < 400
    assert (
        quick.jobs[0].counters["NUM_KILLED_MAPS"] == sum(x.speculative for x in quick.timeline) > 0
    )
