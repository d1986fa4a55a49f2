// What the page is doing. One piece of work runs at a time, and a newer one cancels it.

import { post, ServiceError } from "./api.js";
import { byId } from "./dom.js";
import { clearProblems, Problem, problemOf, showProblem } from "./problems.js";

let running = new AbortController();

function say(text, share) {
  byId("progress").hidden = share === undefined;
  // Without a value, the bar shows that it is busy.
  if (share < 1) byId("progress").value = share;
  else byId("progress").removeAttribute("value");
  if (byId("status").textContent !== text) byId("status").textContent = text;
}

/** Cancels what runs, and takes down its messages. */
export function stop(text) {
  running.abort();
  clearProblems();
  say(text);
}

/** Runs `work`, which is given a way to send a call and returns what to say then. `control` is what started it. */
export async function run(control, work) {
  stop("");
  const { signal } = (running = new AbortController());
  const onProgress = (share) => signal.aborted || say(share < 1 ? "Sending the file…" : "Working…", share);
  try {
    const outcome = await work((call, accept) => post(call, accept, signal, onProgress), signal);
    if (!signal.aborted) say(outcome);
  } catch (error) {
    if (signal.aborted) return;
    say("See the message in red.");
    if (!(error instanceof Problem || error instanceof ServiceError)) throw error;
    showProblem(error instanceof ServiceError ? problemOf(error, control) : error);
  }
}
