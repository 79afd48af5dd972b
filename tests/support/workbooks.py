"""Reading back the workbooks that mrtool writes."""

import zipfile
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook


def read_sheets(path):
    """Return the rows of each sheet, by its title. An empty cell is None."""
    with CalamineWorkbook.from_path(path) as book:
        return {
            title: list(
                book.get_sheet_by_name(title, load_merged_cells=False).iter_rows(empty_as_none=True)
            )
            for title in book.sheet_names
        }


def read_facts(path):
    return dict(map(tuple, read_sheets(path)["How it was made"]))


def read_part(path, name):
    """Return one of the XML files in a workbook, such as `worksheets/sheet1`."""
    with zipfile.ZipFile(path) as archive:
        return ElementTree.fromstring(archive.read(f"xl/{name}.xml"))


def number_formats(path):
    """Return the format of each cell in the first row under the first sheet's header."""
    styles = read_part(path, "styles")
    codes = {"0": "General", "3": "#,##0", "4": "#,##0.00", "10": "0.00%", "49": "@"}
    codes |= {one.get("numFmtId"): one.get("formatCode") for one in styles.findall("*/{*}numFmt")}
    by_style = [codes.get(one.get("numFmtId")) for one in styles.find("{*}cellXfs")]
    cells = read_part(path, "worksheets/sheet1").find("{*}sheetData")[1]
    return [by_style[int(cell.get("s"))] for cell in cells]
