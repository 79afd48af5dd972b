// The language of the search box, which is also that of the terminal's explorer.
//
//   tea, jam      both are needed, each as a part of some name
//   !milk         no name may have this part
//   "ham"         an item of this whole name, which may hold commas
//   tea => jam    tea is on the "if" side, and jam on the "then" side
"use strict";

// Returns text without the differences that a search ignores.
function fold(text) {
  return text
    .toUpperCase() // so that ß is ss
    .toLowerCase()
    .replaceAll("ς", "σ")
    .normalize("NFC")
    .replace(/[“”„‟]/g, '"')
    .replace(/[‘’‚‛]/g, "'")
    .replace(/\s+/g, " ")
    .trim();
}

// Returns the terms of a search. A term's `side` is 0 or 1 if there is an arrow, or else null.
function parseSearch(search, knownNames) {
  const sides = [[]];
  let rest = fold(search);
  while (rest) {
    const isBarred = rest.startsWith("!");
    if (isBarred) rest = rest.slice(1).trimStart();
    const { text, isWhole, length } = quotedTerm(rest, knownNames) ?? bareTerm(rest);
    if (text) sides.at(-1).push({ text, isWhole, isBarred });
    rest = rest.slice(length).trimStart();
    if (rest.startsWith("=>") && sides.length === 1) sides.push([]);
    rest = rest.replace(/^(,|=>) ?/, "");
  }
  return sides.flatMap((terms, side) =>
    terms.map((term) => ({ ...term, side: sides.length > 1 ? side : null })),
  );
}

// A term ends at the first quote that comes before a comma, an arrow or the end. A name may itself
// hold such a quote, as in `12", red`, so a later one is taken if it completes a known name.
function quotedTerm(rest, knownNames) {
  if (!rest.startsWith('"')) return null;
  const readings = [...rest.matchAll(/" ?(?=,|=>|$)/g)]
    .filter(({ index }) => index > 0)
    .map(({ index }) => ({ text: rest.slice(1, index).trim(), isWhole: true, length: index + 1 }));
  return readings.findLast(({ text }) => knownNames.has(text)) ?? readings[0];
}

// An opening quote that is not yet closed is ignored, so that results stay while it is typed.
function bareTerm(rest) {
  const [term] = rest.split(/,|=>/, 1);
  return { text: term.replace(/^"/, "").trim(), isWhole: false, length: term.length };
}

// Searches the rows of one table.
class Search {
  // Measures are not searched beside items. In a table with no items, each cell counts as a name.
  constructor(columns) {
    const itemColumns = columns.filter((column) => column.kind === "items");
    this.anywhere = itemColumns.length ? itemColumns : columns;
    this.sides = columns.filter((column) => column.role === "side");
  }

  // Returns a function that says whether a row matches.
  matcher(search) {
    if (!search.trim()) return () => true;
    this.knownNames ??= new Set(this.anywhere.flatMap((column) => column.foldedNames().flat()));
    const terms = parseSearch(search, this.knownNames);
    return (row) => terms.every((term) => this.hasTerm(row, term) !== term.isBarred);
  }

  hasTerm(row, { text, isWhole, side }) {
    const columns = side === null ? this.anywhere : this.sides.slice(side, side + 1);
    const isMatch = (name) => (isWhole ? name === text : name.includes(text));
    return columns.some((column) => column.foldedNames()[row].some(isMatch));
  }
}
