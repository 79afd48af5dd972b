import pyarrow as pa
import pytest

import mrtool
from tests.support.inputs import as_csv, read, save_file
from tests.support.tables import read_table


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        (["1.5", "-2e3", "?", "", "NA", "+.5"], ",", [1.5, -2000, None, None, None, 0.5]),
        (["1,5", "1.234,25", "7"], ";", [1.5, 1234.25, 7]),
        (["1,234", "999"], ";", [1.234, 999]),
        (["1,234", "999"], ",", [1234, 999]),
        (["$1,200.50", "(3.5)", "\u22124", "5-", "12%"], ",", [1200.5, -3.5, -4, -5, 12]),
        (["1\xa0234,5", "2,5 €"], "\t", [1234.5, 2.5]),
        (["007", "7"], ",", ["007", "7"]),
        (["12345678901234567", "2"], ",", ["12345678901234567", "2"]),
        (["2", "4", "5more"], ",", ["2", "4", "5more"]),
        (["NA", "EU", "?"], ",", ["NA", "EU", None]),
        (["True", "TRUE", "false"], ",", ["TRUE", "TRUE", "false"]),
        (["0", "1"], ",", [0, 1]),
    ],
)
def test_what_a_column_holds(tmp_path, cells, delimiter, expected):
    rows = [["kind", "x"], *(["k", cell] for cell in cells)]
    path = save_file(tmp_path, as_csv(rows, delimiter=delimiter))
    assert read_table(path) == {"kind": ["k"] * len(cells), "x": expected}


def test_a_column_is_typed_by_all_of_its_rows(tmp_path):
    cells = [str(n % 3) for n in range(30_000)] + ["many"]
    path = save_file(tmp_path, as_csv([["kind", "x"], *(["k", cell] for cell in cells)]))
    assert read_table(path, split_size="20K")["x"] == cells


def test_dates_and_times_are_cut_into_intervals(tmp_path):
    rows = "".join(f"{day} May 2024,{day}:30 pm\n" for day in (9, 10, 2, 1))
    baskets = read(save_file(tmp_path, "day,at\n" + rows), layout="table", bins=2)
    assert baskets[0] == ["day=(2024-05-02,2024-05-10]", "at=(14:30:00,22:30:00]"]
    assert baskets[3] == ["day=[2024-05-01,2024-05-02]", "at=[13:30:00,14:30:00]"]


def test_dates_that_could_have_either_order_raise_a_question(tmp_path):
    path = save_file(tmp_path, "day,town\n01/04/2019,Ely\n02/04/2019,Ely\n")
    with pytest.raises(mrtool.InputError, match=r"date_order='dmy'.*date_order='mdy'"):
        read(path, layout="table")
    assert read(path, layout="table", date_order="mdy")[1][0] == "day=2019-02-04"
    assert read(path, layout="table", text_column="day")[1][0] == "day=02/04/2019"


@pytest.mark.parametrize("cells", [("13/01/2019", "01/13/2019"), ("1.5", "1,5")])
def test_a_cell_in_the_other_spelling_is_refused(tmp_path, cells):
    usual, odd = cells
    rows = [
        f"{usual.replace('1', str(n), 1) if '.' in usual else usual[:-1] + str(n)};a"
        for n in range(1, 10)
    ]
    path = save_file(tmp_path, "\n".join(["x;k", *rows * 3, f"{odd};a"]))
    with pytest.raises(mrtool.InputError, match=f"line 29: '{odd}' in the column x is not spelt"):
        read(path, layout="table")


def test_words_among_numbers_are_values_of_their_own(tmp_path):
    cells = [*map(str, range(1, 21)), "Less than 1", "NA"]
    path = save_file(tmp_path, "years,k\n" + "".join(f"{cell},a\n" for cell in cells))
    firsts = [basket[0] for basket in read(path, layout="table", bins=2)]
    assert firsts == ["years=[1,10]"] * 10 + ["years=(10,20]"] * 10 + ["years=Less than 1", "k=a"]


def test_multi_select_cells_are_split_under_their_question(tmp_path):
    text = "used,home\n" + 'go,"Ely, UK"\n' * 1200 + 'sql,"Rye, UK"\n"go, sql","Rye, UK"\n'
    path = save_file(tmp_path, text)
    assert read(path, layout="table")[-1] == ["used=go", "used=sql", "home=Rye, UK"]
    assert read(path, layout="table", item_separator="none")[-1][0] == "used=go, sql"


def test_whole_numbers_that_a_double_would_round_are_names():
    frame = pa.table({"code": [10**16, 10**16 + 1], "size": [1e16, 2.5]})
    assert read_table(frame) == {"code": [str(10**16), str(10**16 + 1)], "size": [1e16, 2.5]}
