"""HTML reports, as Chromium shows them."""

import csv
import itertools
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import mrtool
import mrtool_sim
from mrtool import api
from mrtool.errors import RunError, UsageError
from mrtool.escape import visible
from mrtool.evaluation.metrics import roc_curves
from mrtool.output.html.render import render
from mrtool.output.html.simulation import simulation_page
from mrtool.output.provenance import Provenance
from mrtool.version import __version__
from tests.conftest import GROCERIES, ROOT

pytestmark = pytest.mark.xdist_group("browser")
CUSTOMERS = ROOT / "fixtures" / "customers.csv"
HOSTILE = ["<b>b</b>", '<a href="x">a</a>', "</script>", "<!--", "&amp;", "%{x}", "a\x1b\u202eb"]
HOSTILE += ["007", "2024-01-02", "<img src=x>", "{{ 1 }}"]
SHOWN = set(map(visible, HOSTILE))
MOST_BYTES = 7_000_000


class Report:
    """An open page."""

    def __init__(self, page):
        self.page = page

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def traces(self, section):
        return self.page.locator(f"#{section} .plot").evaluate("plot => plot.data")

    def rows(self, section="results"):
        """A cell of items is a list."""
        return self.page.locator(f"#{section} tbody tr").evaluate_all(
            """rows => rows.map(row => [...row.cells].map(cell => cell.className == "items"
                ? [...cell.children].map(item => item.textContent) : cell.textContent))"""
        )

    def sort(self, heading):
        self.page.locator("#results th").get_by_text(heading, exact=True).press("Enter")

    def point_at(self, selector):
        """Plotly's own layer lies over its marks, and takes the mouse."""
        self.page.locator(selector).last.hover(force=True)

    def tip(self, section):
        self.page.wait_for_selector(f"#{section} .hovertext")
        return self.texts(f"#{section} .hovertext .line")

    def facts(self):
        return dict(zip(self.texts("#origin dt"), self.texts("#origin dd"), strict=True))


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (executable := next(found, None)):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield (browser := playwright.chromium.launch(executable_path=executable, args=flags))
        browser.close()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def opened(browser, path):
    """Open the report. By the end it must have logged nothing, and asked for nothing."""
    context, troubles = browser.new_context(offline=True), []

    def open_report(width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("request", lambda one: one.url == path.as_uri() or troubles.append(one.url))
        page.goto(path.as_uri())
        if page.locator(".chart").count():
            page.wait_for_selector("body.drawn")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert not page.locator("main a, main img, main b").count()
        assert path.stat().st_size < MOST_BYTES
        return Report(page)

    yield open_report
    context.close()
    assert not troubles


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def test_rules_are_drawn_sorted_and_searched(path, opened):
    rules = list(mrtool.mine(GROCERIES, support="1%", sort="lift"))
    mrtool.mine(GROCERIES, support="1%", output=path)
    report = opened()
    (scatter,) = report.traces("scatter")
    assert scatter["x"][::-1] == pytest.approx([x["support"] for x in rules], rel=1e-5)
    assert scatter["y"][::-1] == pytest.approx([x["confidence"] for x in rules], rel=1e-5)
    assert len(report.texts("#scatter .point")) == len(rules)
    items = {item for rule in rules[:25] for item in rule["antecedent"] + rule["consequent"]}
    assert set(map(str.strip, report.texts("#network .textpoint"))) == items
    assert "The best 25 rules by lift" in report.texts("#network .caption")[0]

    def shown(some):
        return [[x["antecedent"], x["consequent"], str(x["count"])] for x in some]

    def table():
        return [row[:3] for row in report.rows()]

    assert table() == shown(rules[:25])
    report.page.get_by_role("button", name="Next").press("Enter")
    assert table() == shown(rules[25:50])
    for sign in (-1, 1):
        report.sort("count")
        rising = sorted(rules, key=lambda rule, sign=sign: sign * rule["count"])
        assert table() == shown(rising[:25])
    report.page.get_by_role("searchbox").fill('LIMES "tonic w"')
    both = [x for x in rising if {"limes", "tonic water"} <= {*x["antecedent"], *x["consequent"]}]
    assert both
    assert table() == shown(both)
    report.page.get_by_role("searchbox").fill("no such thing")
    assert (table(), report.texts("[role=status]")) == ([], ["Nothing matches"])
    report.point_at("#network .trace:last-child .point")
    report.tip("network")
    report.page.mouse.down()
    report.page.mouse.up()
    assert report.page.get_by_role("searchbox").input_value().strip('"') in items


def test_a_report_says_how_it_was_made(cli, path, opened):
    shutil.copy(GROCERIES, path.parent / "<b> &amp;.csv")
    command = ["mine", "<b> &amp;.csv", "--top", "7", "--exclude", "gin", "--no-header"]
    cli(*command, "-o", "A.HTM", "--workers", "1")
    piped = cli(*command, "--format", "html", "--workers", "3", "--split-size", "8K", "--quiet")
    assert piped.stdout == (path.parent / "A.HTM").read_bytes()
    assert str(path.parent).encode() not in piped.stdout
    path.write_bytes(piped.stdout)
    report, result = opened(width=360), mrtool.mine(GROCERIES, top=7, exclude="gin")
    facts = report.facts()
    assert facts["Command"] == "mrtool mine '<b> &amp;.csv' --exclude gin --top 7 --no-header"
    assert facts["Version"] == f"mrtool {__version__}"
    assert facts["Input"].startswith("<b> &amp;.csv (baskets, comma-separated")
    assert f"Chose --min-count {result.min_count}" in facts["Chosen support"]
    assert facts["Thresholds"].startswith(f"count ≥ {result.min_count} of 2,500 baskets")
    assert f"the best 7 of {result.found:,} rules by lift" in report.texts(".lead")[0]
    assert report.page.title() == "Rules in <b> &amp;.csv · mrtool"


def test_many_rules_give_the_best_however_they_are_written(path, bucket):
    baskets = [[f"item {n}" for n in range(10) if (row + 1) % (n + 2)] for row in range(60)]
    result = mrtool.mine(baskets, min_count=1, confidence=0)
    result.write(path)
    text = path.read_text("utf-8")
    assert f"the best 5,000 of {3**10 - 2**11 + 1:,} rules by lift" in text
    assert len(text) < MOST_BYTES
    mrtool.mine(baskets, min_count=1, confidence=0, memory="8M", output=bucket / "r.html")
    assert bucket.get("r.html") == path.read_bytes()
    assert len(mrtool.mine(baskets, min_count=1, confidence=0, top=10**6, output=path)) == 20_000


def test_infinite_and_undefined_measures_sort(path, opened):
    baskets = [["all", "a", "b"], ["all", "a", "b"], ["all", "a"], ["all"]]
    mrtool.mine(baskets, min_count=1, max_length=2, measures="conviction", output=path)
    report = opened()
    for expected in (["inf", "1.50", "1.00", "1.00"], ["1.00", "1.00", "1.50", "inf"]):
        report.sort("conviction")
        assert [row[-1] for row in report.rows()] == [*expected, "-", "-"]


def test_an_empty_result_says_so(path, opened):
    mrtool.mine(GROCERIES, support="90%", output=path)
    report = opened()
    assert report.texts(".lead")[0].startswith("There are no rules")
    assert report.texts("h2") == ["How it was made"]


@pytest.mark.parametrize("target", ["itemsets", "closed", "maximal", "generators"])
def test_every_target_has_a_report(path, target):
    result = mrtool.mine(GROCERIES, target=target, support="3%", top=5, output=path)
    assert re.search(f"best 5 of {result.found} {target}.* by count", path.read_text("utf-8"))


def test_itemsets(path, opened):
    result = mrtool.mine(GROCERIES, target="closed", support="3%", sort="count")
    result.write(path)
    report, found = opened(), list(result)
    assert report.texts("#best .bartext") == [f"{x['support']:.2%}" for x in found[:20]]
    assert sum(map(int, report.texts("#sizes .bartext"))) == len(found)
    assert [row[0] for row in report.rows()] == [x["items"] for x in found[:25]]


def test_names_of_items_stay_text(path, opened):
    mrtool.mine([list(pair) for pair in itertools.pairwise(HOSTILE)], min_count=1, output=path)
    report = opened()
    assert set(map(str.strip, report.texts("#network .textpoint"))) == SHOWN
    assert set(report.texts(".item")) == SHOWN
    mrtool.mine([HOSTILE[:2], HOSTILE[:2]], min_count=1, top=1, output=path)
    report = opened()
    report.point_at("#scatter .point")
    assert report.tip("scatter")[:2] == [f"If: {HOSTILE[1]}", f"Then: {HOSTILE[0]}"]


def test_an_evaluation_with_a_grid(path, opened):
    grid = {"support": "1%,5%,20%", "confidence": "40%,80%"}
    found = api.evaluate(CUSTOMERS, label="left", folds=3, output=path, **grid)
    report = opened()
    counts = [str(count) for row in found.confusion for count in row]
    assert sorted(report.texts("#confusion .heatmap-label")) == sorted(counts)
    assert list(itertools.chain(*report.traces("confusion")[0]["text"])) == counts
    assert len(report.texts("#roc .scatterlayer .js-line")) == 3
    for name, curve in zip(found.classes, report.traces("roc")[1:], strict=True):
        area = np.trapezoid(curve["y"], curve["x"])
        assert area == pytest.approx(found.by_class[name]["roc_area"], abs=1e-3)
    rates = list(itertools.chain(*report.traces("grid")[0]["z"]))
    assert rates == pytest.approx([one.error_rate for one in found.grid])
    assert report.rows("grid")[0][:2] == [found.settings["support"], found.settings["confidence"]]
    assert "optimistic" in report.texts(".warning")[0]


def test_names_of_classes_stay_text(tmp_path, path, opened):
    names = [*HOSTILE, *map(str, range(100, 160))]
    rows = [[f"<i>{n}", name] for n, name in enumerate(names) for _ in range(3 + (name in HOSTILE))]
    table = write_table(tmp_path / "<u>.csv", [["<b>x", "</title>"], *rows])
    model = api.train(table, support="0.1%", confidence="50%")
    api.evaluate(table, model=model, output=path)
    report = opened()
    assert report.texts("h1") == ["Predicting “</title>”"]
    for ticks in (report.texts(f"#confusion .{axis}tick text") for axis in "xy"):
        assert len(ticks) == 60
        assert set(ticks) >= SHOWN
    assert "commonest 60 of 71 classes" in report.texts("#confusion .caption")[0]
    for name in ("%{x}", "<b>b</b>"):
        report.page.get_by_role("combobox").select_option(f"{name} (area 1.000)")
        assert report.texts("#roc .legendtext")[2:] == [f"{name} (area 1.000)"]
    assert not report.texts("#grid")
    api.show(model, output=path)
    report = opened()
    assert set(report.texts("#classes .ytick text")) >= SHOWN
    assert len(report.texts("#scatter .point")) == sum(any(x.counts) for x in model.rules)
    report.page.get_by_role("searchbox").fill("</script>")
    assert [row[1:] for row in report.rows()] == [
        ["<b>x = <i>2", "</title> = </script>", "4", "100.0%"]
    ]


def test_held_out_rows_of_one_class_have_no_curves(tmp_path, path, opened):
    train = write_table(tmp_path / "a.csv", [["x", "y"], *[["p", "yes"], ["q", "no"]] * 4])
    test = write_table(tmp_path / "b.csv", [["x", "y"], ["p", "yes"], ["q", "yes"]])
    api.evaluate(train, test=test, output=path)
    report = opened()
    assert "all of one class" in report.texts("#roc .caption")[0]
    assert report.rows("figures")[0] == ["Correct", "50.0000%", "1 of 2"]


def test_a_long_curve_is_thinned_and_keeps_its_area():
    own = np.linspace(0, 1, 50_000)
    tally = {"scores": np.arange(len(own)), "positives": own, "negatives": 1 - own}
    ((x, y),) = roc_curves(tally, 1)
    assert len(x) <= 402
    assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(y, x) == pytest.approx(5 / 6, abs=1e-3)


def test_a_sweep(path, opened):
    found = api.simulate(example="wordcount", nodes=[2, 4, 8], output=path)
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
    found = api.simulate(example="wordcount", set="ioSortMb=10,200", output=path)
    report = opened()
    seconds = sorted(run.seconds for run in found.runs)
    assert report.traces("runs")[0]["x"] == pytest.approx(seconds, rel=1e-5)


def test_one_run_that_fails_with_hostile_names(path, opened):
    cluster = {"machines": [{"hostName": name} for name in HOSTILE]}
    job = mrtool_sim.example("wordcount")[1] | {"jobName": "<b>%{x}</script>"}
    with pytest.raises(RunError):
        api.simulate(job, cluster=cluster | {"faults": {"taskFailureRate": 0.9}}, output=path)
    report = opened()
    assert set(report.texts("#timeline .ytick text")) == SHOWN
    assert "failed or killed" in report.texts("#timeline .legendtext")
    assert report.texts(".warning")[0].startswith("<b>%{x}</script> failed")
    assert report.rows("jobs")[0][0] == "<b>%{x}</script>"
    assert not report.texts("#nodes .plot")
    assert "--nodes 2,4,8" in report.texts("#nodes .caption")[0]


def test_a_large_timeline_shows_the_slots_in_use(path, opened):
    run = api.simulate(example="wordcount").fastest
    hosts = [run.hosts[0]._replace(name=f"h{n}", slots=200) for n in range(2000)]
    half = run.timeline[0]._replace(kind="map", started=0, ended=run.seconds / 2)
    timeline = [half._replace(host=host.name) for host in hosts] * 100
    found = mrtool_sim.Sweep([{}], [replace(run, hosts=hosts, timeline=timeline)])
    path.write_bytes(render(simulation_page(found, Provenance("simulate", [], {}))))
    report = opened()
    assert report.traces("timeline")[0]["z"] == [[0.5] * 100 + [0] * 100] * 40
    assert len(report.texts("#timeline .hm image")) == 1
    assert "200,000" in report.texts("#timeline .caption")[0]


def test_the_policy_stops_requests_and_other_scripts(browser, path):
    mrtool.mine([["a"]], min_count=1, output=path)
    with browser.new_context(offline=True) as context:
        (page := context.new_page()).goto(path.as_uri())
        refused = page.evaluate(
            """() => new Promise(done => {
                const seen = [];
                document.onsecuritypolicyviolation = event =>
                    seen.push(event.effectiveDirective) == 2 && done(seen.sort());
                setTimeout(done, 20000, seen);
                document.body.append(Object.assign(document.createElement("script"), {text: "1"}));
                fetch("data:,").catch(() => {});
            })"""
        )
    assert refused == ["connect-src", "script-src-elem"]


@pytest.mark.parametrize(
    "call",
    [
        lambda path: api.predict("no-model.json", "no-rows.csv", output=path),
        lambda path: api.recommend("no-rules.csv", "no-baskets.csv", output=path),
        lambda path: api.estimate("no-baskets.csv", output=path),
        lambda path: api.simulate(example="wordcount", timeline=path),
        lambda path: api.simulate(example="wordcount", write=path.parent / "w", output=path),
        lambda path: api.generate(path),
        lambda path: api.mine("no-baskets.csv", output=f"{path}/"),
        lambda path: api.mine("no-baskets.csv", output=f"{path.parent}/parts/", format="html"),
    ],
    ids=["predict", "recommend", "estimate", "timeline", "write", "generate", "folder", "parts"],
)
def test_what_has_no_report_refuses_before_reading(path, call):
    with pytest.raises(UsageError, match=r"(cannot be |not \.|no |an )html"):
        call(path)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize(("name", "expected"), [("r.csv", []), ("r.html", ["jinja2"])])
def test_only_a_report_imports_jinja_and_none_imports_plotly(tmp_path, name, expected):
    code = f"""import sys, mrtool
mrtool.mine([["a", "b"]], min_count=1, output="{name}")
print(*sorted({{"jinja2", "plotly"}} & set(sys.modules)))"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True
    )
    assert done.stdout.decode().split() == expected
