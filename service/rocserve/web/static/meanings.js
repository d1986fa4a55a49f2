// Each label with its count, and what the user says that it is. No label is counted as anything that the page does not show.

import { byId, counted, element, fill, quoted, showField } from "./dom.js";
import { canonical, classFinder, folded, meansNoAnswer, usualMeaning } from "./likely.js";
import { Problem } from "./problems.js";

const UNSAID = ["", "choose…"];
const LEFT_OUT = ["out", "left out"];
const CLASS = ["class", "a class"];
const NO_ANSWER = ["abstain", "no answer"];
const SIDES = [["positive", "positive"], ["negative", "negative"]];
const COLUMN = "column ";
// A longer list is folded away once it is complete, which spares a keyboard its tab stops.
const MOST_UNFOLDED = 8;

// Each has its commonest spelling as `label`, all its `spellings`, its `count`, its `select`, and `isTrue` unless it is only predicted.
let entries = [];

const thatAre = (...meanings) => entries.filter(({ select }) => meanings.includes(select.value));
const labelsOf = (some) => some.map(({ label }) => label);
const spellingsOf = (some) => some.flatMap(({ spellings }) => spellings);

/** The values of the labels and then of the predictions, with the spellings that share a `key` together. */
function grouped([labels, ...predictions], key) {
  const groups = new Map();
  for (const column of [labels, ...predictions]) {
    column.values?.forEach((label, at) => {
      const group = groups.get(key(label)) ?? { label, spellings: [], count: 0, isTrue: column === labels };
      if (!group.spellings.map(canonical).includes(canonical(label))) group.spellings.push(label);
      if (group.isTrue === (column === labels)) group.count += column.counts[at];
      groups.set(key(label), group);
    });
  }
  return [...groups.values()];
}

/** What a true label can be, and a function that says which it likely is. */
function offered(labels, { kind, outputs, abstains }) {
  if (kind === "score_matrix" && outputs.length > 1) {
    const columnOf = classFinder(outputs.map(({ name }) => name));
    return [outputs.map(({ name }) => [COLUMN + name, `in ${name}`]), (label) => COLUMN + (columnOf(label) ?? "")];
  }
  if (kind === "score_matrix" || abstains) return [[CLASS], () => "class"];
  if (kind === "predictions" && labels.length > 2) return [[CLASS, ...SIDES], () => "class"];
  return [SIDES, (label) => usualMeaning(label, labels)];
}

/** Lists the labels of the chosen columns. With `keep`, what the user has said of them stays wherever it still can. */
export function showMeanings(chosen, keep) {
  const columns = chosen.labels?.values && !chosen.hasLists ? [chosen.labels, ...(chosen.kind === "predictions" ? chosen.outputs : [])] : [{}];
  const [exact, merged] = [grouped(columns, canonical), grouped(columns, folded)];
  byId("match-case").parentNode.hidden = exact.length === merged.length;
  const groups = byId("match-case").checked ? exact : merged;
  const [meanings, likely] = offered(labelsOf(groups), chosen);
  const said = new Map(keep ? entries.filter(({ isSaid }) => isSaid).map(({ label, select }) => [label, select.value]) : []);
  entries = groups.map((group) => {
    const { label, isTrue } = group;
    const pairs = isTrue ? [UNSAID, ...meanings, LEFT_OUT] : [CLASS, NO_ANSWER];
    const isSaid = pairs.some(([value]) => value === said.get(label));
    const meaning = isSaid ? said.get(label) : isTrue ? likely(label) : meansNoAnswer(label) && "abstain";
    const onchange = ({ target }) => setMeaning(label, target.value);
    return { ...group, isSaid, select: fill(element("select", { ariaLabel: `Label ${label}`, onchange }), pairs, meaning) };
  });
  // What is only predicted needs a look, so it goes first.
  byId("meanings").replaceChildren(...entries.toSorted((one, other) => one.isTrue - other.isTrue).map(row));
  byId("meanings-fold").open = entries.length <= MOST_UNFOLDED || thatAre("", "abstain").length > 0;
  showField("meanings", entries.length);
  offerRest();
}

function row({ spellings, count, isTrue, select }) {
  const size = element("span", { className: "note" }, isTrue ? counted(count, "row") : `predicted ${counted(count, "time")}`);
  return element("label", {}, element("span", {}, spellings.join(", "), " ", size), select);
}

export function setMeaning(label, meaning) {
  const isPair = entries.length === 2 && SIDES.flat().includes(meaning);
  for (const entry of entries.filter((each) => isPair || each.label === label)) {
    // Of two labels, one settles the other.
    entry.select.value = entry.label === label ? meaning : meaning === "positive" ? "negative" : "positive";
    entry.isSaid = true;
  }
  offerRest();
}

function offerRest() {
  byId("rest").hidden = !(thatAre("positive").length && thatAre("").length > 1);
}

export function makeRestNegative() {
  for (const label of labelsOf(thatAre(""))) setMeaning(label, "negative");
}

/** The options that say all this to the service. A listed class takes in the spellings that are not listed themselves. */
export function labelOptions({ kind, outputs, abstains }) {
  const [unsaid] = labelsOf(thatAre(""));
  const [positive, ...otherPositives] = thatAre("positive");
  if (kind === "scores" && !positive) throw new Problem("meanings", "Say which label is positive.");
  if (unsaid !== undefined) throw new Problem("meanings", `Say what the label ${quoted(unsaid)} is.`);
  const options = { ignore_labels: spellingsOf(thatAre("out")), abstain: [...spellingsOf(thatAre("abstain")), ...(abstains ? ["null"] : [])] };
  if (kind === "score_matrix" && outputs.length > 1) return { ...options, classes: outputs.map(classIn) };
  // Without `classes`, the service checks that the labels and the predictions are coded alike.
  const hasVariants = !byId("match-case").parentNode.hidden;
  if (!positive) return { ...options, classes: hasVariants && kind === "predictions" ? labelsOf(thatAre("class", "negative")) : [] };
  const negatives = thatAre("negative", "class").filter(({ isTrue }) => isTrue);
  const classes = hasVariants || entries.length > 2 ? labelsOf([positive, ...negatives]) : [];
  return { ...options, positive_label: positive.label, also_positive: spellingsOf(otherPositives), classes };
}

/** The label whose scores are in a column. A column that no label has is a class all the same. */
function classIn({ name }) {
  const [label = name, other] = labelsOf(thatAre(COLUMN + name));
  if (other !== undefined) throw new Problem("meanings", `${quoted(label)} and ${quoted(other)} cannot both have their scores in ${quoted(name)}.`);
  return label;
}
