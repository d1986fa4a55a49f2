// The form: from a table's columns to its controls, and from what is chosen there to a report's options.

import { setOwnNames } from "./advice.js";
import { byId, counted, element, fill, isShown, quoted, showField } from "./dom.js";
import { likelyBaseline, likelyChoices, likelyTimes } from "./likely.js";
import { fillSelects, fillTicks, ticked, typeFirst } from "./lists.js";
import { labelOptions, makeRestNegative, showMeanings } from "./meanings.js";
import { likelyPeriod, periodNote } from "./periods.js";
import { Problem } from "./problems.js";

const OUTPUT_TITLES = {
  scores: "Scores: tick several to compare models",
  score_matrix: "Scores: tick the column of each class",
  predictions: "Predictions: tick several to compare models",
  prediction_sets: "Predictions: tick several to compare models",
};
// A column of numbers with more values than this is cut into ranges.
const MOST_SEGMENT_VALUES = 20;

// By name, in the table's order.
let columns = new Map();
let rows = 0;

const value = (id) => (isShown(byId(id)) ? byId(id).value : "");
const column = (id) => columns.get(value(id));
const pairs = (names) => names.map((name) => [name, name]);
const isRanged = ({ type, distinct }) => type === "number" && distinct > MOST_SEGMENT_VALUES;
const blanksIn = ({ name, missing }) => `${quoted(name)} is blank in ${counted(missing, "row")}.`;

/** Whether metrics are estimated for unlabelled rows too. The service then neither monitors, nor chooses a threshold. */
export const isEstimating = () => value("unlabelled") === "estimate";

/** The choices that the others depend on. */
function mainChoices() {
  const [labels, kind, outputs] = [column("labels"), value("kind"), ticked("outputs").map((name) => columns.get(name))];
  const hasLists = kind === "prediction_sets" || labels?.type === "nested";
  return { labels, kind, outputs, hasLists, abstains: kind === "predictions" && value("blanks") === "abstain" };
}

/** Starts afresh with a table's columns, the likely ones chosen. Returns a question for each control that is only guessed. */
export function showColumns(described, rowCount) {
  [columns, rows] = [new Map(described.map((each) => [each.name, each])), rowCount];
  const likely = likelyChoices(described);
  setOwnNames(described);
  byId("columns").hidden = false;
  byId("choices").reset();
  for (const fold of byId("choices").querySelectorAll("details")) fold.open = false;
  fillSelects(described);
  for (const id of ["baseline", "model", "segment-columns", "feature-columns"]) byId(id).replaceChildren();
  for (const id of ["labels", "kind", "confidences"]) byId(id).value = likely[id] ?? "";
  fillTicks("outputs", typeFirst(described, "number"), likely.outputs);

  const [times, scoredAt] = likelyTimes(described);
  byId("over-time").open = times.length > 0;
  if (scoredAt && !scoredAt.missing && likelyPeriod(scoredAt, rows)) byId("times").value = scoredAt.name;
  adjust("labels");
  return {
    ...(likely.areLabelsGuessed && { labels: likely.labels ? "This is a guess. Are these the true labels?" : "Which column has the true labels?" }),
    ...(likely.areOutputsGuessed && { outputs: likely.outputs.length ? "This is a guess. Is it the model's output?" : "Which column is the model's output?" }),
  };
}

/** Brings the other controls into line with the one that changed. */
function adjust(changed) {
  const { labels, kind, outputs, hasLists } = mainChoices();
  const isOneModel = kind === "score_matrix" || outputs.length < 2;
  byId("outputs-title").textContent = OUTPUT_TITLES[kind];
  showField("unlabelled", labels?.missing && !hasLists);
  showField("strata", isEstimating());
  byId("over-time").hidden = hasLists || isEstimating();
  byId("monitoring").hidden = !value("times");
  byId("unlabelled").options[0].text = value("times") ? "their labels have not come yet" : "choose…";
  byId("blanks-abstain").hidden = kind !== "predictions";
  if (kind !== "predictions" && byId("blanks").value === "abstain") byId("blanks").value = "";
  showField("direction", kind === "scores");
  showField("confidences", kind === "predictions" && isOneModel);
  showField("min-accuracy", !hasLists && (kind === "score_matrix" || value("confidences")));
  showField("ids", value("example-count"));
  showField("blanks", withBlanks().length);
  for (const id of ["baseline", "model"]) showField(id, !isOneModel);
  if (["labels", "kind", "outputs", "baseline"].includes(changed)) adjustModels(changed === "outputs");
  if (["labels", "kind", "outputs", "blanks", "match-case"].includes(changed)) showMeanings(mainChoices(), changed !== "labels");
  if (["labels", "outputs"].includes(changed)) offerSegments([labels, ...outputs]);
  if (value("times")) adjustPeriod(["labels", "times"].includes(changed));
}

