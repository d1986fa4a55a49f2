// The form: from a table's columns to its lists, and from what is chosen there to a report's options.

import { byId, counted, element, fill, quoted } from "./dom.js";
import { likelyBaseline, likelyChoices } from "./likely.js";
import { labelOptions, makeRestNegative, setMeaning, showMeanings } from "./meanings.js";
import { Problem } from "./problems.js";

const OUTPUT_TITLES = {
  scores: "Scores: tick several to compare models",
  score_matrix: "The column of each class",
  predictions: "Predicted labels: tick several to compare models",
};
// A column of numbers with more values than this is cut into ranges.
const MOST_SEGMENT_VALUES = 20;

// By name, in the table's order.
let columns = new Map();

const value = (id) => byId(id).value;
const ticked = (id) => [...byId(id).querySelectorAll(":checked")].map((box) => box.value);
const pairs = (names) => names.map((name) => [name, name]);
const hasTimes = () => value("kind") === "scores" && Boolean(value("times"));

/** All the names, with those of one type first. */
function typeFirst(type) {
  return [...columns.values()].sort((one, other) => (other.type === type) - (one.type === type)).map(({ name }) => name);
}

function tickBoxes(id, names, chosen = []) {
  const boxes = [...chosen, ...names.filter((name) => !chosen.includes(name))].map((name) => {
    const box = element("input", { type: "checkbox", value: name, checked: chosen.includes(name) });
    return element("label", { className: "tick" }, box, name);
  });
  byId(id).replaceChildren(...boxes);
}

/** Starts afresh with a table's columns, the likely ones chosen. Returns whether those are only a guess. */
export function showColumns(described) {
  columns = new Map(described.map((column) => [column.name, column]));
  const [names, likely] = [[...columns.keys()], likelyChoices(described)];
  byId("choices").reset();
  byId("more").open = false;
  byId("search").value = "";
  byId("kind").value = likely.kind;
  fill(byId("labels"), [["", "choose…"], ...pairs(names)], likely.labels);
  const lists = { times: typeFirst("time"), weights: typeFirst("number"), clusters: names };
  for (const [id, listed] of Object.entries(lists)) fill(byId(id), [["", "none"], ...pairs(listed)]);
  for (const id of ["baseline", "model"]) fill(byId(id), []);
  tickBoxes("outputs", typeFirst("number"), likely.outputs);
  tickBoxes("segment-columns", names);
  adjust("labels");
  search();
  byId("columns").hidden = false;
  return likely.isGuess;
}

/** Brings the other controls into line with the one that changed. */
function adjust(changed) {
  const [kind, outputs] = [value("kind"), ticked("outputs")];
  if (["labels", "kind", "outputs"].includes(changed)) showMeanings(columns.get(value("labels")), kind, outputs, changed !== "labels");
  if (changed !== "model") {
    const baseline = changed === "outputs" || !value("baseline") ? likelyBaseline(outputs) : value("baseline");
    fill(byId("baseline"), pairs(outputs), baseline);
    const others = outputs.filter((name) => name !== value("baseline"));
    fill(byId("model"), pairs(others), changed !== "outputs" && others.includes(value("model")) ? value("model") : others.at(-1));
  }
  byId("outputs-title").textContent = OUTPUT_TITLES[kind];
  byId("models-field").hidden = kind === "score_matrix" || outputs.length < 2;
  byId("direction-field").hidden = kind !== "scores";
  byId("times").parentNode.hidden = kind !== "scores";
  byId("period-field").hidden = !hasTimes();
  byId("blanks-field").hidden = !withBlanks().length;
}

/** The chosen columns whose blanks would stop a report. With times, a blank label is one that has not come yet. */
function withBlanks() {
  const needed = [hasTimes() ? value("times") : value("labels"), ...ticked("outputs")];
  return needed.map((name) => columns.get(name)).filter((column) => column?.missing);
}

/** Keeps, in every list, the columns that are chosen or whose name has the text. */
function search() {
  const text = value("search").trim().toLowerCase();
  const matches = (name) => name.toLowerCase().includes(text);
  for (const option of document.querySelectorAll(".columns option")) option.hidden = !(matches(option.value) || option.selected || !option.value);
  for (const box of document.querySelectorAll(".columns input")) box.parentNode.hidden = !(matches(box.value) || box.checked);
  byId("found").textContent = text && `${[...columns.keys()].filter(matches).length} of ${counted(columns.size, "column")}`;
}

/** The report's options. It throws a problem for the first thing that is still to be chosen. */
export function chosenOptions() {
  const [labels, kind, outputs] = [columns.get(value("labels")), value("kind"), ticked("outputs")];
  if (!labels) throw new Problem("labels", "Choose the column that has the true labels.");
  if (kind === "scores" && !labels.values?.length) {
    throw new Problem("labels", `${quoted(labels.name)} has ${counted(labels.distinct, "different value")}. Choose a column of labels.`);
  }
  if (!outputs.length) throw new Problem("outputs", "Tick the column that has the model's output.");
  const options = { labels: labels.name, ...outputOptions(kind, outputs), ...labelOptions(kind, outputs), ...otherOptions() };
  const blanks = withBlanks().map(({ name, missing }) => `${quoted(name)} is blank in ${counted(missing, "row")}.`);
  if (blanks.length && !byId("blanks").checked) throw new Problem("blanks", `${blanks.join(" ")} Tick this to go on without them.`);
  return { ...options, drop_missing: blanks.length ? true : undefined };
}

function outputOptions(kind, outputs) {
  if (kind === "score_matrix") return { score_matrix: outputs, task: "multiclass" };
  const direction = kind === "scores" && value("direction") === "lower" ? "lower" : undefined;
  if (outputs.length === 1) return { [kind]: outputs, direction };
  // A report looks into the last model that is not the baseline.
  const ordered = [...outputs.filter((name) => name !== value("model")), value("model")];
  return { [kind === "scores" ? "models" : kind]: ordered, baseline: value("baseline"), direction };
}

function otherOptions() {
  const chosen = ticked("segment-columns");
  const isRanged = (name) => columns.get(name).type === "number" && columns.get(name).distinct > MOST_SEGMENT_VALUES;
  return {
    segments: chosen.filter((name) => !isRanged(name)),
    numeric_segments: chosen.filter(isRanged),
    gaps: chosen.length ? true : undefined,
    ...(hasTimes() && { times: value("times"), period: value("period") }),
    weights: value("weights") || undefined,
    clusters: value("clusters") || undefined,
    sheet: value("sheet") || undefined,
  };
}

/** Calls `listener` whenever a choice changes. */
export function onChoice(listener) {
  byId("choices").addEventListener("change", ({ target }) => {
    if (target.closest("#meanings")) setMeaning(target.name, target.value);
    adjust(target.closest("[id]").id);
    listener();
  });
  byId("rest").addEventListener("click", () => {
    makeRestNegative();
    listener();
  });
}

byId("search").addEventListener("input", search);
