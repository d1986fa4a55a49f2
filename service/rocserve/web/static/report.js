// Shows the service's own HTML report, with the threshold's controls set into it.

import { curlCommand } from "./api.js";
import { byId } from "./dom.js";
import { showStops } from "./threshold.js";

// The only way that text becomes markup here. It is given nothing but a report, in which the service escapes all names.
const rules = { createHTML: (text) => text };
const policy = globalThis.trustedTypes?.createPolicy("report", rules) ?? rules;

export function clearReport() {
  byId("report").hidden = true;
  for (const id of ["above", "reported", "below", "copied"]) byId(id).replaceChildren();
  byId("aim").reset();
}

/** `leaveAlone` is for when the user has moved on to another threshold since asking. */
export function showReport(call, html, leaveAlone) {
  const report = new DOMParser().parseFromString(policy.createHTML(html), "text/html").querySelector("main");
  const chapters = [...report.children];
  const { stops } = report.dataset;
  const at = stops ? chapters.findIndex(({ id }) => id === "threshold") : chapters.length;
  byId("decision").hidden = !stops;
  if (stops) {
    const title = chapters[at].querySelector("h2");
    byId("decision-title").textContent = title.textContent;
    title.remove();
    showStops(JSON.parse(stops), leaveAlone);
  }
  byId("above").replaceChildren(...chapters.slice(0, at));
  byId("reported").replaceChildren(...chapters.slice(at, at + 1));
  byId("below").replaceChildren(...chapters.slice(at + 1));

  URL.revokeObjectURL(byId("save").href);
  byId("save").href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  byId("command").textContent = curlCommand(call);
  byId("copied").replaceChildren();
  byId("report").hidden = false;
}

byId("copy").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    byId("copied").textContent = "Copied.";
  } catch {
    // Browsers keep the clipboard from a page that came over plain HTTP.
    getSelection().selectAllChildren(byId("command"));
    byId("copied").textContent = "Selected: press Ctrl+C or ⌘C.";
  }
});
