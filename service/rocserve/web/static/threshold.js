// The threshold's controls. A report brings the counts at each stop of the slider, so moving it sends nothing.

import { byId, element } from "./dom.js";
import { Problem } from "./problems.js";

const RATES = {
  Precision: ({ tp, fp }) => tp / (tp + fp),
  Recall: ({ tp, fn }) => tp / (tp + fn),
  "False positive rate": ({ fp, tn }) => fp / (fp + tn),
  F1: ({ tp, fp, fn }) => (2 * tp) / (2 * tp + fp + fn),
  "Flagged rate": ({ tp, fp, fn, tn }) => (tp + fp) / (tp + fp + fn + tn),
};
// For each constraint: the rate that it bounds, and the one to make the most of.
const AIMS = { min_recall: [RATES.Recall, RATES.Precision], min_precision: [RATES.Precision, RATES.Recall] };

// Strictest first. Each has a threshold, its rounded text and the four counts.
let stops = [];
// How often the user has touched a control, which tells whether an answer is still the latest word.
let touches = 0;

export const touchCount = () => touches;

/** Takes a report's stops. Unless `leaveAlone`, it shows the report's own figures, with the slider at them. */
export function showStops({ thresholds, texts, tp, fp, reported }, leaveAlone) {
  const [positives, negatives] = [tp.at(-1), fp.at(-1)];
  stops = thresholds.map((threshold, at) => ({ threshold, text: texts[at], tp: tp[at], fp: fp[at], fn: positives - tp[at], tn: negatives - fp[at] }));
  byId("slider").max = stops.length - 1;
  if (leaveAlone) return;
  const gaps = stops.map((stop) => Math.abs(stop.tp + stop.fp - ((reported.tp ?? 0) + (reported.fp ?? 0))));
  byId("slider").value = gaps.indexOf(Math.min(...gaps));
  byId("slider").ariaValueText = `Threshold ${reported.text}`;
  showExplored(false);
}

function showExplored(isExplored) {
  byId("explored").hidden = !isExplored;
  byId("reported").hidden = isExplored;
}

function explore(at) {
  const stop = stops[at];
  byId("slider").value = at;
  byId("slider").ariaValueText = `Threshold ${stop.text}`;
  byId("explored-threshold").textContent = stop.text;
  byId("explored-exact").textContent = stop.threshold;
  // It keeps its room, so that the tables stay still under the slider.
  byId("explored-digits").style.visibility = Number(stop.text) === stop.threshold ? "hidden" : "";
  for (const cell of ["tp", "fp", "fn", "tn"]) byId(cell).textContent = stop[cell].toLocaleString("en", { maximumFractionDigits: 2 });
  const rows = Object.entries(RATES).map(([title, rate]) => {
    const text = rate(stop) > 0 && rate(stop) < 0.01 ? rate(stop).toPrecision(3) : rate(stop).toFixed(3);
    return element("tr", {}, element("th", { scope: "row" }, title), element("td", {}, text));
  });
  byId("rates").replaceChildren(...rows);
  showExplored(true);
}

/** The number in the box, with a comma for a point or as a percentage too. NaN if there is none, or it is no rate. */
function typed() {
  const text = byId("aim-at").value.trim().replace(",", ".").replace("−", "-");
  const number = text.endsWith("%") ? Number(`${text.slice(0, -1).trim()}e-2`) : Number(text || NaN);
  return Number.isFinite(number) && (byId("aim-by").value === "threshold" || (number >= 0 && number <= 1)) ? number : NaN;
}

/** The options that ask a report for what the controls show. */
export function aimOptions() {
  const by = byId("aim-by").value;
  if (!byId("aim-at").value.trim()) {
    if (byId("explored").hidden) throw new Problem("aim", "Move the slider, or type a value.");
    return { threshold: stops[byId("slider").value].threshold };
  }
  if (!Number.isNaN(typed())) return { [by]: typed() };
  throw new Problem("aim", by === "threshold" ? "Type a number, such as 0.25 or 4e-7." : "Type a share from 0 to 1, such as 0.9 or 90%.");
}

function exploreTyped() {
  touches += 1;
  byId("aim-error").replaceChildren();
  const [bounded, best] = AIMS[byId("aim-by").value] ?? [];
  if (!bounded || Number.isNaN(typed())) return;
  const fit = stops.filter((stop) => bounded(stop) >= typed());
  if (fit.length) explore(stops.indexOf(fit.reduce((one, other) => (best(other) > best(one) ? other : one))));
  else byId("aim-error").textContent = "No stop of the slider reaches that.";
}

byId("slider").addEventListener("input", ({ target }) => {
  touches += 1;
  byId("aim-at").value = "";
  byId("aim-error").replaceChildren();
  explore(target.valueAsNumber);
});

byId("aim-at").addEventListener("input", exploreTyped);
byId("aim-by").addEventListener("change", exploreTyped);
