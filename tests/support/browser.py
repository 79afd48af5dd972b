"""Reading an HTML report in a browser, and names that try to break one."""

import csv

from mrtool.escape import visible
from tests.conftest import ROOT

CUSTOMERS = ROOT / "fixtures" / "customers.csv"
HOSTILE = ["<b>b</b>", '<a href="x">a</a>', "</script>", "<!--", "&amp;", "%{x}", "a\x1b\u202eb"]
HOSTILE += ["007", "2024-01-02", "<img src=x>", "{{ 1 }}"]
SHOWN = set(map(visible, HOSTILE))
MAX_REPORT_BYTES = 7_000_000


class Report:
    """A report that is open in the browser."""

    def __init__(self, page):
        self.page = page

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def traces(self, section):
        return self.page.locator(f"#{section} .plot").evaluate("plot => plot.data")

    def rows(self, section="results"):
        """Return the visible rows of a table. A cell of items is a list of names."""
        return self.page.locator(f"#{section} tbody tr").evaluate_all(
            """rows => rows.map(row => [...row.cells].map(cell => cell.className == "items"
                ? [...cell.children].map(item => item.textContent) : cell.textContent))"""
        )

    def sort(self, heading):
        self.page.locator("#results th").get_by_text(heading, exact=True).press("Enter")

    def point_at(self, selector):
        """Plotly's session layer lies over its marks, and takes the mouse."""
        self.page.locator(selector).last.hover(force=True)

    def tip(self, section):
        self.page.wait_for_selector(f"#{section} .hovertext")
        return self.texts(f"#{section} .hovertext .line")

    def facts(self):
        return dict(zip(self.texts("#origin dt"), self.texts("#origin dd"), strict=True))


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def write_hostile_table(folder):
    """Return a table with 71 classes, of which the commonest have the hostile names."""
    rows = [["<b>x", "</title>"]]
    for number, name in enumerate([*HOSTILE, *map(str, range(100, 160))]):
        copies = 4 if name in HOSTILE else 3
        rows += [[f"<i>{number}", name]] * copies
    return write_table(folder / "<u>.csv", rows)
