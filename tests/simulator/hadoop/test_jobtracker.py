from collections import Counter

import pytest

from mrtool_sim import simulate
from tests.support.simulations import FAST_DISK, IDEAL, cluster_of, job_of


def test_heartbeats_slow_start_and_start_up():
    job = job_of(40, reducers=4, slowStart=0.5, hadoopVersion="0.20")
    run = simulate(cluster_of(2, heartbeat=3, taskStartSeconds=2, jobSetupSeconds=7), job)
    maps, reduces = (
        [one for one in run.timeline if one.kind == kind] for kind in ("map", "reduce")
    )
    assert 7 <= maps[0].started < 10
    assert all(one.ended - one.started == pytest.approx(12) for one in maps)
    assert min(one.started for one in reduces) >= sorted(one.ended for one in maps)[19]
    assert len({(one.host, one.started) for one in reduces}) == 4
    assert len({round(one.started % 3, 6) for one in run.timeline}) == 2


def test_a_faster_machine_gets_more_tasks_and_a_price_gives_a_cost():
    machines = [{"hostName": f"x{n}", "cpu": {"speed": n}, "hardDisk": FAST_DISK} for n in (1, 3)]
    run = simulate(IDEAL | {"machines": machines, "pricePerNodeHour": 36}, job_of(16, 9))
    assert Counter(one.host for one in run.timeline) == {"x1": 4, "x3": 12}
    assert (run.seconds, run.cost) == pytest.approx((18, 0.36))
