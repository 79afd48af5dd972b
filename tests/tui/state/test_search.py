"""The language of the explorer's search."""

import json

import pytest

from mrtool.tui.load import load
from mrtool.tui.state.result_table import POSITION, ViewSettings

RULES = [
    (["ham"], ["white bread"]),
    (["hamburger meat"], ["Baker\u2019s  yeast"]),
    (["salt, fine", '12" ruler'], ["ham"]),
    (['tape 2", red'], ["a => b", "!sale"]),
]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "rules.json"
    rules = [{"antecedent": left, "consequent": right, "confidence": 1} for left, right in RULES]
    path.write_text(json.dumps(rules))
    return load(str(path))


@pytest.mark.parametrize(
    ("search", "rows"),
    [
        ("ham", [0, 1, 2]),
        ('"ham"', [0, 2]),
        ("\u201c HAM \u201d", [0, 2]),
        ('"ham', [0, 1, 2]),
        ('"bread"', []),
        ('ham, ! "ham"', [1]),
        ('"ham" =>', [0]),
        ('=>"ham"', [2]),
        ('ham => !"white   bread"', [1]),
        ("baker's yeast", [1]),
        ('"BAKER\u2018S\u00a0 YEAST"', [1]),
        ('"salt, fine", "ham"', [2]),
        ('"salt"', []),
        ("12\u201d", [2]),
        ('"12" ruler"', [2]),
        ('"tape 2", red" => "a => b"', [3]),
        ('"!sale"', [3]),
        (' , ! , "" => ', [0, 1, 2, 3]),
    ],
)
def test_a_search_finds_its_rows(table, search, rows):
    assert table.matching_rows(ViewSettings(POSITION, search)).tolist() == rows
