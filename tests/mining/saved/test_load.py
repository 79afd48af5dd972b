"""A bad file of rules is refused, with the line and the cause."""

import pytest

import mrtool


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("antecedent rules,x\n1,2\n", "has no column of antecedents"),
        ('{"items":["a"],"count":1,"support":1}\n', " 1: this is an itemset"),
        (
            'antecedent\tconsequent\tconfidence\n["a"]\t["b"]\t1\n["a"]\t["b',
            "line 3: the row has fewer cells",
        ),
        ('antecedent\tconsequent\tconfidence\n["a"]\tb\t1\n', "line 2: the rule is damaged"),
        (
            'antecedent,consequent\n"[""a""]","[""b""]"\n',
            "line 1: this is a rule with no confidence",
        ),
        (
            'antecedent\tconsequent\tconfidence\n["a"]\t["b"]\tn/a\n',
            "its confidence .'n/a' is not a",
        ),
        ("a ==> b (1, 0.5)\na ==> b (1", "line 2: this is not a rule"),
        ('[\n{"antecedent":["a"],"conse', "line 2: this is not"),
    ],
)
def test_a_bad_file_of_rules(tmp_path, text, message):
    (tmp_path / "rules").write_text(text)
    with pytest.raises(mrtool.InputError, match=message):
        mrtool.recommend(tmp_path / "rules", [["a"]])
