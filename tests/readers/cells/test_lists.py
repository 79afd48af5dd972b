import pytest

import mrtool
from tests.support.inputs import as_csv, read, save_file


@pytest.mark.parametrize(
    "cells",
    [
        ["['tea', 'a, b']", "['tea']", "NA"],
        ["['tea' 'a, b']", "tea", "nan"],
        ['c("tea", "a, b")', "tea", "character(0)"],
        ['{tea,"a, b"}', "{tea}", "\\N"],
        ["('tea', 'a, b')", "('tea',)", "()"],
        ["frozenset({'tea', 'a, b'})", "frozenset({'tea'})", "frozenset()"],
        ["array(['tea', 'a, b'], dtype=object)", "array(['tea'], dtype='<U3')", "array([])"],
        ["[np.str_('tea'), np.str_('a, b')]", "[np.str_('tea')]", "[]"],
    ],
    ids=lambda cells: cells[0],
)
def test_lists_as_other_programs_print_them(tmp_path, cells):
    path = save_file(tmp_path, as_csv([["order_id", "items"], *enumerate(cells, 1)]))
    assert read(path) == [["tea", "a, b"], ["tea"], []]


def test_whole_numbers_in_lists_have_no_point(tmp_path):
    cells = ["[1. 2.5]", "[1.0, 2]", "[np.int64(2)]", "c(1, 2)"]
    path = save_file(tmp_path, as_csv([["order_id", "items"], *enumerate(cells, 1)]))
    assert read(path) == [["1", "2.5"], ["1", "2"], ["2"], ["1", "2"]]


def test_a_list_with_a_quote_that_runs_on_is_refused(tmp_path):
    cells = ["tea,jam"] * 30 + ['tea,"jam' + ",eggs" * 30_000]
    path = save_file(tmp_path, as_csv([["tid", "items"], *enumerate(cells)]))
    with pytest.raises(mrtool.InputError, match="line 32: a list has an item of over 128 KiB"):
        read(path)
