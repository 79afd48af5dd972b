"""The screen of a simulation, replayed from its log."""

import pytest

import mrtool
from tests.support.screens import screen_texts


def test_a_large_cluster_fits_and_plays(tmp_path):
    cluster = {"nodes": 1460, "nodesPerRack": 40}
    job = {"numberOfMappers": 1500, "numberOfReducers": 0, "data": {"size": 1e12, "records": 1e10}}
    run = mrtool.simulate(job, cluster=cluster, events=tmp_path / "log").fastest
    tenths = round(5 * sum(run.jobs[0].phases["map"]) / run.seconds)
    paused, moved = screen_texts(
        tmp_path / "log", ["space", str(tenths)], ["right", "]", "down", "+"]
    )
    running = sum(
        x.kind == "map" and x.started <= tenths / 10 * run.seconds < x.ended for x in run.timeline
    )
    lines = {line.split()[0]: line for line in paused.splitlines() if line.strip()}
    assert running
    assert lines["map"].split()[-1] == f"{running:,}"
    assert "1,460 nodes in 37 racks" in paused
    assert {"cpu", "disk", "network", "Paused", "space"} <= lines.keys()
    assert "node42 in rack2" in moved
    assert moved.splitlines()[-2] != paused.splitlines()[-2]


@pytest.mark.parametrize("size", [(80, 24), (200, 60), (20, 5)])
def test_each_run_of_a_sweep_can_be_seen_at_any_size(tmp_path, size):
    mrtool.simulate(example="wordcount", nodes="1,70", events=tmp_path / "log")
    first, second = screen_texts(tmp_path / "log", ["5"], ["n"], size=size)
    assert ("Run 1 of 2" in first, "Run 2 of 2" in second) == (True, True)
