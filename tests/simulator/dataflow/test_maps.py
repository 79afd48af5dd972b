import pytest

from mrtool_sim import simulate
from tests.support.simulations import job_of


@pytest.mark.parametrize(("combines", "spilled"), [(False, 170_000), (True, 149_590)])
def test_figures_3_10_and_3_11_as_hadoop_runs_them(combines, spilled):
    job = job_of(
        1, reducers=1, ioSortMb=1, ioSortSpillPercent=0.80108, ioSortFactor=3, useCombiner=combines
    )
    job["algorithm"] = {"mapRecords": 60_000, "mapOutAvRecordSize": 68, "combineGroups": 100_000}
    found = simulate({"nodes": 1}, job).jobs[0].map_counters["SPILLED_RECORDS"]
    assert found == pytest.approx(spilled, rel=0.005 if combines else 0)
