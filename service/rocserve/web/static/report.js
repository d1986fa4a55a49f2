// Shows the service's own HTML report, with the threshold's controls set into it.

import { linkAdvice } from "./advice.js";
import { byId, element } from "./dom.js";
import { showStops } from "./threshold.js";

// The only way that text becomes markup here. It is given nothing but a report, in which the service escapes all names.
const rules = { createHTML: (text) => text };
const policy = globalThis.trustedTypes?.createPolicy("report", rules) ?? rules;

const download = element("a", { download: "report.html" });

export function clearReport() {
  byId("report").hidden = true;
  for (const id of ["above", "reported", "below", "copied"]) byId(id).replaceChildren();
  byId("aim").reset();
}

/** `leaveAlone` is for when the user has moved on to another threshold since asking. */
export function showReport(html, leaveAlone) {
  const report = new DOMParser().parseFromString(policy.createHTML(html), "text/html").querySelector("main");
  linkAdvice(report);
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
  byId("report").hidden = false;
  URL.revokeObjectURL(download.href);
  download.href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
}

export const saveReport = () => download.click();

export function showCommand(command) {
  byId("command").textContent = command;
  byId("copied").replaceChildren();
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
