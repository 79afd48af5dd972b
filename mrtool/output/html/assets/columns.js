// The kinds of column that `tables.py` writes: how each is shown, sorted, searched and exported.
"use strict";

const COLLATOR = new Intl.Collator("en", { numeric: true });

class TextColumn {
  constructor({ heading, kind, role, cells, separator }) {
    Object.assign(this, { heading, kind, role, cells, separator });
  }

  text(row) {
    return this.cells[row];
  }

  // Returns what a search takes for the names in a cell.
  names(row) {
    return this.separator ? this.cells[row].split(this.separator) : [this.cells[row]];
  }

  foldedNames() {
    this.folded ??= this.cells.map((_, row) => this.names(row).map(fold));
    return this.folded;
  }

  // Returns a function that compares two rows. `direction` is 1 for rising, and -1 for falling.
  comparer(direction) {
    const texts = this.cells.map((_, row) => this.text(row));
    return (a, b) => direction * COLLATOR.compare(texts[a], texts[b]);
  }

  exported(row) {
    return protectText(this.text(row));
  }

  copied(row) {
    return this.exported(row);
  }

  contents(row) {
    return [this.text(row)];
  }

  cell(row, tag = "td") {
    const cell = element(tag, this.kind, ...this.contents(row));
    Object.assign(cell.dataset, { heading: this.heading, copy: this.copied(row) });
    return cell;
  }
}

class ItemColumn extends TextColumn {
  constructor(description, itemNames) {
    super(description);
    this.itemNames = itemNames;
  }

  names(row) {
    return this.cells[row].map((item) => this.itemNames[item]);
  }

  foldedNames() {
    if (!this.folded) {
      const folded = this.itemNames.map(fold);
      this.folded = this.cells.map((items) => items.map((item) => folded[item]));
    }
    return this.folded;
  }

  // A name is in quotes if it could be taken for two.
  text(row) {
    const spell = (name) => (name.includes(", ") ? JSON.stringify(name) : name);
    return this.names(row).map(spell).join(", ");
  }

  exported(row) {
    return protectText(this.text(row), this.names(row));
  }

  // The commas are real text, so that they are copied and read aloud.
  contents(row) {
    return this.names(row)
      .flatMap((name) => [", ", element("bdi", "item", name)])
      .slice(1);
  }
}

class NumberColumn extends TextColumn {
  constructor(description) {
    super(description);
    this.values = description.values.map((value) => (value === null ? NaN : Number(value)));
  }

  isPercentage(row) {
    return this.cells[row].endsWith("%");
  }

  // Undefined values come last in both directions.
  comparer(direction) {
    const { values } = this;
    const rising = (a, b) => (values[a] > values[b]) - (values[a] < values[b]);
    return (a, b) => isNaN(values[a]) - isNaN(values[b]) || direction * rising(a, b);
  }

  exported(row) {
    const value = this.values[row];
    if (isNaN(value)) return "";
    if (!isFinite(value)) return protectText(this.text(row));
    return this.isPercentage(row) ? `${value}%` : `${value}`;
  }

  copied(row) {
    return isFinite(this.values[row]) ? this.text(row) : this.exported(row);
  }
}

function makeColumns(descriptions, itemNames) {
  const classes = { text: TextColumn, items: ItemColumn, number: NumberColumn };
  return descriptions.map((description) => new classes[description.kind](description, itemNames));
}
