"""Searching, filtering and sorting results in memory."""

import random

import pytest

import mrtool
from mrtool.tui.load import load
from mrtool.tui.state.result_table import ViewSettings
from tests.conftest import GROCERIES
from tests.support.screens import OPTIONS


@pytest.mark.parametrize("seed", range(20))
def test_a_view_gives_what_brute_force_does(rules, seed):
    generator, table = random.Random(seed), load(str(rules))
    rows = list(mrtool.mine(GROCERIES, **OPTIONS, measures="all"))
    wanted, barred = generator.sample(["MILK", "to", "e", "coffee", "b"], 2)
    side, sort = generator.choice([None, 0, 1]), generator.choice(["lift", "count", "imbalance"])
    search = {None: "{}, !{}", 0: "{}, !{} =>", 1: "=> {},! {}"}[side].format(wanted, barred)
    min_confidence = generator.choice(rows)["confidence"]

    def is_kept(row):
        sides = [row["antecedent"], row["consequent"]]
        text = "|".join(sides[0] + sides[1] if side is None else sides[side]).lower()
        return (
            wanted.lower() in text
            and barred.lower() not in text
            and row["confidence"] >= min_confidence
        )

    sign = 1 if sort == "imbalance" else -1
    order = sorted(range(len(rows)), key=lambda n: (sign * rows[n][sort], -rows[n]["count"]))
    matching_rows = table.matching_rows(ViewSettings(sort, search, {"confidence": min_confidence}))
    assert matching_rows.tolist() == [n for n in order if is_kept(rows[n])]
