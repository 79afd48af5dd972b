import pytest

import mrtool
from tests.support.inputs import read, save_file

ROWS = "".join(f"{n // 3},item {n % 50},1\n" for n in range(9000))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (f"order,item,n\n{ROWS}7,tea\n", {}, "line 9002: the row has fewer cells"),
        (f"May\n\norder,item,n\n{ROWS}7,salt, fine,1\n", {}, "line 9004: the row has more cells"),
        (f'order,item,n\n{ROWS}7,"tea,1\n', {}, "line 9002: the file ends inside a quote"),
        ("age,town\n30,Ely\n41\n52,Rye\n", {}, "line 3: the row has fewer cells"),
        ("order,item\n", {}, "is empty"),
        ("a,b\n", {"layout": "table"}, "is empty"),
        ("order,item\n1,a\n", {"item_column": "sku"}, "no column sku; .* one of order, item"),
        ("order,item\n1,a\n", {"item_column": 1, "basket_column": 1}, "given to two options"),
        ("a,b\n1,0\n1,maybe\n", {"layout": "onehot"}, "line 3: 'maybe' .* neither true nor false"),
        ("1 2 -1 3 -1 -2\n4 -1 -2\n", {}, "looks like SPMF's sequences"),
        ("a\n", {"layout": "wide"}, "choose from baskets, long, table, onehot"),
        ("a\n", {"bins": 1}, "--bins must be"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_cause(tmp_path, text, options, message):
    with pytest.raises((mrtool.InputError, mrtool.UsageError), match=message):
        read(save_file(tmp_path, text), split_size="30K", **options)
