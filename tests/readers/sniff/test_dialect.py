import random

import pytest

from tests.support import oracle
from tests.support.inputs import as_csv, mine_saved_file, read, save_file
from tests.support.oracle import as_mapping


@pytest.mark.parametrize(
    ("name", "text", "baskets"),
    [
        ("a.dat", "1  2\t3 \n2\n", [["1", "2", "3"], ["2"]]),
        ("a.txt", '"whole milk" tea\n"odd tea\n', [["whole milk", "tea"], ['"odd', "tea"]]),
        ("a.csv", "whole milk\ntea\nwhole milk\n", [["whole milk"], ["tea"], ["whole milk"]]),
        ("a.csv", "aa bb\naa cc\nbb cc\n", [["aa", "bb"], ["aa", "cc"], ["bb", "cc"]]),
        ("a.csv", '12" pan,"Best" tea\nx\n', [['12" pan', '"Best" tea'], ["x"]]),
        ("a.csv", "a, b;c\nc;d;a, b\nd\n", [["a, b", "c"], ["c", "d", "a, b"], ["d"]]),
        ("a.txt", "007 7\n", [["007", "7"]]),
    ],
)
def test_the_delimiter_is_worked_out(tmp_path, name, text, baskets):
    assert as_mapping(mine_saved_file(tmp_path, text, name)) == oracle.itemsets(baskets, 1)


@pytest.mark.parametrize(("name", "items"), [("in.csv", 100_000), ("in.txt", 300)])
def test_long_names_that_share_most_of_their_words(tmp_path, name, items):
    generator = random.Random(0)
    baskets = [
        [
            f"Woven article no. {n} of our own make and design"
            for n in generator.sample(range(items), size)
        ]
        for size in generator.choices(range(1, 12), k=60)
    ]
    assert read(save_file(tmp_path, as_csv(baskets), name)) == baskets
