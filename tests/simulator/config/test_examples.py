import mrtool_sim
from mrtool_sim import simulate


def test_a_yahoo_sort_at_full_size():
    run = simulate(*mrtool_sim.example("terasort-500gb"))
    assert (run.nodes, run.jobs[0].counters["REDUCE_OUTPUT_RECORDS"]) == (1406, 5 * 10**9)
    assert abs(run.jobs[0].error) < 0.5
