// Choosing what the network draws: results that share items, gathered into a few small families.
//
// The best rules are often one set of items in many orders. A result that adds no item to a family
// is therefore left out, which leaves room for other families.
"use strict";

const MAX_FAMILIES = 9;
const MAX_JOINED_ITEMS = 10; // Families that share an item are joined only up to this size.

// Returns families, best first, each with its `results` and the set of their `items`.
// The given results are best first too, and each has its `items` as a list.
function gatherFamilies(results) {
  let families = [];
  for (const result of results) {
    const isCovered = families.some(({ items }) => result.items.every((item) => items.has(item)));
    if (isCovered || result.items.length < 2) continue;
    const grown = withResult(families, result);
    if (grown.length > MAX_FAMILIES) break;
    families = grown;
  }
  return families;
}

// Returns the families with one more result. It joins those that it shares an item with, as far as
// there is room, and the joined family takes the place of the best of them.
function withResult(families, result) {
  let items = new Set(result.items);
  const joined = [];
  for (const family of families) {
    const union = new Set([...family.items, ...items]);
    const sharesItem = union.size < family.items.size + items.size;
    if (sharesItem && union.size <= MAX_JOINED_ITEMS) {
      items = union;
      joined.push(family);
    }
  }
  const results = [...joined.flatMap((family) => family.results), result];
  const grown = families.filter((family) => !joined.includes(family));
  grown.splice(joined.length ? families.indexOf(joined[0]) : grown.length, 0, { items, results });
  return grown;
}
