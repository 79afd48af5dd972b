from mrtool_sim import simulate
from tests.support.simulations import cluster_of, job_of


def test_a_dead_node_s_finished_maps_run_again():
    faults = {"nodeFailures": [{"hostName": "node1", "time": 25}], "expirySeconds": 100}
    run = simulate(
        cluster_of(3, faults=faults), job_of(30, reducers=2, slowStart=1, speculation=False)
    )
    again = [one for one in run.timeline if one.kind == "map" and one.attempt]
    assert (len(again), min(one.started for one in again), run.failure) == (6, 125, None)
    assert run.jobs[0].counters["MAP_INPUT_RECORDS"] == 30


def test_jobs_that_cannot_end_fail_with_the_cause():
    class Never:
        def order(self, jobs, kind):
            return []

    assert "scheduler" in simulate(cluster_of(2), job_of(4), scheduler=Never()).failure
    faults = {"nodeFailures": [{"hostName": "node1", "time": 1}], "expirySeconds": 5}
    assert "replication" in simulate(cluster_of(2, faults=faults), job_of(8, replication=1)).failure