function adjustModels(areNew) {
  const names = ticked("outputs");
  fill(byId("baseline"), pairs(names), (!areNew && byId("baseline").value) || likelyBaseline(names));
  const others = names.filter((name) => name !== byId("baseline").value);
  fill(byId("model"), pairs(others), !areNew && others.includes(byId("model").value) ? byId("model").value : others.at(-1));
}

/** Lists the columns that can divide the rows into groups. Ids, free text and the model's own columns cannot. */
function offerSegments(used) {
  const fitting = [...columns.values()].filter((each) => !used.includes(each) && (each.values || isRanged(each)));
  for (const id of ["segment-columns", "feature-columns"]) {
    fillTicks(id, fitting.map(({ name }) => name), ticked(id));
    showField(id, fitting.length);
  }
}

function adjustPeriod(chooseAnew) {
  const { counts = [0], missing = 0 } = column("labels") ?? {};
  // The rows outside the commonest class, which limit what a period can show.
  const positives = rows - missing - counts[0];
  if (chooseAnew) byId("period").value = likelyPeriod(column("times"), positives) ?? "day";
  byId("period-note").textContent = periodNote(column("times"), value("period"), rows);
}

/** The chosen columns whose blanks would stop a report, but for the labels that have a control of their own. */
function withBlanks() {
  const { labels, outputs, hasLists } = mainChoices();
  return [hasLists && labels, ...outputs, column("confidences"), column("times")].filter((each) => each?.missing);
}

/** The report's options. Throws a problem for the first thing that is still to be chosen. */
export function chosenOptions() {
  const chosen = mainChoices();
  const { labels, kind, outputs } = chosen;
  if (!labels) throw new Problem("labels", "Choose the column that has the true labels.");
  if (kind === "scores" && !labels.values?.length) {
    throw new Problem("labels", `${quoted(labels.name)} has ${counted(labels.distinct, "different value")}. Choose a column of labels.`);
  }
  if (!outputs.length) throw new Problem("outputs", "Tick the column that has the model's output.");
  return {
    [labels.type === "nested" ? "label_sets" : "labels"]: labels.name,
    ...outputOptions(chosen),
    ...labelOptions(chosen),
    ...blankOptions(),
    ...groupOptions("segment-columns", "segments"),
    ...groupOptions("feature-columns", "features"),
    ...namedOptions(),
    gaps: ticked("segment-columns").length && !isEstimating() ? true : undefined,
    sheet: value("sheet") || undefined,
  };
}

function outputOptions({ kind, hasLists }) {
  const names = ticked("outputs");
  if (kind === "score_matrix") return { score_matrix: names, task: hasLists ? undefined : "multiclass" };
  if (names.length === 1) return { [kind]: names };
  // A report looks into the last model that is not the baseline.
  return { [kind === "scores" ? "models" : kind]: [...names.filter((name) => name !== value("model")), value("model")] };
}

function blankOptions() {
  if (isShown(byId("unlabelled")) && !value("unlabelled") && !value("times")) {
    throw new Problem("unlabelled", `${blanksIn(column("labels"))} Choose what to do about it.`);
  }
  if (withBlanks().length && !value("blanks")) throw new Problem("blanks", `${withBlanks().map(blanksIn).join(" ")} Choose what to do about it.`);
  // No row can be left out for these, since that would change what the others stand for.
  for (const id of ["weights", "clusters"].filter((each) => column(each)?.missing)) {
    const button = element("button", { type: "button", onclick: () => goOnWithout(id) }, "Go on without this column");
    throw new Problem(id, `${blanksIn(column(id))} Every row needs a value here: fill them in, and choose the file again.`, button);
  }
  return { drop_missing: value("blanks") === "drop" || undefined };
}

function goOnWithout(id) {
  byId(id).value = "";
  byId("choices").requestSubmit();
}

/** The columns that are ticked in a list, as `field` and `numeric_field`. */
function groupOptions(id, field) {
  const names = isShown(byId(id)) ? ticked(id) : [];
  const ranged = names.filter((name) => isRanged(columns.get(name)));
  return { [field]: names.filter((name) => !ranged.includes(name)), [`numeric_${field}`]: ranged };
}

/** The values of the controls that are named after a request field. */
function namedOptions() {
  const controls = [...byId("choices").querySelectorAll("[name]")].filter(isShown);
  const invalid = controls.find(({ validity }) => !validity.valid);
  if (invalid) throw new Problem(invalid.id, invalid.validationMessage);
  return Object.fromEntries(controls.filter((each) => each.value).map((each) => [each.name, each.value + (each.dataset.unit ?? "")]));
}

/** Calls `listener` whenever a choice changes. */
export function onChoice(listener) {
  // A typed field fires `change` only as the mouse goes down on the button, which would then move from under it.
  byId("choices").addEventListener("input", ({ target }) => {
    adjust(target.closest("[id]").id);
    listener();
  });
  byId("rest").addEventListener("click", () => {
    makeRestNegative();
    listener();
  });
}
