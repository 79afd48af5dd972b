"""The report of a simulation, as Chromium shows it."""

from dataclasses import replace

import pytest

import mrtool
import mrtool_sim
from mrtool.errors import RunError
from mrtool.output.html.render import render
from mrtool.output.html.simulation import simulation_page
from mrtool.output.provenance import Provenance
from tests.support.browser import HOSTILE, SHOWN

pytestmark = pytest.mark.xdist_group("browser")


def test_a_sweep(path, opened):
    found = mrtool.simulate(example="wordcount", nodes=[2, 4, 8], output=path)
    report, run = opened(), found.fastest
    line = report.traces("nodes")[0]
    assert line["x"] == [2, 4, 8]
    assert line["y"] == pytest.approx([one.seconds for one in found.runs], rel=1e-5)
    assert len(report.texts("#nodes .point")) == 3
    starts = sorted(one.started for one in run.timeline if one.kind == "map")
    assert sorted(report.traces("timeline")[0]["base"]) == pytest.approx(starts, rel=1e-5)
    assert len(report.texts("#timeline .barlayer .trace:first-child .point")) == len(starts)
    curves = {trace["name"]: trace["y"] for trace in report.traces("resources")}
    assert curves == {kind: usage.curve for kind, usage in run.usage.items()}
    assert report.facts()["Command"] == "mrtool simulate --example wordcount --nodes 2,4,8"


def test_a_sweep_of_another_setting_has_bars(path, opened):
    found = mrtool.simulate(example="wordcount", set="ioSortMb=10,200", output=path)
    report = opened()
    seconds = sorted(run.seconds for run in found.runs)
    assert report.traces("runs")[0]["x"] == pytest.approx(seconds, rel=1e-5)


def test_one_run_that_fails_with_hostile_names(path, opened):
    cluster = {"machines": [{"hostName": name} for name in HOSTILE]}
    job = mrtool_sim.example("wordcount")[1] | {"jobName": "<b>%{x}</script>"}
    with pytest.raises(RunError):
        mrtool.simulate(job, cluster=cluster | {"faults": {"taskFailureRate": 0.9}}, output=path)
    report = opened()
    assert set(report.texts("#timeline .ytick text")) == SHOWN
    assert "failed or killed" in report.texts("#timeline .legendtext")
    assert report.texts(".warning")[0].startswith("<b>%{x}</script> failed")
    assert report.rows("jobs")[0][0] == "<b>%{x}</script>"
    assert not report.texts("#nodes .plot")
    assert "--nodes 2,4,8" in report.texts("#nodes .caption")[0]


def test_a_large_timeline_shows_the_slots_in_use(path, opened):
    run = mrtool.simulate(example="wordcount").fastest
    hosts = [run.hosts[0]._replace(name=f"h{n}", slots=200) for n in range(2000)]
    half = run.timeline[0]._replace(kind="map", started=0, ended=run.seconds / 2)
    timeline = [half._replace(host=host.name) for host in hosts] * 100
    found = mrtool_sim.Sweep([{}], [replace(run, hosts=hosts, timeline=timeline)])
    path.write_bytes(render(simulation_page(found, Provenance("simulate", [], {}))))
    report = opened()
    assert report.traces("timeline")[0]["z"] == [[0.5] * 100 + [0] * 100] * 40
    assert len(report.texts("#timeline .hm image")) == 1
    assert "200,000" in report.texts("#timeline .caption")[0]
