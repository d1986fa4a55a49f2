// The lists of a table's columns. A list of tick boxes is one tab stop, within which the arrow keys move.

import { byId, counted, element } from "./dom.js";

const MOVES = { ArrowDown: (at) => at + 1, ArrowUp: (at) => at - 1, PageDown: (at) => at + 8, PageUp: (at) => at - 8, Home: () => 0, End: () => Infinity };
// Fewer columns than this need no search box.
const MANY_COLUMNS = 10;

let names = [];

export const ticked = (id) => [...byId(id).querySelectorAll(":checked")].map((box) => box.value);

/** The columns' names, with those of one type first. */
export const typeFirst = (columns, type) => columns.toSorted((one, other) => (other.type === type) - (one.type === type)).map(({ name }) => name);

export function fillTicks(id, listed, chosen = []) {
  const boxes = [...listed.filter((name) => chosen.includes(name)), ...listed.filter((name) => !chosen.includes(name))].map((name) => {
    const box = element("input", { type: "checkbox", value: name, checked: chosen.includes(name) });
    return element("label", { className: "tick" }, box, name);
  });
  byId(id).replaceChildren(...boxes);
  filter();
}

/** Fills every select of columns. Its first option, which stands for none, stays. */
export function fillSelects(columns) {
  names = columns.map(({ name }) => name);
  for (const select of document.querySelectorAll("[data-columns]")) {
    select.replaceChildren(select.options[0], ...typeFirst(columns, select.dataset.columns).map((name) => new Option(name, name)));
  }
  byId("search").value = "";
  byId("search-field").hidden = names.length < MANY_COLUMNS;
}

const shownBoxes = (list) => [...list.querySelectorAll("label:not([hidden]) input")];

function setTabStop(list, stop) {
  for (const box of list.querySelectorAll("input")) box.tabIndex = box === stop ? 0 : -1;
}

/** Keeps, in every list, the columns that are chosen or whose name contains the search text. */
function filter() {
  const text = byId("search").value.trim().toLowerCase();
  const matches = (name) => name.toLowerCase().includes(text);
  for (const option of document.querySelectorAll("[data-columns] option")) option.hidden = !(matches(option.value) || option.selected || !option.value);
  for (const list of document.querySelectorAll(".ticks")) {
    for (const box of list.querySelectorAll("input")) box.parentNode.hidden = !(matches(box.value) || box.checked);
    const boxes = shownBoxes(list);
    setTabStop(list, boxes.find((box) => box === document.activeElement) ?? boxes[0]);
  }
  byId("found").textContent = text && `${names.filter(matches).length} of ${counted(names.length, "column")}`;
}

byId("search").addEventListener("input", filter);

for (const list of document.querySelectorAll(".ticks")) {
  list.parentNode.ariaDescription = "Use the arrow keys to move, and the space bar to tick.";
  list.addEventListener("focusin", ({ target }) => target.matches("input") && setTabStop(list, target));
  list.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(MOVES, event.key)) return;
    event.preventDefault();
    const boxes = shownBoxes(list);
    boxes[Math.max(0, Math.min(MOVES[event.key](boxes.indexOf(event.target)), boxes.length - 1))].focus();
  });
}
