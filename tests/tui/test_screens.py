"""The screens, through Textual's pilot."""

import asyncio
import csv
import json
import random
import re
import threading

import pytest

import mrtool
from mrtool.mining.measures import MEASURES
from mrtool.tui.load import load
from mrtool.tui.screens.explorer import Explorer
from mrtool.tui.state import thresholds
from mrtool.tui.state.explanation import Meaning
from mrtool.tui.state.result_table import Choice
from mrtool.tui.view import app_for
from tests.conftest import GROCERIES, ROOT

CUSTOMERS = ROOT / "fixtures/customers.csv"
ASK = {"support": "1%", "workers": 1}


def screens(path, *presses, size=(80, 24)):
    """The text on the screen after each run of keys."""

    async def play():
        app, seen = app_for(str(path)), []
        async with app.run_test(size=size, notifications=True) as pilot:
            for keys in presses:
                await pilot.press(*keys)
                await pilot.pause()
                await app.workers.wait_for_complete()
                await pilot.pause()
                seen.append("\n".join(one.text for one in app.screen._compositor.render_strips()))
        return seen

    return asyncio.run(play())


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    path = tmp_path_factory.mktemp("screens") / "rules.csv"
    mrtool.mine(GROCERIES, **ASK, output=path)
    return path


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "parquet", "csv.gz/"])
def test_every_measure_and_the_table_follow_from_the_usual_columns(tmp_path, suffix):
    mrtool.mine(GROCERIES, **ASK, output=f"{tmp_path}/rules.{suffix}")
    shelf = load(f"{tmp_path}/rules.{suffix}")
    expected = mrtool.mine(GROCERIES, **ASK, measures="all").to_arrow().to_pydict()
    for name in MEASURES["rules"]:
        assert shelf.values(name).tolist() == expected[name]
    baskets = [set(row) for row in csv.reader(GROCERIES.read_text().splitlines())]
    for row in range(0, len(shelf), 40):
        left, right = (set(expected[side][row]) for side in ("antecedent", "consequent"))
        cells = [(left <= basket, right <= basket) for basket in baskets]
        counts = [[cells.count((a, b)) for b in (True, False)] for a in (True, False)]
        assert [line[:2] for line in Meaning(shelf, row).table()[:2]] == counts


@pytest.mark.parametrize("seed", range(20))
def test_a_choice_gives_what_brute_force_does(rules, seed):
    generator, shelf = random.Random(seed), load(str(rules))
    rows = list(mrtool.mine(GROCERIES, **ASK, measures="all"))
    wanted, barred = generator.sample(["MILK", "to", "e", "coffee", "b"], 2)
    side, sort = generator.choice([None, 0, 1]), generator.choice(["lift", "count", "imbalance"])
    search = {None: "{}, !{}", 0: "{}, !{} =>", 1: "=> {},! {}"}[side].format(wanted, barred)
    least = generator.choice(rows)["confidence"]

    def is_kept(row):
        sides = [row["antecedent"], row["consequent"]]
        text = "|".join(sides[0] + sides[1] if side is None else sides[side]).lower()
        return wanted.lower() in text and barred.lower() not in text and row["confidence"] >= least

    sign = 1 if sort == "imbalance" else -1
    order = sorted(range(len(rows)), key=lambda n: (sign * rows[n][sort], -rows[n]["count"]))
    chosen = shelf.chosen(Choice(sort, search, {"confidence": least}))
    assert chosen.tolist() == [n for n in order if is_kept(rows[n])]


@pytest.mark.parametrize("name", ["count", "confidence", "lift", "fisher_p"])
def test_a_threshold_moves_through_round_numbers_and_back(rules, name):
    shelf, limit, sizes = load(str(rules)), None, []
    while (stricter := thresholds.moved(name, shelf.values(name), limit, 1)) != limit:
        limit = stricter
        sizes.append(len(shelf.chosen(Choice(name, "", {name: limit}))))
    assert len(shelf) > sizes[0] > sizes[-1] > 0
    assert sizes == sorted(sizes, reverse=True)
    for _ in sizes:
        limit = thresholds.moved(name, shelf.values(name), limit, -1)
    assert limit is None


