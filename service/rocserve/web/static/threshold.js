// The threshold's controls. A report brings the counts at each stop of the slider, so moving it sends nothing.

import { byId, element } from "./dom.js";
import { clearProblems, Problem, showProblem } from "./problems.js";

const RATES = {
  Precision: ({ tp, fp }) => tp / (tp + fp),
  Recall: ({ tp, fn }) => tp / (tp + fn),
  Specificity: ({ fp, tn }) => tn / (fp + tn),
  "Negative predictive value": ({ fn, tn }) => tn / (fn + tn),
  "False positive rate": ({ fp, tn }) => fp / (fp + tn),
  F1: ({ tp, fp, fn }) => (2 * tp) / (2 * tp + fp + fn),
  "Flagged rate": ({ tp, fp, fn, tn }) => (tp + fp) / (tp + fp + fn + tn),
};
// For each thing that can be typed: which stops it allows, and what the best of those maximizes.
const AIMS = {
  min_recall: [(stop, wanted) => RATES.Recall(stop) >= wanted, RATES.Precision],
  min_precision: [(stop, wanted) => RATES.Precision(stop) >= wanted, RATES.Recall],
  threshold: [() => true, (stop, wanted) => -Math.abs(stop.threshold - wanted)],
};

// Strictest first. Each has a threshold, its rounded text and the four counts.
let stops = [];
// How often the user has moved to a stop, which tells whether a response is still up to date.
let moves = 0;

export const moveCount = () => moves;

/** Takes a report's stops. Unless `leaveAlone`, it shows the report's own counts, with the slider at them. */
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
  moves += 1;
  byId("slider").value = at;
  byId("slider").ariaValueText = `Threshold ${stop.text}`;
  byId("explored-threshold").textContent = stop.text;
  byId("explored-exact").textContent = stop.threshold;
  // It keeps its room, so that the tables stay still under the slider.
  byId("explored-digits").style.visibility = Number(stop.text) === stop.threshold ? "hidden" : "";
  for (const cell of ["tp", "fp", "fn", "tn"]) byId(cell).textContent = stop[cell].toLocaleString("en", { maximumFractionDigits: 2 });
  const rows = Object.entries(RATES).map(([title, rate]) => {
    const value = rate(stop);
    const text = Number.isNaN(value) ? "undefined" : value > 0 && value < 0.01 ? value.toPrecision(3) : value.toFixed(3);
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

/**
 * The options that ask for the threshold on the screen; undefined if the controls are as the report left them.
 * Unless the service `mayChoose` a threshold, a recall or a precision stands for the stop that it led to.
 */
export function aimOptions(mayChoose) {
  const [by, atStop] = [byId("aim-by").value, byId("explored").hidden ? undefined : { threshold: stops[byId("slider").value].threshold }];
  if (!byId("aim-at").value.trim()) return atStop;
  if (!Number.isNaN(typed())) return mayChoose || by === "threshold" ? { [by]: typed() } : atStop;
  throw new Problem("aim", by === "threshold" ? "Type a number, such as 0.25 or 4e-7." : "Type a share from 0 to 1, such as 0.9 or 90%.");
}

function exploreTyped() {
  const wanted = typed();
  const [isAllowed, merit] = AIMS[byId("aim-by").value];
  const allowed = stops.filter((stop) => isAllowed(stop, wanted));
  if (allowed.length) explore(stops.indexOf(allowed.reduce((one, other) => (merit(other, wanted) > merit(one, wanted) ? other : one))));
  else showProblem(new Problem("aim", "No stop of the slider reaches that."));
}

/** Calls `listener` when the user moves on, with whether only the service can count what was asked for. */
export function onAim(listener) {
  byId("aim").addEventListener("input", ({ target }) => {
    clearProblems();
    if (target.id === "slider") {
      byId("aim-at").value = "";
      explore(target.valueAsNumber);
    } else if (!Number.isNaN(typed())) exploreTyped();
    listener(byId("aim-by").value === "threshold" && !Number.isNaN(typed()));
  });
}
