"""Reading a taxonomy. Mining with one is checked in results/test_filters.py."""

import numpy as np
import pytest

import mrtool
from mrtool.mining.query.taxonomy import Ancestors


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,b\nb,c\nc,a\n", "its own ancestor"),
        ("g,a\n", "none of the input's items"),
        ("a,b,c\n", "a row of 3"),
    ],
)
def test_a_bad_taxonomy(tmp_path, rows, message):
    (tmp_path / "groups.csv").write_text(rows)
    with pytest.raises(mrtool.InputError, match=message):
        mrtool.mine([["a"]], taxonomy=tmp_path / "groups.csv")


def test_restricting_ancestors_renumbers_them_and_drops_the_others():
    ancestors = Ancestors.from_lists([[2, 3], [3], [3], []]).restricted_to(np.array([3, 0, 1]))
    assert [ancestors.of_item(item).tolist() for item in range(3)] == [[], [0], [0]]