def test_a_search_may_end_while_its_screen_is_being_closed(rules):
    class SlowToClose(Explorer):
        async def on_unmount(self):
            may_end.set()
            await asyncio.sleep(0.3)

    async def play():
        app = app_for(str(rules))
        async with app.run_test() as pilot:
            await app.push_screen(SlowToClose(shelf, "rules"))
            await pilot.pause()
            await app.pop_screen()
            await pilot.pause()

    shelf, may_end = load(str(rules)), threading.Event()
    chosen = shelf.chosen
    shelf.chosen = lambda choice: may_end.wait(10) and chosen(choice)
    asyncio.run(play())


def test_searching_narrowing_opening_and_exporting(rules, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "selection.csv").write_text("precious")
    first, found, refused, narrowed, opened, asked, _, last = screens(
        rules,
        [],
        ["slash", *"gin =>", "enter"],
        ["t", "=", *"90", "enter"],
        ["%", "enter"],
        ["enter"],
        ["escape", "x", "enter"],
        ["enter"],
        ["escape", "end"],
    )
    assert "488 rules" in first
    assert "Search s Sort x Export esc Back q Quit" in first.splitlines()[-1]
    assert " of 488 rules" in found
    assert "write it like 0.6 or 60%" in refused
    assert "[confidence ≥ 90%]" in narrowed
    assert "Of the 50 baskets with gin, 50 (100%) also have tonic water" in opened
    assert "selection.csv exists" in asked
    ask = {"antecedent": "*gin*", "confidence": "90%", "sort": "lift"}
    mrtool.mine(GROCERIES, **ASK, **ask, output=tmp_path / "expected.csv")
    exported, expected = ((tmp_path / f"{x}.csv").read_text() for x in ("selection", "expected"))
    assert sorted(exported.splitlines()) == sorted(expected.splitlines())
    assert last.splitlines()[-4].startswith(">")


def test_marked_rules_are_exported_alone(rules, tmp_path):
    keys = (
        ["s", "home", "enter"],
        ["space", "down", "space", "x"],
        [*f"{tmp_path}/a.jsonl", "enter"],
    )
    assert "Export the 2 rules that you have marked" in screens(rules, *keys)[1]
    counts = sorted((one["count"] for one in mrtool.mine(GROCERIES, **ASK)), reverse=True)
    exported = [
        json.loads(line)["count"] for line in (tmp_path / "a.jsonl").read_text().splitlines()
    ]
    assert sorted(exported) == [counts[2], counts[0]]


def test_a_rounded_file_says_that_its_counts_are_rough(rules, tmp_path):
    rounded = re.sub(r"\d+\.\d+", lambda x: f"{float(x[0]):.2f}", rules.read_text())
    (tmp_path / "rounded.csv").write_text(rounded)
    assert "rough" in Meaning(load(str(tmp_path / "rounded.csv")), 0).sentence()
    assert "rough" not in Meaning(load(str(rules)), 0).sentence()


def test_names_stay_text(tmp_path):
    names = ["[red]a[/]", "\x1b[31m茶茶"]
    mrtool.mine([names], min_count=1, output=tmp_path / "[b]r.jsonl")
    for screen in screens(tmp_path / "[b]r.jsonl", [], ["enter"], size=(200, 24)):
        assert all(text in screen for text in ("[red]a[/]", "\\u001b[31m茶茶", "[b]r.jsonl"))


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ({"target": "closed", "output": "a.csv"}, "baskets of the 2,500"),
        ({"target": "itemsets", "output": "a.fimi"}, "baskets have whole milk"),
        ({"output": "a.fimi"}, "of the baskets with"),
        ({"holdout": "20%", "output": "a.parquet"}, "holdout_lift"),
        ({"support": "99%", "output": "a.csv"}, "Nothing matches"),
        ({"support": "99%", "output": "a.jsonl"}, "Nothing matches"),
    ],
)
def test_other_results_open_and_export(tmp_path, monkeypatch, options, sentence):
    monkeypatch.chdir(tmp_path)
    mrtool.mine(GROCERIES, **ASK | options)
    keys = ["right", "left", "enter"], ["escape", "x", *f"b{options['output'][1:]}", "enter"]
    assert sentence in screens(options["output"], *keys)[0]
    assert len(load(f"b{options['output'][1:]}")) == len(load(options["output"]))


