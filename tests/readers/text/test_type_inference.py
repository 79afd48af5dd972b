import pytest

from tests.support.inputs import as_csv, save_file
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
