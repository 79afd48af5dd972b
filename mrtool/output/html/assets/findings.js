// What stands under each finding in its table: the evidence, the family, and the rules behind it.
"use strict";

class FindingDetails {
  // The rules of the finding in row `n` are those from `offsets[n]` up to `offsets[n + 1]`.
  constructor(table, { columns, offsets }, itemNames) {
    this.table = table;
    this.evidence = table.columns.find((column) => column.role === "evidence");
    this.family = table.columns.find((column) => column.role === "family");
    this.ruleColumns = makeColumns(columns, itemNames);
    this.offsets = offsets;
  }

  line(row) {
    const cell = element("td", "", this.evidence.cell(row, "p"), this.family.cell(row, "p"));
    cell.colSpan = this.table.headedColumns.length;
    const line = element("tr", "details", cell);
    const count = this.offsets[row + 1] - this.offsets[row];
    if (count) cell.append(this.opener(row, count, line));
    return line;
  }

  opener(row, count, line) {
    let openLines = [];
    const text = `${formatCount(count)} ${count === 1 ? "rule" : "rules"} behind it`;
    const opener = button("opener", text, () => {
      const willOpen = !openLines.length;
      for (const open of openLines) open.remove();
      const rules = Array.from({ length: count }, (_, number) => this.offsets[row] + number);
      openLines = willOpen ? rules.map((rule) => this.ruleLine(rule)) : [];
      line.after(...openLines);
      opener.setAttribute("aria-expanded", willOpen);
    });
    opener.setAttribute("aria-expanded", false);
    return opener;
  }

  // A rule stands under the finding's headings, though it has fewer measures.
  ruleLine(rule) {
    const cells = this.table.headedColumns.map(({ heading }) => {
      const column = this.ruleColumns.find((one) => one.heading === heading);
      return column ? column.cell(rule) : element("td");
    });
    return element("tr", "behind", ...cells);
  }
}
