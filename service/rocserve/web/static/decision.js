// The threshold controls. The service sends the counts for every stop of the slider at once, so that the matrix
// follows a drag without another upload. The other figures are asked for when the slider comes to rest.

import { withOptions } from "./api.js";
import { byId, run } from "./status.js";
import { DECISION, report, show, summary } from "./views.js";

// They all travel in one URL, which gateways commonly limit to 8 KiB.
export const SLIDER_STOPS = 120;
const REST_MS = 250;

let current;

function showCounts(count) {
  for (const cell of ["tp", "fp", "fn", "tn"]) byId(cell).textContent = count(cell).toLocaleString("en");
}

function showThreshold(threshold) {
  byId("threshold").value = threshold;
  byId("slider").ariaValueText = `Threshold ${threshold}`;
}

async function showResult(api, result) {
  const { call, sweep } = current;
  showThreshold(result.threshold);
  showCounts((cell) => result.confusion[cell]);
  const gaps = sweep.thresholds.map((stop) => Math.abs(stop - result.threshold));
  byId("slider").value = gaps.indexOf(Math.min(...gaps));

  const fixed = withOptions(call, { threshold: result.threshold });
  show(byId("metrics"), ...report(DECISION, fixed, result, await api.picture(fixed)));
  byId("metrics").ariaBusy = false;
}

/** Starts at the best F1. `call` names one score column, and `curve` is that column's ROC curve. */
export async function openDecision(api, call, curve) {
  // Until the new stops come, the controls would move along the last model's.
  byId("threshold-controls").disabled = true;
  byId("metrics").ariaBusy = true;
  const stops = curve.thresholds.filter((threshold) => threshold !== null);
  const best = await api.json(withOptions(call, { optimize: "f1", threshold_sweep: stops }));
  current = { call, sweep: best.threshold_sweep };
  byId("slider").max = stops.length - 1;
  await showResult(api, best);
  byId("threshold-controls").disabled = false;
  byId("decision").hidden = false;
  return summary(best.data);
}

function moveTo(threshold, delay) {
  byId("metrics").ariaBusy = true;
  run("threshold", async (api) => {
    await new Promise((resolve) => setTimeout(resolve, delay));
    const result = await api.json(withOptions(current.call, { threshold }));
    await showResult(api, result);
    return summary(result.data);
  });
}

byId("slider").addEventListener("input", ({ target }) => {
  const threshold = current.sweep.thresholds[target.value];
  showThreshold(threshold);
  showCounts((cell) => current.sweep[cell][target.value]);
  moveTo(threshold, REST_MS);
});

byId("threshold").addEventListener("change", ({ target }) => moveTo(target.value, 0));
