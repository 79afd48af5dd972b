// Handing cells to a spreadsheet, as a CSV file or through the clipboard.
"use strict";

// The second branch is for a spreadsheet that splits lines at semicolons, as in much of Europe.
const STARTS_FORMULA = /^\s*[-=+@＝＋－＠]|;[\s"]*[-=+@]/;
// These would be taken for quoting, for an error such as #N/A, or for the list of `protectText`.
const STARTS_SYNTAX = /^\s*["'#[]/;
const TRUTH_VALUE = /^\s*(true|false)\s*$/i;
const NUMBER_OR_DATE_CHARACTERS = /^[\p{L}\p{N}\p{Sc}\s.,:/%()'+-]*$/u;
const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel does not read a file as UTF-8.
const DOWNLOAD_MILLISECONDS = 60_000;

// Says whether text such as `007`, `1-2` or `March 5` might not be kept as it is. A date has at
// most one word, its month, so `pack of 6 cakes` is safe.
function mayBeConverted(text) {
  const words = text.match(/\p{L}{3,}/gu) ?? [];
  const isLikeNumber = /\d/.test(text) && words.length < 2 && NUMBER_OR_DATE_CHARACTERS.test(text);
  return isLikeNumber || TRUTH_VALUE.test(text);
}

// Returns `text`, unless a spreadsheet might run it or change it. Then it returns the text's parts
// as a JSON list, such as ["007"], which is how mrtool's own CSV files keep names as text.
function protectText(text, parts = [text]) {
  if (!STARTS_FORMULA.test(text) && !STARTS_SYNTAX.test(text) && !mayBeConverted(text)) return text;
  return JSON.stringify(parts).replaceAll(";", "\\u003b");
}

function csvField(text) {
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// The page's policy forbids every request, but saving a blob through a link is not one.
function downloadCsv(fileName, columns, rows) {
  const header = columns.map((column) => protectText(column.heading));
  const records = rows.map((row) => columns.map((column) => column.exported(row)));
  const lines = [header, ...records].map((fields) => `${fields.map(csvField).join(",")}\r\n`);
  const blob = new Blob([BYTE_ORDER_MARK, ...lines], { type: "text/csv;charset=utf-8" });
  const link = Object.assign(element("a"), { href: URL.createObjectURL(blob), download: fileName });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_MILLISECONDS);
}

// Copies a selection of several cells with tabs between them, which a browser would not do where a
// narrow screen has stacked them. Each cell has its text for this in `data-copy`.
function copyCells(event) {
  const selection = getSelection();
  if (!selection.rangeCount) return;
  const range = selection.getRangeAt(0);
  const table = range.commonAncestorContainer.closest?.("table");
  if (!table) return;
  const isSelected = (cell) => range.intersectsNode(cell);
  const rows = [...table.rows]
    .map((row) => [...row.querySelectorAll("[data-copy]")].filter(isSelected))
    .filter((cells) => cells.length);
  if (rows.flat().length < 2) return;
  const lines = rows.map((cells) => cells.map((cell) => cell.dataset.copy).join("\t"));
  event.clipboardData.setData("text/plain", lines.join("\n"));
  event.preventDefault();
}
