"""Any rows as a sheet: what stays text, what is a number, and what does not fit."""

import errno
import gc
import math

import pytest

from mrtool.errors import LimitError, RunError
from mrtool.output.writers.workbook import limits
from mrtool.output.writers.workbook.book import Sheet, workbook_chunks
from tests.support.workbooks import number_formats, read_part, read_sheets


def save(folder, *sheets):
    path = folder / "book.xlsx"
    path.write_bytes(b"".join(workbook_chunks(sheets, [("Command", "=1+1")], str(folder))))
    return path


def test_texts_are_never_formulas_numbers_or_links(tmp_path):
    texts = ["=SUM(A1:A2)", "{=A1}", "+1", "@x", "007", "1e5", "TRUE", "https://example.com", " a "]
    texts += ["<r><t>a</t></r>", "a & <b>", "_x0041_", "\uffff", "日本語"]
    path = save(tmp_path, Sheet("Rows", ["=name"], [[text] for text in texts]))
    sheets = read_sheets(path)
    assert [text for (text,) in sheets["Rows"]] == ["=name", *texts]
    assert sheets["How it was made"] == [["Command", "=1+1"]]
    sheet = read_part(path, "worksheets/sheet1")
    assert {cell.get("t") for cell in sheet.findall(".//{*}c")} == {"inlineStr"}
    assert sheet.find("{*}hyperlinks") is None


def test_control_codes_are_shown(tmp_path):
    path = save(tmp_path, Sheet("Rows", ["name"], [["a\x1b[0m\u202e\udc80"]]))
    assert read_sheets(path)["Rows"][1] == ["a\\u001b[0m\\u202e\\udc80"]


@pytest.mark.parametrize(("letter", "fitting"), [("x", 32_767), ("😀", 16_383)])
def test_a_text_that_is_too_long_says_so(tmp_path, letter, fitting):
    rows = [[letter * fitting], [letter * (fitting + 1)]]
    _, (whole,), (cut,) = read_sheets(save(tmp_path, Sheet("Rows", ["name"], rows)))["Rows"]
    assert whole == letter * fitting
    assert cut.endswith(letter + "… (cut short)")
    assert len(cut.encode("utf-16-le")) <= 2 * 32_767


def test_numbers_are_numbers_with_formats(tmp_path):
    rows = [[0.125, 1234567, True], [math.inf, -math.inf, False], [math.nan, None, True]]
    path = save(tmp_path, Sheet("Rows", ["a", "b", "c"], rows, {"a": ".1%", "b": ",.0f"}))
    assert read_sheets(path)["Rows"][1:] == [rows[0], ["inf", "-inf", False], [None, None, True]]
    assert number_formats(path) == ["0.0%", "#,##0", "General"]


def test_the_header_is_frozen_and_filters_and_columns_fit(tmp_path):
    rows = [["x", "y" * 500, 1], ["x", "y", 10**14]]
    path = save(tmp_path, Sheet("Rows", ["a", "b", "c"], rows, {"c": ",.0f"}))
    sheet = read_part(path, "worksheets/sheet1")
    assert sheet.find(".//{*}pane").get("topLeftCell") == "A2"
    assert sheet.find("{*}autoFilter").get("ref") == "A1:C3"
    short, long, number = (float(column.get("width")) for column in sheet.find("{*}cols"))
    assert short < 10
    assert 60 < long < 90
    assert 17 < number < 25


def test_what_does_not_fit_is_refused(tmp_path):
    with pytest.raises(LimitError, match="more than 16,384 columns"):
        save(tmp_path, Sheet("Rows", ["a"] * (limits.MAX_COLUMNS + 1), []))
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_full_disk_is_explained(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("xlsxwriter.workbook.ZipFile", fail)
    with pytest.raises(RunError, match=r"cannot put the workbook together in .*make room"):
        b"".join(workbook_chunks([], [], str(tmp_path)))
    assert not list(tmp_path.iterdir())
    gc.collect()  # the library leaves a failed workbook's files for the collector to close
