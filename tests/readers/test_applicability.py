import pytest

import mrtool
from tests.support.inputs import read, save_file

PLAIN = "tea jam\ntea\n"
LINES = "order,item\n1,tea\n1,jam\n"
TABLE = "age,town\n30,Ely\n41,Rye\n"
ONEHOT = "tea,jam,egg\n1,0,1\n0,1,1\n"


@pytest.mark.parametrize(
    ("text", "option", "value"),
    [
        (PLAIN, "rows", "x = 1"),
        (PLAIN, "missing_values", "NA"),
        (PLAIN, "bins", 3),
        (PLAIN, "table", "lines"),
        (LINES, "bins", 3),
        (LINES, "sheet", "May"),
        (LINES, "text_column", "item"),
        (LINES, "returns", "drop"),
        (TABLE, "missing_id", "skip"),
        (TABLE, "quantity_column", "age"),
        (TABLE, "item_separator", ";"),
        (ONEHOT, "bins", 3),
        (ONEHOT, "item_separator", ";"),
    ],
)
def test_an_option_that_does_not_apply_is_an_error(tmp_path, text, option, value):
    with pytest.raises(mrtool.UsageError, match=f"--{option.replace('_', '-')}"):
        read(save_file(tmp_path, text), **{option: value})


def test_keeping_returns_needs_no_quantity(tmp_path):
    assert read(save_file(tmp_path, LINES), returns="keep") == [["tea", "jam"]]
