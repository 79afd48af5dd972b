"""Saved rules are read back from every format."""

import pytest

import mrtool
from tests.support.oracle import random_baskets
from tests.support.rules import ODD_NAMES


@pytest.mark.parametrize(
    "name", ["r.csv", "r.tsv", "r.jsonl", "r.json", "r.parquet", "r.fimi", "r.csv.gz"]
)
def test_odd_names_survive_every_format_of_rules(tmp_path, name):
    pairs = [[ODD_NAMES[n - 1], one] for n, one in enumerate(ODD_NAMES)]
    mrtool.mine(pairs, min_count=1, measures="all", output=tmp_path / name)
    table = mrtool.recommend(tmp_path / name, [[one] for one in ODD_NAMES])
    made = {(row["antecedent"][0], row["item"]) for row in table.to_pylist()}
    assert made == {*map(tuple, pairs), *(tuple(pair[::-1]) for pair in pairs)}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "fimi"])
def test_a_long_file_of_rules_is_read_whole_and_its_fault_is_named(tmp_path, suffix):
    baskets, path = random_baskets(1, 60, 12, 9), tmp_path / f"rules.{suffix}"
    rules = mrtool.mine(baskets, min_count=2, confidence=0.3)
    rules.write(path)
    assert len(rules) > 4100
    found, expected = (
        mrtool.recommend(one, baskets, split_size="64K") for one in (path, rules.to_arrow())
    )
    assert found.select(["basket", "confidence"]) == expected.select(["basket", "confidence"])
    lines = path.read_text().split("\n")
    lines[4000] = lines[4000].replace("0.", "0x").replace("1.0", "one")
    path.write_text("\n".join(lines))
    with pytest.raises(mrtool.InputError, match="line 4001: "):
        mrtool.recommend(path, baskets, split_size="64K")


def test_a_folder_of_unfinished_results_is_refused(tmp_path):
    (tmp_path / "rules").mkdir()
    with pytest.raises(mrtool.InputError, match="is a folder with no _SUCCESS file"):
        mrtool.recommend(tmp_path / "rules", [["a"]])
