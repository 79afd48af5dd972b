"""Saved rules are read back from every format."""

import pytest

import mrtool
from tests.conftest import GROCERIES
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
    mrtool.mine([["a", "b"]], min_count=1, output=tmp_path / "rules" / "part-00000.csv")
    with pytest.raises(mrtool.InputError, match="is a folder with no _SUCCESS file"):
        mrtool.recommend(tmp_path / "rules", [["a"]])


def test_rules_that_a_spreadsheet_saved_again(tmp_path):
    text = 'Rules\r\n\r\nConfidence;Consequent;Antecedent\r\n0,5;"[""jam""]";"[""thé""]"\r\n;;\r\n'
    (tmp_path / "rules.csv").write_bytes(text.encode("cp1252"))
    (row,) = mrtool.recommend(tmp_path / "rules.csv", [["THÉ"]], ignore_case=True).to_pylist()
    assert (row["item"], row["confidence"]) == ("jam", 0.5)


def test_rules_that_pandas_saved_again(tmp_path):
    pairs = [["tea", name] for name in ODD_NAMES]
    rules = mrtool.mine(pairs, min_count=1, confidence=0)
    rules.to_pandas().to_csv(tmp_path / "rules.csv")
    assert mrtool.recommend(tmp_path / "rules.csv", pairs) == mrtool.recommend(rules, pairs)


@pytest.mark.parametrize(
    "text",
    [
        "antecedents,consequents,confidence\n\"frozenset({'NA', '2.0'})\",frozenset({'NULL'}),1\n",
        '"rules","support","confidence"\n"{NA,2.0} => {NULL}",0.1,1\n',
        "LHS;RHS;confidence\n{NA,2.0};{NULL};1\n",
        'NA 2.0 NA ==> "NULL" (3, 1.0)\r\n',
    ],
)
def test_rules_of_other_programs_keep_their_exact_names(tmp_path, text):
    (tmp_path / "rules").write_text(text)
    (row,) = mrtool.recommend(tmp_path / "rules", [["NA", "2.0"], ["NA", "2"]]).to_pylist()
    assert (row["basket"], sorted(row["antecedent"]), row["item"]) == ("1", ["2.0", "NA"], "NULL")


@pytest.mark.parametrize("top", [1, 1000])
def test_findings_in_every_format_are_their_leading_rules(tmp_path, top):
    findings = mrtool.mine(GROCERIES, target="findings", top=top, workers=1)
    leading_rules = findings.to_arrow().select(["antecedent", "consequent", "confidence"])
    baskets = [finding["antecedent"] for finding in findings]

    def suggest(rules):
        return mrtool.recommend(rules, baskets).select(["basket", "item", "confidence"])

    expected = suggest(leading_rules)
    assert len(expected) > 0
    assert suggest(findings) == expected
    for suffix in ["csv", "tsv", "jsonl", "json", "parquet", "fimi", "xlsx"]:
        findings.write(tmp_path / f"findings.{suffix}")
        assert suggest(tmp_path / f"findings.{suffix}") == expected
