import datetime
import zipfile

import pytest
import xlsxwriter

import mrtool
from tests.support.inputs import as_csv, read, save_file
from tests.support.tables import save_workbook


def test_a_sheet_must_be_chosen_among_several(tmp_path):
    path = save_workbook(
        tmp_path / "in.xlsx", May=[["a", "b"], ["a"]], June=[["c", "d"]], Notes=[["Hi"]]
    )
    with pytest.raises(mrtool.InputError, match=r"2 sheets .*sheet='May'.*sheet='June'"):
        read(path)
    assert read(path, sheet="june") == read(path, sheet=2) == [["c", "d"]]
    with pytest.raises(mrtool.UsageError, match="no sheet July; give --sheet one of May, June"):
        read(path, sheet="July")


def test_a_workbook_is_measured_unzipped(tmp_path):
    path = save_workbook(tmp_path / "in.xlsx", Sales=[["tea", "jam"], ["tea"]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("padding.xml", bytes(9 << 20))
    with pytest.raises(mrtool.LimitError, match="or save it as CSV"):
        read(path, memory="1M")
    assert read(path, memory="8M") == [["tea", "jam"], ["tea"]]


def test_a_sheet_may_span_a_hundred_million_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "tea")
        sheet.write(100_000, 999, "stray")
    with pytest.raises(mrtool.LimitError, match="over 100 million cells; clear any stray"):
        read(tmp_path / "in.xlsx")


def test_an_archive_is_no_workbook(tmp_path):
    with pytest.raises(mrtool.InputError, match="not a workbook"):
        read(save_file(tmp_path, b"PK\x03\x04rest"))


def test_rows_that_are_not_data_are_left_out_and_counted(tmp_path):
    header = ["order_id", "product", "quantity"]
    rows = [["Sales\nin May"], [], header, [1, "tea", 2], [], header, [1, "jam", 1], [2, "tea", 1]]
    path, events = save_workbook(tmp_path / "in.xlsx", May=[*rows, ["Total", None, 4]]), []
    assert read(path, listeners=[events.append]) == [["tea", "jam"], ["tea"]]
    (event,) = (event for event in events if hasattr(event, "left_out"))
    assert event.left_out == {"repeated_headers": 1, "totals": 1}
    assert event.forms[:2] == ["sheet May", "from row 3"]

    with pytest.raises(mrtool.InputError, match="row 9: the row has no basket id"):
        read(save_workbook(path, May=[*rows, [None, "ham", 1]]))
    with pytest.raises(mrtool.InputError, match="row 9: the row has more cells than"):
        read(save_workbook(path, May=[*rows, [2, "ham", 1, "jam"]]))


def test_a_merged_cell_holds_its_value_in_every_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:C3", "Sales in May")
        sheet.write_row("B4", ["order_id", "product"])
        sheet.merge_range("B5:B6", 1)
        sheet.merge_range("B7:B99", 2)
        sheet.write_column("C5", ["tea", "jam", "tea", "ham"])
    assert read(tmp_path / "in.xlsx", keep_ids=True) == [
        ("1", ["tea", "jam"]),
        ("2", ["tea", "ham"]),
    ]


def test_text_stays_text_unless_the_sheet_has_no_number(tmp_path):
    rows = [["postcode", "age"], *([str(10115 + at), 20 + at] for at in range(8))]
    path = save_workbook(tmp_path / "in.xlsx", People=rows)
    assert read(path, bins=2)[0] == ["postcode=10115", "age=[20,23]"]
    save_workbook(path, People=[list(map(str, row)) for row in rows])
    assert read(path, bins=2)[0] == ["postcode=[10115,10118]", "age=[20,23]"]


@pytest.mark.parametrize(
    "rows",
    [
        [["Sales in May"], [], ["tea", "NA", 7], ["tea"], [7]],
        [[1, "tea", "jam"], [2, "NA"], [3, "ham", "tea"]],
        [["tid", "items"], [1, "tea", "jam"], [2, "jam"], [3, "ham", "tea", "jam"]],
        [["tid", "items"], [1, "tea;jam"], [2, "jam"], [3, "ham;tea"]],
        [["Item 1", "Item 2"], *[["tea", "jam"], ["jam"]] * 600, ["ham", "tea", "egg"]],
        [["", "age", "town"], [0, 30, "Ely"], [1, "NA", "Rye"], [2, 41, "Ely"]],
        [["day", "time"], *([datetime.date(2024, 5, at), datetime.time(at)] for at in range(1, 9))],
    ],
    ids=["baskets", "counter", "running on", "lists", "padded", "index", "times"],
)
def test_a_sheet_gives_what_csv_gives(tmp_path, rows):
    options = {"layout": "table"} if rows[0][0] == "day" else {}
    expected = read(save_file(tmp_path, as_csv(rows)), **options)
    assert read(save_workbook(tmp_path / "in.xlsx", Sales=rows), **options) == expected


def test_a_workbook_may_take_its_columns_from_another(tmp_path):
    save_workbook(tmp_path / "a.xlsx", Sales=[[1, "tea"], [1, "jam"]])
    save_workbook(tmp_path / "b.xlsx", Sales=[["order_id", "item"], [2, "tea"]])
    save_workbook(tmp_path / "c.xlsx", Sales=[["item", "order_id"]])
    save_workbook(tmp_path / "d.xlsx", Sales=[])
    assert read(tmp_path) == [["tea", "jam"], ["tea"]]


def test_a_sheet_of_baskets_may_stand_beside_plain_text(tmp_path):
    save_file(tmp_path, "tea,jam\njam\n", "a.csv")
    save_workbook(tmp_path / "b.xlsx", Sales=[["ham", "tea"], ["tea"]])
    assert read(tmp_path) == [["tea", "jam"], ["jam"], ["ham", "tea"], ["tea"]]
