from tests.support.inputs import as_csv, read, save_file


def test_a_few_names_in_brackets_are_not_lists(tmp_path):
    lines = [[1, "[old, broken]"], [1, "tea"], [2, "jam"], [2, "tea"], [3, "c(1)"], [3, "eggs"]]
    lines += [[4, "tea"], [4, "jam"]]
    baskets = read(save_file(tmp_path, as_csv([["order_id", "item"], *lines])))
    assert baskets[::2] == [["[old, broken]", "tea"], ["c(1)", "eggs"]]
