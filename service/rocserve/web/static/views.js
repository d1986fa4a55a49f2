// The service's answers as elements. Every figure is the service's own, and every string goes in as text.

import { curlCommand } from "./api.js";

const VERDICTS = {
  better: "Every model beats the baseline on both areas, by more than chance explains.",
  non_inferior: "No model is worse than the baseline.",
  inconclusive: "These rows cannot settle at least one gap to the baseline: it may be chance.",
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

function picture(view, blob) {
  const src = URL.createObjectURL(blob);
  return [
    element("div", { className: "scrolling" }, element("img", { src, alt: view.description, className: view.wide ? "wide" : "" })),
    element("p", {}, element("a", { href: src, download: `${view.path.split("/").at(-1)}.svg` }, "Save the picture")),
  ];
}

/** Replaces what `parent` shows, and frees the pictures that go. */
export function show(parent, ...children) {
  for (const image of parent.querySelectorAll("img")) URL.revokeObjectURL(image.src);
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

/** The warnings about the figures on show, but for those that an earlier answer on the page has given. */
function warnings(result) {
  const given = new Set([...document.querySelectorAll("#answers .warnings li")].map((item) => item.textContent));
  const messages = result.warnings
    .filter(({ pointer }) => !pointer.startsWith("/metrics/") || pointer.split("/")[2] in METRICS)
    .map(({ message }) => message);
  const items = [...new Set(messages)].filter((message) => !given.has(message)).map((message) => element("li", {}, message));
  return element("ul", { className: "warnings", ariaLabel: "Warnings", hidden: !items.length }, items);
}

/** One answer: its figures, its warnings, its picture, and the command that gets it again. */
export function report(view, call, result, blob) {
  return [...view.figures(result), warnings(result), ...picture(view, blob), ...command(call)];
}

export function summary({ rows, positives, positive_label }) {
  return `${rows.toLocaleString("en")} rows, ${positives.toLocaleString("en")} positive (label ${positive_label}).`;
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
      ["By chance", number(result.baseline)],
    ]),
  ],
};

export const COMPARISON = {
  path: "compare",
  title: "Comparison",
  wide: true,
  description: "Each model's ROC and precision-recall curves, and the differences between the models",
  figures({ verdict, models, comparisons }) {
    const spelled = (code) => code.replace("_", "-");
    const judged = (difference) => [estimate(difference), element("div", {}, spelled(difference.verdict))].flat();
    const row = (name, areas, cell) => [name, ...Object.keys(AREAS).map((area) => cell(areas[area]))];
    const headline = element("strong", {}, `Verdict: ${spelled(verdict)}.`);
    return [
      element("p", { className: `verdict ${verdict}` }, headline, " ", VERDICTS[verdict]),
      table(
        ["Model", ...Object.values(AREAS).map((title) => `${title} [95% interval]`)],
        [
          ...models.map((model) => row(model.name, model, estimate)),
          ...comparisons.map((pair) => row(`${pair.model} − ${pair.baseline}`, pair, judged)),
        ],
      ),
    ];
  },
};

export const DECISION = {
  path: "metrics/threshold",
  wide: true,
  description: "The confusion matrix, and precision, recall, false positive rate and F1 against the threshold",
  figures: ({ metrics }) => [
    table(FIGURE_HEADER, Object.entries(METRICS).map(([name, title]) => [title, estimate(metrics[name])])),
  ],
};
