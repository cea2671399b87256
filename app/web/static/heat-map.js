// The heat map as one tab stop: arrow keys move, Enter or a click opens a cell's evidence.
// Cells hold only a number, so what they mean is put into words here, one cell at a time.

const grid = document.querySelector(".heat");
const frame = grid.parentElement;
const tip = document.querySelector(".heat-tip");
const items = grid.querySelector(".items");
const rows = [...grid.rows].filter((row) => !row.matches(".chapters"));
const LEADING = 2; // The name and the overall bar.
const STANDINGS = { s: "Secure", u: "Unclear", w: "Weak" };

for (const cell of grid.querySelectorAll(".chapters [colspan]")) {
  cell.style.setProperty("--span", cell.colSpan);
}
grid.role = "grid";
frame.removeAttribute("tabindex");
for (const link of grid.querySelectorAll("a")) link.tabIndex = -1;

let current = targetIn(rows.at(Math.min(2, rows.length - 1)).cells[0]);
current.tabIndex = 0;

function targetIn(cell) {
  return cell.querySelector("a") ?? cell;
}

function figureAt(target) {
  const cell = target.closest("tbody td");
  return cell?.cellIndex >= LEADING ? cell : null;
}

function describe(cell) {
  const chance = `${cell.textContent.replace("~", "").trim()}% likely to be mastered`;
  const [count, expected] = cell.dataset.n?.split(",") ?? [];
  let verdict = "Not assessed";
  if (count) {
    verdict = `${STANDINGS[cell.classList[0]]}: ${chance}, from ${count} record${count > 1 ? "s" : ""}`;
    verdict += `${cell.classList[1] ? " long ago" : ""}. Expected score ${expected}%`;
  } else if (cell.className) verdict = `Not assessed: ${chance}, inferred from other items`;
  const student = cell.parentElement.querySelector("a").textContent;
  return [`${student}, ${items.cells[cell.cellIndex].textContent.trim()}`, verdict];
}

function point(cell) {
  tip.hidden = !cell;
  if (!cell) return;
  [tip.firstElementChild.textContent, tip.lastElementChild.textContent] = describe(cell);
  const box = cell.getBoundingClientRect();
  const furthest = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(8, Math.min(box.left + (box.width - tip.offsetWidth) / 2, furthest))}px`;
  tip.style.top = `${box.top - tip.offsetHeight - 6}px`;
}

function openEvidence(cell) {
  const item = encodeURIComponent(items.cells[cell.cellIndex].dataset.item);
  const { pathname, search } = cell.parentElement.querySelector("a");
  location.assign(`${pathname}/items/${item}${search}`);
}

grid.addEventListener("click", ({ target }) => figureAt(target) && openEvidence(figureAt(target)));
grid.addEventListener("pointerover", ({ target }) => point(figureAt(target)));
for (const name of ["pointerleave", "focusout"]) grid.addEventListener(name, () => point(null));
document.addEventListener("keydown", ({ key }) => key === "Escape" && point(null));
document.addEventListener("scroll", () => point(figureAt(document.activeElement)), true);

grid.addEventListener("keydown", (event) => {
  const cell = event.target.closest("td, th");
  if (event.key === "Enter" && figureAt(cell)) return openEvidence(cell);
  const far = items.cells.length;
  const step = {
    ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
    PageUp: [-10, 0], PageDown: [10, 0], Home: [0, -far], End: [0, far],
  }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const within = (list, place) => list[Math.max(0, Math.min(place, list.length - 1))];
  const row = within(rows, rows.indexOf(cell.parentElement) + step[0]);
  const next = within(row.cells, cell.cellIndex + step[1]);
  if (figureAt(next)) next.ariaLabel = describe(next).join(". ");
  current.tabIndex = -1;
  current = targetIn(next);
  current.tabIndex = 0;
  current.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest", inline: "nearest" });
  point(figureAt(next));
});
