"use strict";

const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });

// Figures sort largest first and names from A; a second press reverses the order.
function sortBy(heading) {
  const table = heading.closest("table");
  const column = heading.cellIndex;
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : column === 0;
  const compare = column === 0
    ? (a, b) => collator.compare(a.textContent, b.textContent)
    : (a, b) => a.dataset.value - b.dataset.value;

  const body = table.tBodies[0];
  const sign = ascending ? 1 : -1;
  body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

for (const button of document.querySelectorAll("thead button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}

// Tables are folded here, so that a viewer that runs no script still shows every row.
for (const button of document.querySelectorAll(".unfold")) {
  const table = document.getElementById(button.getAttribute("aria-controls"));
  table.classList.add("folded");
  button.hidden = false;
  button.addEventListener("click", () => {
    button.setAttribute("aria-expanded", String(!table.classList.toggle("folded")));
    button.scrollIntoView({ block: "nearest" });
  });
}
