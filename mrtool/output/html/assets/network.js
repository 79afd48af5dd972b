// The network of the results that a table has in view, with a box for each family.
//
// A family's names are buttons in two columns. Between them each result is a dot, with a line to
// each of its items. Places are percentages of that space, so the browser can wrap the names to any
// width, and nothing needs to be measured.
"use strict";

const MAX_DRAWN_ITEMS = 24;
const DOT_RADIUS = 6;
const DOT_PIXELS = 18; // the height that a dot needs

// Returns the height of one of `count` things that share a space evenly.
function evenHeight(position, count) {
  return (100 * (position + 0.5)) / count;
}

class Network {
  // In `data-measures`, the root has the headings of the columns that describe a dot.
  constructor(root, table) {
    this.find = (selector) => root.querySelector(selector);
    this.table = table;
    this.sides = table.columns.filter((column) => column.role === "side");
    this.family = table.columns.find((column) => column.role === "family");
    const headings = JSON.parse(root.dataset.measures);
    this.measures = table.columns.filter((column) => headings.includes(column.heading));
    this.find(".to-table").addEventListener("click", () => table.searchBox.focus());
    this.find(".clear").addEventListener("click", () => {
      table.clear();
      this.find(".name")?.focus();
    });
    table.addEventListener("change", () => this.draw());
    this.draw();
  }

  *results() {
    for (const row of this.table.matches) {
      const [sources, targets = []] = this.sides.map((side) => side.names(row));
      const items = [...new Set([...sources, ...targets, ...(this.family?.names(row) ?? [])])];
      yield { row, sources, targets, items };
    }
  }

  draw() {
    const families = gatherFamilies(this.results());
    this.find(".families").replaceChildren(...families.map((family) => this.box(family)));
    this.find(".state").textContent = this.state(families);
    this.find(".toolbar").hidden = families.length > 0 && !this.table.isNarrowed;
  }

  state(families) {
    const { matches, rows, searchBox } = this.table;
    if (!matches.length) return this.table.status(0, 0);
    if (!families.length) return "No result in view has two or more items.";
    const search = searchBox.value.trim() || "the filters";
    return `In view for ${search}: ${formatCount(matches.length)} of ${formatCount(rows.length)}`;
  }

  box({ items, results }) {
    // Items that are a "then" go last, so that most arrows point to the right.
    const targets = new Set(results.flatMap((result) => result.targets));
    const names = [...items].slice(0, MAX_DRAWN_ITEMS);
    names.sort((a, b) => targets.has(a) - targets.has(b));
    const half = Math.ceil(names.length / 2);
    const columns = [names.slice(0, half), names.slice(half)];
    const [left, right] = columns.map((column) =>
      element("div", "names", ...column.map((name) => this.nameButton(name))),
    );
    const picture = element("div", "links", this.picture(results, columns));
    picture.style.minHeight = `${DOT_PIXELS * results.length}px`;
    const which = results.length > 1 ? `First of ${results.length}: ` : "";
    const notes = [which + this.measuresText(results[0].row)];
    if (items.size > names.length) notes.push(`${items.size - names.length} more in the table`);
    const graph = element("div", "graph", left, picture, right);
    return element("li", "family", graph, element("p", "", notes.join("; ")));
  }

  nameButton(name) {
    // A table's item, such as `age=25`, may wrap after its column's name.
    const pieces = name.split(/(?<==)/).flatMap((piece) => [element("wbr"), piece]);
    const made = button("name", element("bdi", "", ...pieces.slice(1)), () => {
      this.table.searchFor(`"${name}"`);
      // The network has been drawn again, so the keyboard's place has to be given back.
      (this.find(".name.sought") ?? this.find(".clear")).focus();
    });
    made.classList.toggle("sought", fold(this.table.searchBox.value) === fold(`"${name}"`));
    return made;
  }

  picture(results, columns) {
    const places = new Map(
      columns.flatMap((column, side) =>
        column.map((name, at) => [name, { x: 100 * side, y: evenHeight(at, column.length) }]),
      ),
    );
    // With the dots in the order of their items' mean height, few lines cross.
    const dots = results.map((result) => {
      const items = result.items.filter((name) => places.has(name));
      const height = items.reduce((sum, name) => sum + places.get(name).y, 0) / items.length;
      return { ...result, items, height };
    });
    dots.sort((a, b) => a.height - b.height);
    dots.forEach((dot, position) => (dot.y = evenHeight(position, dots.length)));
    const lines = dots.flatMap((dot) => dot.items.map((name) => this.line(dot, name, places)));
    const circles = dots.map((dot) => this.circle(dot));
    return svgElement("svg", { "aria-hidden": true }, ...lines, ...circles);
  }

  line(dot, name, places) {
    const { x, y } = places.get(name);
    let kind = "member";
    if (dot.sources.includes(name)) kind = "source";
    if (dot.targets.includes(name)) kind = "target";
    const ends = { x1: "50%", y1: `${dot.y}%`, x2: `${x}%`, y2: `${y}%` };
    return svgElement("line", { class: kind, ...ends });
  }

  circle({ row, y }) {
    const sides = this.sides.map((side) => `${side.heading}: ${side.text(row)}`);
    const tooltip = svgElement("title", {}, [...sides, this.measuresText(row)].join("\n"));
    return svgElement("circle", { cx: "50%", cy: `${y}%`, r: DOT_RADIUS }, tooltip);
  }

  measuresText(row) {
    return this.measures.map((column) => `${column.heading} ${column.text(row)}`).join(", ");
  }
}
