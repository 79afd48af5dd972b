// Tables that can be sorted and searched, a page at a time. Text is only ever set as text.
"use strict";

class ReportTable {
  static PAGE_ROWS = 25;
  static collator = new Intl.Collator("en", { numeric: true });

  constructor(root) {
    this.find = (selector) => root.querySelector(selector);
    Object.assign(this, JSON.parse(this.find("script").textContent));
    this.rows = [...this.columns[0].cells.keys()];
    this.order = this.rows;
    this.headings = this.columns.map((column) => this.heading(column));
    this.find("thead tr").append(...this.headings);
    this.find("input").addEventListener("input", () => this.search());
    this.find(".previous").addEventListener("click", () => this.show(this.page - 1));
    this.find(".next").addEventListener("click", () => this.show(this.page + 1));
    this.find(".controls").hidden =
      this.rows.length <= ReportTable.PAGE_ROWS && !root.closest("#results");
    this.search();
  }

  static element(tag, className, ...children) {
    const element = Object.assign(document.createElement(tag), { className });
    element.append(...children);
    return element;
  }

  static folded(text) {
    return text.normalize("NFC").toLowerCase();
  }

  heading(column) {
    const button = ReportTable.element("button", "", column.heading || "note");
    const heading = ReportTable.element("th", column.kind, button);
    heading.scope = "col";
    button.addEventListener("click", () => this.sort(column, heading));
    return heading;
  }

  texts(column, row) {
    const cell = column.cells[row];
    return column.kind === "items" ? cell.map((item) => this.names[item]) : [cell];
  }

  // Numbers start with the highest. Ties keep the report's order, and undefined values come last.
  sort(column, heading) {
    const before = heading.getAttribute("aria-sort");
    const isRising = before ? before === "descending" : column.kind !== "number";
    const keys = column.keys ?? this.rows.map((row) => this.texts(column, row).join(", "));
    const compare = column.keys ? (a, b) => a - b : ReportTable.collator.compare;
    this.order = [...this.rows].sort(
      (a, b) =>
        (keys[a] === null) - (keys[b] === null) || (isRising ? 1 : -1) * compare(keys[a], keys[b]),
    );
    for (const other of this.headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");
    this.search();
  }

  // A row must hold every word, or phrase in quotes. Measures are not searched beside items.
  search() {
    const query = ReportTable.folded(this.find("input").value);
    const words = query.matchAll(/"(.+?)"(?=[\s,]|$)|[^\s,]+/g);
    const terms = [...words].map((match) => match[1] ?? match[0]);
    const columns = this.columns.filter((column) => !this.names.length || column.kind === "items");
    if (terms.length) {
      this.lines ??= this.rows.map((row) =>
        ReportTable.folded(columns.flatMap((column) => this.texts(column, row)).join("\n")),
      );
    }
    this.matches = this.order.filter((row) => terms.every((x) => this.lines[row].includes(x)));
    this.show(0);
  }

  show(page) {
    const first = page * ReportTable.PAGE_ROWS;
    const shown = this.matches.slice(first, first + ReportTable.PAGE_ROWS);
    this.page = page;
    this.find("tbody").replaceChildren(...shown.map((row) => this.line(row)));
    this.find("[role=status]").textContent = this.status(first, first + shown.length);
    this.find(".previous").disabled = page === 0;
    this.find(".next").disabled = first + shown.length === this.matches.length;
  }

  status(first, last) {
    const count = (number) => number.toLocaleString("en");
    if (!this.matches.length) return "Nothing matches";
    const range = `${count(first + 1)} to ${count(last)} of ${count(this.matches.length)}`;
    return this.matches.length < this.rows.length ? `${range} that match` : range;
  }

  line(row) {
    const cells = this.columns.map((column) => {
      const texts = this.texts(column, row);
      const chip = (name) => ReportTable.element("bdi", "item", name);
      const children = column.kind === "items" ? texts.map(chip) : texts;
      return ReportTable.element("td", column.kind, ...children);
    });
    return ReportTable.element("tr", "", ...cells);
  }
}

for (const root of document.querySelectorAll(".table")) new ReportTable(root);
