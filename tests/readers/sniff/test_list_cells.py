import pytest

from mrtool.readers.sniff.list_cells import find_answer_separator
from tests.support.inputs import as_csv, read, save_file


def test_a_few_names_in_brackets_are_not_lists(tmp_path):
    lines = [[1, "[old, broken]"], [1, "tea"], [2, "jam"], [2, "tea"], [3, "c(1)"], [3, "eggs"]]
    lines += [[4, "tea"], [4, "jam"]]
    baskets = read(save_file(tmp_path, as_csv([["order_id", "item"], *lines])))
    assert baskets[::2] == [["[old, broken]", "tea"], ["c(1)", "eggs"]]


@pytest.mark.parametrize(
    ("values", "separator"),
    [
        (["Yes", "Yes, often", "No, never", "Sometimes"], ""),
        (["1 Elm St, Dallas, TX", "9 Oak St, Dallas, TX", "4 Elm St, Austin, TX"], ""),
        (["Paris, France", "Lyon, France", "France", "Rome, Italy", "Italy"], ""),
        (["good, cheap and quick", "cheap", "slow, but good", "fine; thanks"], ""),
        (["Books, new or used;Toys", "Toys", "Books, new or used"], ";"),
        (["TV, Radio", "TV", "Radio, Web", "Web", "TV, Radio, Web"], ","),
        (["go", "sql", "c", "rust", "go|sql"], "|"),
        (["go;other;", "sql;other;", "go;sql;", "go;"], ";"),
    ],
)
def test_only_answers_that_combine_freely_are_split(values, separator):
    assert find_answer_separator(values) == separator


def test_lists_may_begin_late_under_any_name(tmp_path):
    rows = [[n, ["tea", "jam"][n % 2] if n < 1100 else "tea;jam"] for n in range(1110)]
    path = save_file(tmp_path, as_csv([["order_id", "bought"], *rows]))
    assert read(path, item_column="bought")[-1] == ["tea", "jam"]
