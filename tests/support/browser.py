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
        return self.page.locator(f"#{section} tbody tr:not(.details)").evaluate_all(
            """rows => rows.map(row => [...row.cells].map(cell => cell.className == "items"
                ? [...cell.children].map(item => item.textContent) : cell.textContent))"""
        )

    def sort(self, heading):
        self.page.locator("#results th").get_by_text(heading, exact=True).press("Enter")

    def search(self, text):
        """Type a search, and return the rows that are then visible."""
        self.page.locator("#results").get_by_role("searchbox").fill(text)
        return self.rows()

    def limit(self, label, text):
        """Type one of the filters' limits, such as "lift at least"."""
        self.page.locator("#results .filters").evaluate("panel => panel.open = true")
        self.page.get_by_label(label, exact=True).fill(text)

    def status(self):
        return self.texts("#results [role=status]")[0]

    def families(self):
        """Return the set of names in each box of the network."""
        boxes = self.page.locator("#network .family").all()
        return [set(box.locator(".name").all_text_contents()) for box in boxes]

    def download(self, section="results"):
        """Return the name and the bytes of a table's CSV file."""
        with self.page.expect_download() as started:
            self.page.locator(f"#{section} .download").click()
        return started.value.suggested_filename, started.value.path().read_bytes()

    def copy(self, selector):
        """Select what an element holds, copy it with the keyboard, and return what is pasted."""
        self.page.locator(selector).first.evaluate("one => getSelection().selectAllChildren(one)")
        self.page.keyboard.press("ControlOrMeta+c")
        field = self.page.evaluate_handle(
            "document.body.appendChild(document.createElement('textarea'))"
        )
        field.press("ControlOrMeta+v")
        return field.evaluate("field => (field.remove(), field.value)")

    def point_at(self, selector):
        """Plotly's session layer lies over its marks, and takes the mouse."""
        self.page.locator(selector).last.hover(force=True)

    def tip(self, section):
        self.page.wait_for_selector(f"#{section} .hovertext")
        return self.texts(f"#{section} .hovertext .line")

    def facts(self):
        return dict(zip(self.texts("#origin dt"), self.texts("#origin dd"), strict=True))


def read_download(data, delimiter=","):
    return list(csv.reader(data.decode("utf-8-sig").splitlines(), delimiter=delimiter))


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
