// A table that can be sorted, searched, filtered and downloaded, and is shown a page at a time.
"use strict";

// `matches` has the rows that pass the search and the filters, in order. The table sends the event
// "change" whenever they may have changed.
class ReportTable extends EventTarget {
  constructor(root) {
    super();
    this.find = (selector) => root.querySelector(selector);
    const data = JSON.parse(this.find("script").textContent);
    this.pageRows = data.page_rows;
    this.shortenedNote = data.shortened_note;
    this.columns = makeColumns(data.columns, data.names);
    this.headedColumns = this.columns.filter(({ role }) => !["evidence", "family"].includes(role));
    this.details = data.rules_behind && new FindingDetails(this, data.rules_behind, data.names);
    this.rows = [...this.columns[0].cells.keys()];
    this.order = this.rows;
    this.search = new Search(this.columns);
    this.searchBox = this.find("[type=search]");
    this.filters = new Filters(this.find(".filters"), this.columns, () => this.update());
    this.headings = this.headedColumns.map((column) => this.heading(column));
    this.find("thead tr").append(...this.headings);
    this.connectControls(root.closest("section"));
    this.update();
  }

  connectControls(section) {
    const onClick = (selector, action) => this.find(selector).addEventListener("click", action);
    const title = section.querySelector("h2").textContent;
    const fileName = `${title.toLowerCase().replaceAll(" ", "-")}.csv`;
    this.searchBox.addEventListener("input", () => this.update());
    onClick(".clear", () => {
      this.clear();
      this.searchBox.focus();
    });
    onClick(".download", () => downloadCsv(fileName, this.columns, this.matches));
    onClick(".previous", () => this.turnTo(this.page - 1));
    onClick(".next", () => this.turnTo(this.page + 1));
    const isShort = this.rows.length <= this.pageRows;
    this.find(".controls").hidden = isShort && section.id !== "results";
    this.find(".pager").hidden = isShort;
  }

  heading(column) {
    const name = column.heading || "note";
    const heading = element("th", column.kind);
    heading.append(button("", name, () => this.sort(column, heading)));
    heading.scope = "col";
    heading.dataset.copy = protectText(name);
    return heading;
  }

  // Numbers start with the highest. Ties keep the report's order.
  sort(column, heading) {
    const before = heading.getAttribute("aria-sort");
    const isRising = before ? before === "descending" : column.kind !== "number";
    this.order = [...this.rows].sort(column.comparer(isRising ? 1 : -1));
    for (const other of this.headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");
    this.update();
  }

  searchFor(text) {
    this.searchBox.value = text;
    this.update();
  }

  clear() {
    this.filters.clear();
    this.searchFor("");
  }

  get isNarrowed() {
    return Boolean(this.searchBox.value.trim() || this.filters.typedLimits().length);
  }

  update() {
    const isWithinLimits = this.filters.matcher();
    const matchesSearch = this.search.matcher(this.searchBox.value);
    this.matches = this.order.filter((row) => isWithinLimits(row) && matchesSearch(row));
    this.filters.describe();
    this.find(".clear").hidden = !this.isNarrowed;
    this.find(".download").disabled = !this.matches.length;
    this.show(0);
    this.dispatchEvent(new Event("change"));
  }

  // The buttons that turn a page are under it, so its top may be out of sight.
  turnTo(page) {
    this.show(page);
    this.find("[role=status]").scrollIntoView({ block: "nearest" });
  }

  show(page) {
    const first = page * this.pageRows;
    const shown = this.matches.slice(first, first + this.pageRows);
    this.page = page;
    this.find("tbody").replaceChildren(...shown.flatMap((row) => this.lines(row)));
    this.find("[role=status]").textContent = this.status(first, first + shown.length);
    this.find(".previous").disabled = page === 0;
    this.find(".next").disabled = first + shown.length === this.matches.length;
  }

  status(first, last) {
    const count = this.matches.length;
    if (!count) return `Nothing matches. ${this.shortenedNote}`.trim();
    const range = `${formatCount(first + 1)} to ${formatCount(last)} of ${formatCount(count)}`;
    return count < this.rows.length ? `${range} that match` : range;
  }

  lines(row) {
    const cells = this.headedColumns.map((column) => column.cell(row));
    if (!this.details) return [element("tr", "", ...cells)];
    return [element("tr", "finding", ...cells), this.details.line(row)];
  }
}
