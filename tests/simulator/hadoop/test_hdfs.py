import random

import simpy

from mrtool_sim import simulate
from mrtool_sim.config.cluster import ClusterConfig
from mrtool_sim.hadoop.hdfs import Hdfs
from mrtool_sim.hardware.topology import Topology
from tests.support.simulations import job_of


def test_replicas_span_two_racks_and_maps_go_to_them():
    tree = {
        "racks": [{"count": 2, "uplink": 1e9, "racks": [{"count": 3, "machines": [{"count": 5}]}]}]
    }
    hdfs = Hdfs(
        Topology(simpy.Environment(), ClusterConfig.model_validate(tree)).hosts, random.Random(0)
    )
    for first, second, third in (hdfs.place_replicas(3) for _ in range(100)):
        assert first.rack is not second.rack is third.rack
        assert second is not third
    run = simulate(tree, job_of(600, 1e10, size=1e9))
    assert (run.nodes, run.racks) == (30, 6)
    assert run.jobs[0].locality["node"] > 0.9
