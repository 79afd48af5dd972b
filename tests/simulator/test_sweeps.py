import pytest

import mrtool_sim
from tests.support.simulations import cluster_of, job_of


def test_a_sweep_says_where_nodes_stop_paying():
    found = mrtool_sim.sweep(cluster_of(1), job_of(16), {"nodes": [2, 4, 8, 16, 32], "scale": [1]})
    assert [run.seconds for run in found.runs] == pytest.approx([40, 20, 10, 10, 10])
    assert found.nodes_pay_up_to == 8
