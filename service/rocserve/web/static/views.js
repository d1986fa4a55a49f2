// The service's answers as elements. Every figure is the service's own, and every string goes in as text.

import { curlCommand } from "./api.js";

const VERDICTS = {
  better: "Every model beats the baseline on both areas, by more than chance explains.",
  non_inferior: "No model is worse than the baseline.",
  inconclusive: "At least one gap to the baseline is small enough to be chance. More rows would tell.",
  worse: "At least one model is below the baseline on an area, by more than chance explains.",
};
const METRICS = {
  precision: "Precision",
  recall: "Recall",
  fpr: "False positive rate",
  f1: "F1",
  mcc: "Matthews correlation",
  accuracy: "Accuracy",
};
const AREAS = { auc: "ROC area", average_precision: "Average precision" };
const FIGURE_HEADER = ["Figure", "Value [95% interval]"];

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat());
  return made;
}

function number(value) {
  if (value === null) return "undefined";
  const text = value !== 0 && Math.abs(value) < 0.001 ? value.toPrecision(2) : value.toFixed(3);
  return text.replace(/^-/, "−");
}

function estimate({ value, low, high }) {
  if (low === null || high === null) return number(value);
  return [number(value), " ", element("span", {}, `[${number(low)}, ${number(high)}]`)];
}

function table(header, rows) {
  const head = element("tr", {}, header.map((title) => element("th", { scope: "col" }, title)));
  const body = rows.map(([name, ...cells]) =>
    element("tr", {}, element("th", { scope: "row" }, name), cells.map((cell) => element("td", {}, cell))),
  );
  const whole = element("table", {}, element("thead", {}, head), element("tbody", {}, body));
  return element("div", { className: "scrolling" }, whole);
}

function picture(blob, description) {
  const image = element("img", { src: URL.createObjectURL(blob), alt: description });
  // Kept while it is on the page, so that it can be saved.
  image.release = () => URL.revokeObjectURL(image.src);
  return image;
}

/** Replaces what `parent` shows, and frees the pictures that go. */
export function show(parent, ...children) {
  for (const image of parent.querySelectorAll("img")) image.release();
  parent.replaceChildren(...children);
}

function command(call) {
  const text = element("pre", {}, curlCommand(call));
  const outcome = element("span", { className: "copied", role: "status" });
  async function onclick() {
    try {
      await navigator.clipboard.writeText(text.textContent);
      outcome.textContent = "Copied.";
    } catch {
      // Browsers keep the clipboard from a page that came over plain HTTP.
      getSelection().selectAllChildren(text);
      outcome.textContent = "Selected: press Ctrl+C or ⌘C.";
    }
  }
  return [text, element("button", { type: "button", onclick }, "Copy the curl command"), outcome];
}

/** One answer: its figures, its warnings, its picture, and the command that gets it again. */
export function report(view, call, result, blob) {
  const messages = [...new Set(result.warnings.map((warning) => warning.message))];
  const warnings = element("ul", { className: "warnings", ariaLabel: "Warnings", hidden: !messages.length });
  warnings.append(...messages.map((message) => element("li", {}, message)));
  return [...view.figures(result), warnings, picture(blob, view.description), ...command(call)];
}

export function summary({ rows, positives, positive_label }) {
  return `${rows.toLocaleString("en")} rows, of which ${positives.toLocaleString("en")} are positive (${positive_label}).`;
}

export const ROC = {
  path: "curves/roc",
  title: "ROC",
  description: "The ROC curve: true against false positive rate",
  figures: (result) => [
    table(FIGURE_HEADER, [
      [AREAS.auc, estimate(result.auc)],
      ["KS gap", number(result.ks.value)],
    ]),
  ],
};

export const PR = {
  path: "curves/pr",
  title: "Precision and recall",
  description: "The precision-recall curve",
  figures: (result) => [
    table(FIGURE_HEADER, [
      [AREAS.average_precision, estimate(result.average_precision)],
      ["What chance would get", number(result.baseline)],
    ]),
  ],
};

export const COMPARISON = {
  path: "compare",
  title: "Comparison",
  description: "Each model's ROC and precision-recall curves, and the differences between the models",
  figures({ verdict, models, comparisons }) {
    const spelled = (code) => code.replace("_", "-");
    const differences = comparisons.flatMap((pair) =>
      Object.entries(AREAS).map(([area, title]) => [
        `${pair.model} − ${pair.baseline}: ${title}`,
        estimate(pair[area]),
        spelled(pair[area].verdict),
      ]),
    );
    const headline = element("strong", {}, `Verdict: ${spelled(verdict)}.`);
    return [
      element("p", { className: `verdict ${verdict}` }, headline, " ", VERDICTS[verdict]),
      table(
        ["Model", ...Object.values(AREAS)],
        models.map((model) => [model.name, ...Object.keys(AREAS).map((area) => estimate(model[area]))]),
      ),
      table(["Difference", FIGURE_HEADER[1], "Verdict"], differences),
    ];
  },
};

export const DECISION = {
  path: "metrics/threshold",
  description: "The confusion matrix, and precision, recall, false positive rate and F1 against the threshold",
  figures: ({ metrics }) => [
    table(FIGURE_HEADER, Object.entries(METRICS).map(([name, title]) => [title, estimate(metrics[name])])),
  ],
};
