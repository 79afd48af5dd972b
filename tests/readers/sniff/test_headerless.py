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


FIRST_LINES = {
    "words": "shortbread-fingers\nmarmalade\n" * 2500,
    "phrases": "shortbread fingers\nlime marmalade\n" * 2500,
}


@pytest.mark.parametrize("first", FIRST_LINES)
@pytest.mark.parametrize("name", ["in.csv", "in.txt"])
@pytest.mark.parametrize("line", ["fine tea,jam", "tea;jam;egg", "fine tea\tjam", '"tea,jam"'])
def test_a_late_delimiter_counts_as_an_early_one(tmp_path, first, name, line):
    late = f"{line}\n" * 300
    found = read(save_file(tmp_path, FIRST_LINES[first] + late, name))
    expected = read(save_file(tmp_path, late + FIRST_LINES[first], name))
    assert found == expected[300:] + expected[:300]


def test_one_comma_among_words_is_no_delimiter(tmp_path):
    text = "".join(f"tea{n % 7} jam{n % 11} egg{n % 13}\n" for n in range(5000)) + "tea 1,5l\n"
    assert read(save_file(tmp_path, text, "in.txt"))[-1] == ["tea", "1,5l"]
