"""The search box and the filters of a report."""

import pytest

import mrtool
from tests.conftest import GROCERIES

pytestmark = pytest.mark.xdist_group("browser")

RULES = [
    ("ham", "bread"),
    ("hamburger meat", "ketchup"),
    ("bread", "ham hock"),
    ("salt, fine", "Baker\u2019s  yeast"),
    ('7" frame', '12", red'),
    ("Weißbier", "a=>b"),
]
SEARCHES = {
    "ham": [0, 1, 2],
    '"ham"': [0],
    "\u201c HAM \u201d": [0],
    '"ham': [0, 1, 2],
    "ham, bread": [0, 2],
    "ham bread": [],
    "ham, !bread": [1],
    'ham, ! "ham"': [1, 2],
    "ham =>": [0, 1],
    "=> ham": [2],
    '"bread"=>ham': [2],
    "ham => !bread": [1],
    '"salt, fine"': [3],
    '"salt"': [],
    "baker's yeast": [3],
    "hamburger    meat": [1],
    "7\u201d": [4],
    '"7" frame" => "12", red"': [4],
    'WEISS => "a=>b"': [5],
    " , ! , ": [0, 1, 2, 3, 4, 5],
    "100": [],
}


def test_the_language_of_a_search(path, opened):
    mrtool.mine([list(rule) for rule in RULES], min_count=1, output=path)
    report = opened()
    for search, expected in SEARCHES.items():
        shown = [(row[0][0], row[1][0]) for row in report.search(search)]
        assert [n for n, rule in enumerate(RULES) if rule in shown] == expected, search


def test_filters_keep_measures_between_limits(path, opened):
    rules = list(mrtool.mine(GROCERIES, support="1%"))
    mrtool.mine(GROCERIES, support="1%", output=path)
    report = opened()
    report.limit("confidence at least", "80%")
    report.limit("lift at most", "12,5")
    report.limit("count at most", "1,000")
    kept = [x for x in rules if x["confidence"] >= 0.8 and x["lift"] <= 12.5]
    assert report.status().endswith(f" of {len(kept)} that match")
    report.limit("support at least", "lots")
    assert report.status().endswith(f" of {len(kept)} that match")
    assert "“lots” is not a number" in report.texts("#results summary")[0]
    item = kept[0]["consequent"][0]
    count = sum(item in x["consequent"] for x in kept)
    report.search(f'=> "{item}"')
    assert report.status().endswith(f" of {count} that match")
    report.page.get_by_role("button", name="Clear").click()
    assert report.status() == f"1 to 25 of {len(rules)}"


def test_a_shortened_report_says_what_was_searched(path, opened):
    result = mrtool.mine(GROCERIES, support="1%", top=5, output=path)
    report = opened()
    assert not report.search("no such thing")
    assert f"Only the best 5 of {result.found} rules were searched" in report.status()
