import pytest

import mrtool
from tests.support.inputs import read, save_file


@pytest.mark.parametrize("split_size", [None, 5])
def test_rows_with_no_id(tmp_path, split_size):
    path = save_file(tmp_path, "order,item\n1,tea\n,jam\nNULL,egg\n2,tea\n")
    with pytest.raises(
        mrtool.InputError, match=r"line 3: the row has no basket id.*missing_id='skip'"
    ):
        read(path, split_size=split_size)
    for choice, baskets in {
        "skip": [["tea"], ["tea"]],
        "above": [["tea", "jam", "egg"], ["tea"]],
        "keep": [["tea"], ["jam"], ["egg"], ["tea"]],
    }.items():
        assert read(path, missing_id=choice, split_size=split_size) == baskets
