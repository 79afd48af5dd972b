"""The explorer, through Textual's pilot."""

import asyncio
import json
import threading

import pytest

import mrtool
from mrtool.tui.load import load
from mrtool.tui.screens.explorer import Explorer
from mrtool.tui.view import app_for
from tests.conftest import GROCERIES
from tests.support.screens import CUSTOMERS, OPTIONS, screen_texts


def test_a_search_may_end_while_its_screen_is_being_closed(rules):
    class SlowToClose(Explorer):
        async def on_unmount(self):
            may_end.set()
            await asyncio.sleep(0.3)

    async def play():
        app = app_for(str(rules))
        async with app.run_test() as pilot:
            await app.push_screen(SlowToClose(table, "rules"))
            await pilot.pause()
            await app.pop_screen()
            await pilot.pause()

    table, may_end = load(str(rules)), threading.Event()
    matching_rows = table.matching_rows
    table.matching_rows = lambda choice: may_end.wait(10) and matching_rows(choice)
    asyncio.run(play())


def test_searching_narrowing_opening_and_exporting(rules, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "selection.csv").write_text("precious")
    first, found, refused, narrowed, opened, asked, _, last = screen_texts(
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
    options = {"antecedent": "*gin*", "confidence": "90%", "sort": "lift"}
    mrtool.mine(GROCERIES, **OPTIONS, **options, output=tmp_path / "expected.csv")
    exported, expected = ((tmp_path / f"{x}.csv").read_text() for x in ("selection", "expected"))
    assert sorted(exported.splitlines()) == sorted(expected.splitlines())
    assert last.splitlines()[-4].startswith(">")


def test_marked_rules_are_exported_alone(rules, tmp_path):
    keys = (
        ["s", "home", "enter"],
        ["space", "down", "space", "x"],
        [*f"{tmp_path}/a.jsonl", "enter"],
    )
    assert "Export the 2 rules that you have marked" in screen_texts(rules, *keys)[1]
    counts = sorted((one["count"] for one in mrtool.mine(GROCERIES, **OPTIONS)), reverse=True)
    exported = [
        json.loads(line)["count"] for line in (tmp_path / "a.jsonl").read_text().splitlines()
    ]
    assert sorted(exported) == [counts[2], counts[0]]


def test_names_stay_text(tmp_path):
    names = ["[red]a[/]", "\x1b[31m茶茶"]
    mrtool.mine([names], min_count=1, output=tmp_path / "[b]r.jsonl")
    for screen in screen_texts(tmp_path / "[b]r.jsonl", [], ["enter"], size=(200, 24)):
        assert all(text in screen for text in ("[red]a[/]", "\\u001b[31m茶茶", "[b]r.jsonl"))


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ({"target": "closed", "output": "a.csv"}, "baskets of the 2,500"),
        ({"target": "itemsets", "output": "a.fimi"}, "baskets have whole milk"),
        ({"output": "a.fimi"}, "of the baskets with"),
        ({"holdout": "20%", "output": "a.parquet"}, "holdout_lift"),
        ({"support": "99%", "output": "a.csv"}, "found nothing"),
        ({"support": "99%", "output": "a.jsonl"}, "found nothing"),
    ],
)
def test_other_results_open_and_export(tmp_path, monkeypatch, options, sentence):
    monkeypatch.chdir(tmp_path)
    mrtool.mine(GROCERIES, **OPTIONS | options)
    keys = ["right", "left", "enter"], ["escape", "x", *f"b{options['output'][1:]}", "enter"]
    assert sentence in screen_texts(options["output"], *keys)[0]
    assert len(load(f"b{options['output'][1:]}")) == len(load(options["output"]))


@pytest.mark.parametrize("learner", ["mrmcar", "boosted", "compact"])
def test_a_model_shows_its_rules_in_order(tmp_path, learner):
    model = mrtool.train(CUSTOMERS, tmp_path / "m.json", label="left", learner=learner)
    listed, opened, last = screen_texts(tmp_path / "m.json", [], ["enter"], ["escape", "end"])
    assert "rows of customers.csv" in listed.splitlines()[1]
    assert listed.splitlines()[5].startswith("Most important: ")
    assert listed.splitlines()[9].split()[:2] == [">", "1"]
    assert f"Of the {sum(model.rules[0].counts)} training rows behind this rule" in opened
    assert ("ALWAYS" if learner == "boosted" else "OTHERWISE") in last


def test_a_click_on_a_heading_sorts_and_a_double_click_opens(rules):
    def lines(app):
        return [strip.text for strip in app.screen._compositor.render_strips()]

    async def play():
        app = app_for(str(rules))
        async with app.run_test(size=(80, 24)) as pilot:

            async def click(x, y, times=1):
                await pilot.click("#results", offset=(x, y), times=times)
                await app.workers.wait_for_complete()
                await pilot.pause()

            await app.workers.wait_for_complete()
            await pilot.pause()
            await click(lines(app)[3].index("count"), 0)
            assert "↓count" in lines(app)[3]
            count = lines(app)[5].split()[-3]
            await click(5, 2, times=2)
            assert f", {count} (" in " ".join(lines(app))

    asyncio.run(play())
