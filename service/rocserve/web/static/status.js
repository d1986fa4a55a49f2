// What the page is doing, and what went wrong. One piece of work runs at a time; a newer one cancels it.

import { client, Problem } from "./api.js";

export const byId = (id) => document.getElementById(id);

// From the field that an error points at to the control that can put it right.
const PLACES = {
  labels: "labels",
  classes: "labels",
  scores: "scores",
  models: "scores",
  positive_label: "positive",
  threshold: "threshold",
};

let running = new AbortController();

function showProgress(share) {
  byId("progress").hidden = false;
  byId("progress").value = share;
  const text = share < 1 ? "Sending the file…" : "Working…";
  if (byId("status").textContent !== text) byId("status").textContent = text;
}

function showProblem(problem, otherwise) {
  for (const { pointer, message } of problem.errors) {
    const place = byId(`${PLACES[pointer.split("/")[1]] ?? otherwise}-error`);
    // A control that is not on show cannot explain anything.
    (place.closest("[hidden]") ? byId(`${otherwise}-error`) : place).append(`${message}\n`);
  }
}

/**
 * Runs `work`, which is given a client and returns what the status line should then say.
 * An error that points at no control is shown under `otherwise`.
 */
export async function run(otherwise, work) {
  running.abort();
  const { signal } = (running = new AbortController());
  for (const error of document.querySelectorAll(".error")) error.replaceChildren();
  let outcome = "That did not work: see the message in red.";
  try {
    outcome = await work(client(signal, showProgress), signal);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Problem)) throw error;
    showProblem(error, otherwise);
  } finally {
    if (!signal.aborted) {
      byId("progress").hidden = true;
      byId("status").textContent = outcome;
    }
  }
}
