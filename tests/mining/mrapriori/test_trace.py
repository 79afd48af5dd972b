"""The tables of `--trace` are those of the worked example in the thesis's chapter 4."""

import re

import pytest

import mrtool
from tests.conftest import ROOT

BASKETS = (ROOT / "fixtures" / "thesis.txt").read_text()


@pytest.fixture
def trace(cli):
    options = ["--support", "3/9", "--algorithm", "mrapriori", "--trace", "--quiet"]
    tables = {}
    for line in cli("mine", "-", *options, stdin=BASKETS.encode()).stderr.splitlines():
        if line.startswith(" "):
            tables[list(tables)[-1]].update([line.split(maxsplit=1)])
        else:
            tables[line] = {}
    return tables


def ids_by_line(space):
    return {int(line): set(re.findall(r"\(.*?\)\d+", ids)) for line, ids in space.items()}


def test_table_4_4_names_each_item_by_its_column_and_first_line(trace):
    assert trace["Items"] == {"(1)1": "I1", "(2)1": "I2", "(3)1": "I3", "(4)2": "I4", "(5)3": "I5"}
    ids = {name: text for text, name in trace["Items"].items()}
    lines = [{ids[name] for name in line.split()} for line in BASKETS.splitlines()]
    assert ids_by_line(trace["Line space 0"]) == dict(enumerate(lines, 1))


def test_table_4_5_is_item_space(trace):
    assert trace["Item space 1"] == {
        "(1)1": "1, 4, 5, 7, 8, 9",  # the thesis leaves line 7 out by mistake
        "(2)1": "1, 2, 3, 4, 6, 8, 9",
        "(3)1": "1, 8  (dropped)",
        "(4)2": "2, 4  (dropped)",
        "(5)3": "3, 5, 6, 7, 8, 9",
    }


def test_table_4_6_has_lost_two_items_and_a_line(trace):
    one, two, five = "(1)1", "(2)1", "(5)3"
    assert ids_by_line(trace["Line space 1"]) == (
        dict.fromkeys([1, 4], {one, two})  # noqa: RUF024
        | dict.fromkeys([3, 6], {two, five})  # noqa: RUF024
        | dict.fromkeys([5, 7], {one, five})  # noqa: RUF024
        | dict.fromkeys([8, 9], {one, two, five})  # noqa: RUF024
    )
    assert trace["Item space 2"]["(1,2)1"] == "1, 4, 8, 9"
    assert trace["Item space 3"] == {"(1,2,5)8": "8, 9  (dropped)"}


def test_only_mrapriori_has_a_trace():
    with pytest.raises(mrtool.UsageError, match="add --algorithm mrapriori"):
        mrtool.mine([["a"]], min_count=1, trace=True)
