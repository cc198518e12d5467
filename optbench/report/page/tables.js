// Sort a table by a column: up, down, and back to the order it came in.

const collator = new Intl.Collator(undefined, { numeric: true });

/** The number that a cell begins with, as in "< 1e-9", "0.97 ± 0.01" or "3 ms". NaN if it has none. */
function numberIn(text) {
  const value = parseFloat(text.replace(/^</, "").replace("inf", "Infinity"));
  return text.endsWith(" ms") ? value / 1000 : value;
}

function sorted(rows, heading, sign) {
  const text = (row) => row.cells[heading.cellIndex].textContent.trim();
  if (heading.classList.contains("words")) return [...rows].sort((a, b) => sign * collator.compare(text(a), text(b)));
  return [...rows].sort((a, b) => {
    const [first, second] = [numberIn(text(a)), numberIn(text(b))];
    return isNaN(first) - isNaN(second) || sign * (first - second) || 0; // cells with no number stay last
  });
}

for (const table of document.querySelectorAll("table")) {
  const rows = [...table.tBodies[0].rows];
  const headings = table.querySelectorAll("th");
  for (const heading of headings) {
    heading.addEventListener("click", () => {
      const order = { null: "ascending", ascending: "descending" }[heading.getAttribute("aria-sort")];
      for (const each of headings) each.removeAttribute("aria-sort");
      if (order) heading.setAttribute("aria-sort", order);
      table.tBodies[0].append(...(order ? sorted(rows, heading, order === "ascending" ? 1 : -1) : rows));
    });
  }
}
