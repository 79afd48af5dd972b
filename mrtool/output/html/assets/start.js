// Brings the page's tables to life, and the network, which follows the table of results.
"use strict";

for (const root of document.querySelectorAll(".table")) {
  const table = new ReportTable(root);
  const network = document.querySelector(".network");
  if (network && root.closest("#results")) new Network(network, table);
}
document.addEventListener("copy", copyCells);