@pytest.mark.parametrize("learner", ["mrmcar", "boosted", "compact"])
def test_a_model_shows_its_rules_in_order(tmp_path, learner):
    model = mrtool.train(CUSTOMERS, tmp_path / "m.json", label="left", learner=learner)
    listed, opened, last = screens(tmp_path / "m.json", [], ["enter"], ["escape", "end"])
    assert listed.splitlines()[4].split()[:2] == [">", "1"]
    assert f"Of the {sum(model.rules[0].counts)} training rows behind this rule" in opened
    assert ("ALWAYS" if learner == "boosted" else "OTHERWISE") in last


def test_a_run_is_replayed_to_any_moment(tmp_path):
    events, log = [], tmp_path / "log"
    ask = {"algorithm": "mrapriori", "memory": "2M", "max_length": 3}
    mrtool.mine(GROCERIES, **ASK, **ask, events=log, listeners=[events.append])
    end, start, again = screens(log, ["end"], ["home", "left"], ["end"], size=(80, 30))
    level = [one for one in events if type(one).__name__ == "LevelFinished"][1]
    row = next(line for line in end.splitlines() if "Level 2" in line).split()
    figures = [f"{n:,}" for n in (level.lines, 81, level.candidates, level.items)]
    assert [word for word in row[2:-2] if word[0].isdigit()] == figures
    assert f"Spills    {sum(type(one).__name__ == 'Spilled' for one in events)} (" in end
    assert all(text in end for text in ("Finished in", " of 2M", "driver", "Found 363 rules"))
    assert "Paused" in start
    assert "Level 2" not in start
    assert again.splitlines()[:-2] == end.splitlines()[:-2]


def test_a_failed_run_shows_why_even_from_a_log_that_is_cut_short(tmp_path):
    with pytest.raises(mrtool.LimitError):
        mrtool.mine(GROCERIES, **ASK, max_results=5, events=tmp_path / "log")
    with open(tmp_path / "log", "a") as log:
        log.write('{"event":"from_the_future","time":1}\n{"event":"job_st')
    (end,) = screens(tmp_path / "log", ["end"])
    assert "Failed after" in end
    assert "--max-results" in end


@pytest.mark.parametrize("classes", [3, 90])
def test_an_evaluation_shows_folds_confusion_and_the_grid(tmp_path, classes):
    rows = [
        {"a": f"v{n % classes}", "b": n % 2, "y": f"c{n % 7 and n % classes}"} for n in range(400)
    ]
    grid = {"support": "0.5%,40%", "confidence": "10%,99%", "folds": 3}
    found = mrtool.evaluate(rows, **grid, events=tmp_path / "log", workers=1)
    (end,) = screens(tmp_path / "log", ["end"], size=(80, 24 if classes == 3 else 120))
    assert f"{found.error_rate:.2%} wrong, kappa {found.kappa:.3f}" in end
    assert all(f"{one.error_rate:.1%}" in end.partition("each setting")[2] for one in found.grid)
    if classes == 3:
        line = next(line for line in end.splitlines() if f"2 {found.classes[1]} " in line)
        assert line.split()[-3:] == list(map(str, found.confusion[1]))


def test_a_large_cluster_fits_and_plays(tmp_path):
    cluster = {"nodes": 1460, "nodesPerRack": 40}
    job = {"numberOfMappers": 1500, "numberOfReducers": 0, "data": {"size": 1e12, "records": 1e10}}
    run = mrtool.simulate(job, cluster=cluster, events=tmp_path / "log").fastest
    tenths = round(5 * sum(run.jobs[0].phases["map"]) / run.seconds)
    paused, moved = screens(tmp_path / "log", ["space", str(tenths)], ["right", "]", "down", "+"])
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
    first, second = screens(tmp_path / "log", ["5"], ["n"], size=size)
    assert ("Run 1 of 2" in first, "Run 2 of 2" in second) == (True, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tea,jam\n", "so it is not rules; give results of mine, a model"),
        ('{"event":"job_started","time":1,"name":5}\n', "line 1: this is not an event"),
        ('{"event":"unheard_of","time":1}\n', "has no event"),
        ('{"format":"mrtool-model"}', "damaged"),
    ],
)
def test_other_files_are_refused(cli, tmp_path, text, message):
    (tmp_path / "file").write_text(text)
    assert message in cli("view", "file", status=2).stderr
