"""A workbook of results opens again."""

import random

import pytest

import mrtool
from mrtool.api.run import start_run
from mrtool.errors import InputError
from mrtool.mining.saved.workbook import findings_with_rules
from mrtool.mining.saved.workbook_layout import ITEM_SEPARATOR, parse_items, spell_item
from mrtool.options.run import RunOptions
from mrtool.readers.sources import examine
from mrtool.tui.load import load_results
from tests.conftest import GROCERIES

NAMES = [
    "salt, fine",
    "a,b",
    '"x',
    'y"',
    "=1",
    "007",
    "1e5",
    "inf",
    "NA",
    "a\tb",
    r"a\u0009b",
    "[é]",
]


def test_any_names_can_be_told_apart():
    rng = random.Random(0)
    for _ in range(3000):
        names = ["".join(rng.choices('a, "\\\n\x1f\xa0', k=rng.randint(1, 4))) for _ in range(3)]
        assert parse_items(ITEM_SEPARATOR.join(map(spell_item, names))) == names


@pytest.mark.parametrize("name", ["rules.xlsx", "rules.xlsx.gz"])
def test_recommend_gives_the_same_from_a_workbook(tmp_path, name):
    rules = mrtool.mine([NAMES, ["z"]], min_count=1, max_length=3, measures="conviction")
    rules.write(tmp_path / name)
    baskets = [[one] for one in NAMES]
    found = mrtool.recommend(tmp_path / name, baskets, top=20, sort="conviction")
    assert len(found) == len(NAMES) * (len(NAMES) - 1)
    assert found == mrtool.recommend(rules, baskets, top=20, sort="conviction")


@pytest.mark.parametrize(("target", "min_count"), [("rules", 1), ("itemsets", 1), ("rules", 9)])
def test_view_opens_it(tmp_path, target, min_count):
    path = tmp_path / "out.xlsx"
    result = mrtool.mine([NAMES[:3], ["z"]], min_count=min_count, target=target, output=path)
    table = load_results(str(path))
    assert (table.kind, len(table)) == (target, len(result))


def test_findings_open_with_the_rules_behind_them(tmp_path):
    path = tmp_path / "findings.xlsx"
    findings = mrtool.mine(GROCERIES, workers=1)
    findings.write(path)
    columns = ["basket", "item", "antecedent"]
    from_file, direct = (mrtool.recommend(one, GROCERIES) for one in (path, findings))
    assert from_file.select(columns) == direct.select(columns)
    with start_run(RunOptions()) as runner:
        records = list(findings_with_rules(examine(str(path), runner), runner))
    assert [[rule["antecedent"] for rule in one["rules"]] for one in records] == [
        [rule["antecedent"] for rule in one["rules"]] for one in findings
    ]


def test_names_that_were_cut_short_are_refused(tmp_path):
    mrtool.mine([["x" * 20_000, "y" * 20_000, "z"]], min_count=1, output=tmp_path / "rules.xlsx")
    with pytest.raises(InputError, match=r"sheet Rules, row \d+: .* cut short; save rules with"):
        mrtool.recommend(tmp_path / "rules.xlsx", [["z"]])


def test_another_commands_workbook_is_not_rules(tmp_path):
    mrtool.simulate(example="wordcount", output=tmp_path / "out.xlsx")
    with pytest.raises(InputError, match="so it is not rules"):
        mrtool.recommend(tmp_path / "out.xlsx", [["z"]])
