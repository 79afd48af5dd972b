"""Rules in CSV are still read after another program has saved them again."""

import mrtool
from tests.support.rules import ODD_NAMES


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
