import pytest

from mrtool_sim import simulate
from tests.support.simulations import FAST_DISK, cluster_of, job_of


@pytest.mark.parametrize(
    ("machine", "job", "seconds", "bottleneck"),
    [
        ({}, job_of(8), 20, "cpu"),
        ({"maxMapper": 4}, job_of(8), 20, "cpu"),
        ({"maxMapper": 1}, job_of(8), 40, "cpu"),
        ({}, job_of(8, mapTasksMax=1), 40, "cpu"),
        ({"cpu": {"cores": 2, "speed": 1, "slowdown": 0.5}}, job_of(8), 30, "cpu"),
        ({"hardDisk": FAST_DISK | {"read": 10, "slowdown": 0}}, job_of(4, size=2000), 100, "disk"),
        ({"hardDisk": FAST_DISK | {"read": 10, "slowdown": 1}}, job_of(4, size=2000), 150, "disk"),
        ({"hardDisk": FAST_DISK | {"read": 10, "count": 2}}, job_of(4, size=2000), 50, "disk"),
        ({"baudRate": 80}, job_of(4, size=2000, replication=2), 100, "network"),
        ({"baudRate": 80}, job_of(4, 0, 1, size=2000, replication=1), 100, "network"),
    ],
)
def test_times_that_can_be_worked_out_by_hand(machine, job, seconds, bottleneck):
    run = simulate(cluster_of(2, machine), job)
    assert (run.seconds, run.bottleneck) == (pytest.approx(seconds, rel=0.02), bottleneck)
