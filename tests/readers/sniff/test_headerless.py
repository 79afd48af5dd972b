import pytest

from tests.support import oracle
from tests.support.inputs import mine_saved_file, read, save_file
from tests.support.oracle import as_mapping


def test_rows_of_one_width_are_baskets_if_the_user_says_so(tmp_path):
    result = mine_saved_file(tmp_path, "a,b\nc,d\n", layout="baskets")
    assert as_mapping(result) == oracle.itemsets(["ab", "cd"], 1)


TEXT = "order_id,item,qty\n7,café,1\n8,jam,2\n7,jam,1\n9,,1\n8,jam,1\n"
ORDERS = [("7", ["café", "jam"]), ("8", ["jam"]), ("9", [])]
HEAD, _, BODY = TEXT.partition("\n")


@pytest.mark.parametrize(
    "options",
    [
        {"basket_column": 1, "item_column": 2},
        {"basket_column": "column1", "item_column": "2", "header": False},
        {"layout": "long", "exclude_column": 3},
    ],
)
def test_order_lines_with_no_header(tmp_path, options):
    assert read(save_file(tmp_path, BODY), keep_ids=True, **options) == ORDERS
