// Making and finding elements. Every string goes in as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Fills a select with pairs of a value and its text. It shows `wanted` if that is among them, or else the first. */
export function fill(select, pairs, wanted) {
  select.replaceChildren(...pairs.map(([value, text]) => new Option(text, value, false, value === wanted)));
  return select;
}

/** A count with its noun, such as "1 row" or "1,200 rows". */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const quoted = (name) => `“${name}”`;

export const isShown = (control) => !control.closest("[hidden]");

/** Shows or hides a control, with its label and its messages. */
export function showField(id, isWanted) {
  byId(id).closest(".field").hidden = !isWanted;
}

/** Opens the folds that an element is in, and scrolls to it. */
export function reveal(target) {
  for (const fold of document.querySelectorAll("details")) fold.open ||= fold.contains(target);
  target.scrollIntoView({ block: "nearest" });
}
