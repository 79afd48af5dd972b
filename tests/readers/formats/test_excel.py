import zipfile

import pytest
import xlsxwriter

import mrtool
from tests.support.inputs import read
from tests.support.tables import save_workbook


def test_a_sheet_must_be_chosen_among_several(tmp_path):
    path = save_workbook(
        tmp_path / "in.xlsx", May=[["a", "b"], ["a"]], June=[["c", "d"]], Notes=[["Hi"]]
    )
    with pytest.raises(mrtool.InputError, match=r"2 sheets .*--sheet May.*--sheet June"):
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
