// From a file to the lists of its columns and labels, and from the choices made there to the answers.

import { Problem, withOptions } from "./api.js";
import { openDecision, SLIDER_STOPS } from "./decision.js";
import { byId, run } from "./status.js";
import { COMPARISON, DECISION, element, PR, report, ROC, show, summary } from "./views.js";

// The page reads no file. It asks for a column or a label of this name, and the refusal lists those that exist.
const ABSENT = "(list what there is)";
const EXAMPLE = { labels: "outcome", scores: ["old_model", "new_model"], positive: "fraud" };

let file;
// The labels in the chosen column, once they are known.
let labels;
// For each score column, the call and the curve that the threshold controls start from.
let decisions;

/** A select's value, or undefined while it shows its prompt. */
function chosen(id) {
  const [option] = byId(id).selectedOptions;
  return option && !option.disabled ? option.value : undefined;
}

function fill(id, values, wanted, prompt) {
  const options = values.map((value) => new Option(value, value, false, value === wanted));
  const first = prompt ? [element("option", { disabled: true, selected: !values.includes(wanted) }, prompt)] : [];
  byId(id).replaceChildren(...first, ...options);
}

function clearAnswers() {
  show(byId("answers"));
  show(byId("metrics"));
  byId("decision").hidden = true;
}

function forgetLabels() {
  labels = undefined;
  fill("positive", [], undefined, "Choose the columns first");
}

function open(getFile, choices) {
  byId("columns").hidden = true;
  clearAnswers();
  forgetLabels();
  run("file", async (api, signal) => {
    file = await getFile(signal);
    byId("file-name").textContent = `Using ${file.name}.`;
    byId("example-note").hidden = !choices;
    const { columns } = await api.listing("columns", { file, path: ROC.path, options: { labels: ABSENT, scores: ABSENT } });
    // As in the API, only these names are taken without being asked for.
    const named = (pattern) => columns.filter((column) => pattern.test(column.trim()));
    const scores = choices?.scores ?? named(/^scores?$/i);
    fill("labels", columns, choices?.labels ?? named(/^labels?$/i)[0], "Choose a column");
    byId("scores").replaceChildren(...columns.map((column) => tickBox(column, scores.includes(column))));
    byId("columns").hidden = false;
    return evaluate(api, choices?.positive);
  });
}

function tickBox(value, checked) {
  const box = element("input", { type: "checkbox", value, checked });
  return element("label", { className: "tick" }, box, value);
}

/** Fills the list of labels, and selects `wanted`, or else the one that the service takes as positive unasked. */
async function listLabels(api, call, wanted) {
  const unasked = await api.listing("labels", call);
  const usual = unasked.data?.positive_label;
  const found = unasked.labels ?? (await api.listing("labels", withOptions(call, { positive_label: ABSENT }))).labels;
  // Rows of one class are answered whatever the positive label, so nothing lists it.
  labels = found ?? [usual];
  fill("positive", labels, wanted ?? usual, "Choose a label");
}

async function evaluate(api, positive) {
  const scores = [...byId("scores").querySelectorAll(":checked")].map((box) => box.value);
  const several = scores.length > 1;
  for (const id of ["baseline-field", "model-field"]) byId(id).hidden = !several;
  fill("baseline", scores, chosen("baseline"));
  fill("model", scores, scores.at(-1));
  if (chosen("labels") === undefined || !scores.length) return "Choose the column of labels, and tick a score column.";

  const rows = { labels: chosen("labels"), drop_missing: byId("drop-missing").checked || undefined };
  if (!labels) {
    await listLabels(api, { file, path: ROC.path, options: { ...rows, scores: scores[0], max_points: 0 } }, positive);
  }
  if (chosen("positive") === undefined) return "Choose the positive label.";

  const shared = {
    ...rows,
    positive_label: chosen("positive"),
    classes: labels.length > 2 ? labels : undefined,
    direction: chosen("direction") === "lower" ? "lower" : undefined,
  };
  const options = { ...shared, ...(several ? { models: scores, baseline: chosen("baseline") } : { scores }) };
  const results = [];
  for (const view of several ? [COMPARISON] : [ROC, PR]) {
    const call = { file, path: view.path, options };
    const result = await api.json(withOptions(call, { max_points: SLIDER_STOPS }));
    const parts = report(view, call, result, await api.picture(call));
    byId("answers").append(element("section", { ariaLabel: view.title }, element("h2", {}, view.title), parts));
    results.push(result);
  }

  const [first] = results;
  const curves = several ? first.models.map((model) => model.roc) : [first.curve];
  decisions = scores.map((column, at) => [{ file, path: DECISION.path, options: { ...shared, scores: column } }, curves[at]]);
  // Rows of one class have no curve, and so no thresholds to move along.
  if (curves.at(-1)) await openDecision(api, ...decisions.at(-1));
  return summary(first.data);
}

byId("file").addEventListener("change", ({ target }) => {
  const [picked] = target.files;
  if (picked) open(() => picked);
});

// So that choosing the same file again, perhaps after mending it, counts as a change.
byId("file").addEventListener("click", ({ target }) => (target.value = ""));

byId("example").addEventListener("click", () => {
  byId("file").value = "";
  byId("direction").value = "higher";
  open(async (signal) => {
    const response = await fetch("static/example.csv", { signal }).catch(() => undefined);
    if (!response?.ok) throw new Problem({ detail: "The example did not load. The service may be down." });
    return new File([await response.blob()], "example.csv");
  }, EXAMPLE);
});

byId("columns").addEventListener("change", ({ target }) => {
  if (target.id === "labels") forgetLabels();
  clearAnswers();
  run("answers", (api) => evaluate(api));
});

byId("model").addEventListener("change", ({ target }) => {
  run("threshold", (api) => openDecision(api, ...decisions[target.selectedIndex]));
});

document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});

document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));

document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const [dropped] = event.dataTransfer.files;
  if (!dropped) return;
  byId("file").files = event.dataTransfer.files;
  open(() => dropped);
});
