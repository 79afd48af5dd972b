import pytest

from mrtool_sim import simulate
from tests.support.simulations import cluster_of, job_of


def test_settings_are_found_by_the_end_of_their_path_in_any_case():
    changed = simulate(cluster_of(2), job_of(16), settings={"scale": 2, "SPEED": 4, "mapCost": 20})
    assert changed.seconds == pytest.approx(40)
