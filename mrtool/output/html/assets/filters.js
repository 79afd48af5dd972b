// The panel that keeps each of a table's measures between two limits.
"use strict";

const GROUPED_THOUSANDS = /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;

// Reads a number as the table shows it, such as `1,200` or `80%`, or with a decimal comma.
// Anything else gives NaN.
function parseLimit(text) {
  const numeral = text.replace(/[\s%]/g, "");
  if (!numeral) return NaN;
  return Number(numeral.replaceAll(",", GROUPED_THOUSANDS.test(numeral) ? "" : "."));
}

class Filters {
  constructor(root, columns, onChange) {
    this.root = root;
    this.limits = [];
    const measures = columns.filter((column) => column.kind === "number");
    root.querySelector(".limits").append(...measures.map((column) => this.measureFields(column)));
    root.hidden = !measures.length;
    root.addEventListener("input", onChange);
  }

  // Until something is typed, the two fields show the range of the column's values.
  measureFields(column) {
    const rows = [...column.values.keys()].filter((row) => !isNaN(column.values[row]));
    rows.sort(column.comparer(1));
    const isPercentage = rows.length && rows.every((row) => column.isPercentage(row));
    return element(
      "div",
      "",
      element("span", "", isPercentage ? `${column.heading} (%)` : column.heading),
      this.field(column, "at least", rows.at(0), (value, limit) => value >= limit),
      "to",
      this.field(column, "at most", rows.at(-1), (value, limit) => value <= limit),
    );
  }

  field(column, relation, extremeRow, isWithin) {
    const input = element("input");
    input.setAttribute("aria-label", `${column.heading} ${relation}`);
    input.placeholder = column.text(extremeRow) ?? "";
    this.limits.push({ column, relation, input, isWithin });
    return input;
  }

  typedLimits() {
    return this.limits.filter(({ input }) => input.value.trim());
  }

  // Returns a function that says whether a row is within every limit. An undefined value never is.
  matcher() {
    const limits = this.typedLimits()
      .map((one) => ({ ...one, limit: parseLimit(one.input.value) }))
      .filter(({ limit }) => !isNaN(limit));
    return (row) => limits.every((one) => one.isWithin(one.column.values[row], one.limit));
  }

  // The panel's heading lists the limits, so that none is forgotten once the panel is closed.
  describe() {
    for (const { input } of this.limits) input.removeAttribute("aria-invalid");
    const phrases = this.typedLimits().map(({ column, relation, input }) => {
      const typed = input.value.trim();
      const unit = input.placeholder.endsWith("%") && !typed.endsWith("%") ? "%" : "";
      if (!isNaN(parseLimit(typed))) return `${column.heading} ${relation} ${typed}${unit}`;
      input.setAttribute("aria-invalid", "true");
      return `“${typed}” is not a number, and is ignored`;
    });
    this.root.querySelector("summary span").textContent = phrases.join("; ");
  }

  clear() {
    for (const { input } of this.limits) input.value = "";
  }
}
