"""Findings on what comes next are silent on each kind of chance, and show what was planted."""

import random
from itertools import pairwise

import pytest

import mrtool
from mrtool.tui.load import load
from mrtool.tui.state.explanation import ResultExplanation
from tests.conftest import ROOT
from tests.support.histories import (
    order_lines,
    pairs_of,
    plain_histories,
    plant_sequence,
    visits_of,
)

VISITS = ROOT / "fixtures/visits.csv"


def find(visits, **options):
    return mrtool.mine(order_lines(visits), target="next", workers=1, **options)


def leads(findings):
    return [(*one["antecedent"], *one["consequent"]) for one in findings]


def tastes(histories, generator):
    for baskets in histories[:80]:
        for basket in baskets:
            basket.update(item for item in "xy" if generator.random() < 0.5)


def habits_of_a_few(histories, generator):
    histories += [[{"xyz"[visit % 3]} for visit in range(300)] for _ in range(3)]


def y_sells_with_x_and_is_bought_again(histories, generator):
    for first, second in (pair for baskets in histories for pair in pairwise(baskets)):
        if generator.random() < 0.15:
            first.update("xy")
            second.add("y")


def x_sells_with_y_and_is_bought_again(histories, generator):
    for baskets in histories:
        has_x = generator.random() < 0.3
        for basket in baskets:
            basket.update(generator.choice(["x", "xy"]) if has_x else "")
            has_x = generator.random() < (0.65 if has_x else 0.15)


def a_small_basket_and_then_a_large_one(histories, generator):
    names = [f"i{number}" for number in range(25)]
    for baskets in histories:
        baskets[:] = [set(generator.sample(names, size)) for size in (1, 3, 15)]


@pytest.mark.parametrize(
    "change",
    [
        tastes,
        habits_of_a_few,
        y_sells_with_x_and_is_bought_again,
        x_sells_with_y_and_is_bought_again,
        a_small_basket_and_then_a_large_one,
    ],
)
def test_a_dull_explanation_gives_no_finding(change):
    histories = plain_histories(0)
    change(histories, random.Random(0))
    assert leads(find(visits_of(histories))) == []


def test_one_season_after_another_gives_no_finding():
    visits = visits_of(plain_histories(0, customers=1000))
    generator = random.Random(0)
    for _, day, basket in visits:
        if 100 <= day < 120 and generator.random() < 0.8:
            basket.add("x" if day < 110 else "y")
    assert leads(find(visits, min_count=50, max_length=2, confidence="30%", min_lift=5)) == [
        ("x", "y")
    ]
    assert leads(find(visits)) == []


def test_two_receipts_of_one_visit_are_no_sequence():
    visits = visits_of(plain_histories(0))
    for customer, day, _ in visits[::10]:
        visits += [(customer, day + 0.5, {"deposit"}), (customer, day + 0.501, {"petrol"})]
    assert leads(find(visits)) == []


@pytest.fixture(scope="module")
def planted():
    histories = plain_histories(1, customers=600)
    plant_sequence(histories, "printer", "ink")
    plant_sequence(histories, "camera", "i12", share=0.06)
    tastes(histories, random.Random(0))
    for basket in (basket for baskets in histories[::3] for basket in baskets):
        basket.update(["cable"] if "printer" in basket else [])
    return visits_of(histories)


def test_planted_sequences_come_first_and_each_only_once(planted):
    printer, camera = findings = list(find(planted))
    assert leads(findings) == [("printer", "ink"), ("camera", "i12")]
    assert (printer["group"], camera["group"]) == (["printer", "ink", "cable"], ["camera", "i12"])
    assert leads(printer["rules"]) == [("printer", "ink"), ("cable", "ink")]

    pairs = pairs_of(planted)
    inks = ["ink" in second for first, second in pairs if "printer" in first]
    everyone = sum("ink" in second for _, second in pairs) / len(pairs)
    assert printer["count"] == sum(inks) > 2 * printer["expected"]
    assert printer["evidence"] == (
        f"After {len(inks)} orders with printer, the customer's next one had ink "
        f"{sum(inks) / len(inks):.0%} of the time, against {everyone:.1%} after all orders"
    )


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"consequent": "i12"}, [("camera", "i12")]),
        ({"exclude": "printer", "where": "lift>8"}, [("cable", "ink")]),
        ({"holdout": "20%", "top": 1, "where": "holdout_lift>5"}, [("printer", "ink")]),
    ],
)
def test_a_question_narrows_the_findings(planted, options, wanted):
    assert leads(find(planted, **options)) == wanted


def test_two_visits_on_the_same_two_days_are_enough():
    histories = plain_histories(2, visits=(2, 2))
    plant_sequence(histories, "printer", "ink", share=0.2)
    visits = [(f"c{n}", day, one[day]) for n, one in enumerate(histories) for day in (0, 1)]
    assert leads(find(visits)) == [("printer", "ink")]


def test_the_findings_do_not_depend_on_the_budget(planted):
    assert list(find(planted, memory="2M", split_size="16K")) == list(find(planted))


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "xlsx"])
def test_saved_findings_serve_the_explorer_and_recommend(tmp_path, suffix):
    path = tmp_path / f"next.{suffix}"
    mrtool.mine(VISITS, target="next", workers=1, output=path)
    explanation = ResultExplanation(load(str(path)).rules_behind(0), 0)
    assert "are followed by one with" in explanation.sentence()
    assert mrtool.recommend(path, [["printer"]], top=1)["item"].to_pylist() == ["ink"]


def test_a_report_explains_pairs_and_has_the_repeat_rates(tmp_path):
    mrtool.mine(VISITS, target="next", workers=1, output=tmp_path / "next.html")
    text = (tmp_path / "next.html").read_text("utf-8")
    assert "Bought again" in text
    assert "Left out 40 baskets with no customer" in text
    assert "go together" not in text
