// Each label with its count, and what the user says that it is. No label is counted as anything unseen.

import { byId, counted, element, fill, quoted } from "./dom.js";
import { classFinder, usualMeaning } from "./likely.js";
import { Problem } from "./problems.js";

const UNSAID = ["", "choose…"];
const LEFT_OUT = ["out", "left out"];
const CLASS = ["class", "a class"];
const SIDES = [["positive", "positive"], ["negative", "negative"]];
const COLUMN = "column ";

const selects = () => [...byId("meanings").querySelectorAll("select")];
const labelsThatAre = (meaning) => selects().filter(({ value }) => value === meaning).map(({ name }) => name);

/** What a label can be, and a function that says which it likely is. */
function offered(labels, kind, outputs) {
  if (kind === "score_matrix" && outputs.length > 1) {
    const columnOf = classFinder(outputs);
    return [outputs.map((name) => [COLUMN + name, `in ${name}`]), (label) => COLUMN + (columnOf(label) ?? "")];
  }
  if (kind === "score_matrix") return [[CLASS], () => "class"];
  if (kind === "predictions" && labels.length > 2) return [[CLASS, ...SIDES], () => "class"];
  return [SIDES, (label) => usualMeaning(label, labels)];
}

/** Lists the labels of a column. With `keep`, what the user has said of them stays wherever it still can. */
export function showMeanings(column, kind, outputs, keep) {
  const labels = column?.values ?? [];
  const [meanings, likely] = offered(labels, kind, outputs);
  const pairs = [UNSAID, ...meanings, LEFT_OUT];
  const said = new Map(keep ? selects().map(({ name, value }) => [name, value]) : []);
  const rows = labels.map((name, at) => {
    const stays = said.get(name) && pairs.some(([value]) => value === said.get(name));
    const select = fill(element("select", { name, ariaLabel: `Label ${name}` }), pairs, stays ? said.get(name) : likely(name));
    return element("label", {}, element("span", {}, name), element("span", { className: "note" }, counted(column.counts[at], "row")), select);
  });
  byId("meanings").replaceChildren(...rows);
  byId("meanings-field").hidden = !labels.length;
  offerRest();
}

export function setMeaning(label, meaning) {
  const all = selects();
  for (const select of all) {
    if (select.name === label) select.value = meaning;
    // Of two labels, the one settles the other.
    else if (all.length === 2 && SIDES.flat().includes(meaning)) select.value = meaning === "positive" ? "negative" : "positive";
  }
  offerRest();
}

function offerRest() {
  byId("rest").hidden = !(labelsThatAre("positive").length && labelsThatAre("").length > 1);
}

export function makeRestNegative() {
  for (const label of labelsThatAre("")) setMeaning(label, "negative");
}

/** The options that say all this to the service. */
export function labelOptions(kind, outputs) {
  const [unsaid] = labelsThatAre("");
  const [positive_label, ...also_positive] = labelsThatAre("positive");
  const [negatives, ignore_labels] = [labelsThatAre("negative"), labelsThatAre("out")];
  if (kind === "scores" && positive_label === undefined) throw new Problem("meanings", "Say which label is positive.");
  if (unsaid !== undefined) throw new Problem("meanings", `Say what the label ${quoted(unsaid)} is.`);
  if (kind === "score_matrix") return { ignore_labels, ...(outputs.length > 1 && { classes: classesOf(outputs) }) };
  if (positive_label === undefined) return { ignore_labels };
  const classes = selects().length > 2 ? [positive_label, ...negatives, ...labelsThatAre("class")] : [];
  return { positive_label, also_positive, ignore_labels, classes };
}

/** The label of each column. One that no row's label has is a class all the same. */
function classesOf(columns) {
  return columns.map((name) => {
    const [label = name, other] = labelsThatAre(COLUMN + name);
    if (other !== undefined) throw new Problem("meanings", `Only one label can have its scores in ${quoted(name)}.`);
    return label;
  });
}
