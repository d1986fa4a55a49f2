// From a file to its columns, and from the choices among them to a report: one upload for each.

import { Refusal } from "./api.js";
import { chosenOptions, onChoice, showColumns } from "./choices.js";
import { byId, counted, fill } from "./dom.js";
import { setMeaning } from "./meanings.js";
import { checkFile, Problem } from "./problems.js";
import { clearReport, showReport } from "./report.js";
import { run, stop } from "./status.js";
import { aimOptions, touchCount } from "./threshold.js";

const READY = "The report is ready.";

let file;

/** `getFile` gives the file. With `positive`, it is the example, and that is its positive label. `chosenSheet` is for a workbook. */
function open(getFile, positive, chosenSheet) {
  clearReport();
  byId("columns").hidden = byId("example-note").hidden = true;
  byId("file-name").replaceChildren();
  byId("sheet").parentNode.hidden = !chosenSheet;
  run("file", async (send, signal) => {
    const opened = await getFile(signal);
    const call = { file: opened, path: "columns", options: { sheet: chosenSheet } };
    const { rows, columns, sheet, sheets = [] } = JSON.parse(await send(call, "application/json"));
    file = opened;
    fill(byId("sheet"), sheets.map((name) => [name, name]), sheet);
    byId("sheet").parentNode.hidden = sheets.length < 2;
    if (!rows) throw new Problem("file", `This ${sheets.length > 1 ? "sheet" : "file"} has no rows under its header. Choose another.`);
    byId("file-name").textContent = `${file.name}: ${counted(rows, "row")}, ${counted(columns.length, "column")}.`;
    byId("example-note").hidden = !positive;
    if (showColumns(columns)) return "Check the choices, then make the report.";
    if (positive) setMeaning(positive, "positive");
    return makeReport(send);
  });
}

function openChosen(chosen, isFolder) {
  open(() => {
    checkFile(chosen, isFolder);
    return chosen;
  });
}

async function makeReport(send) {
  const options = chosenOptions();
  const call = { file, path: "report", options: { ...options, optimize: options.scores || options.models ? "f1" : undefined } };
  showReport(call, await send(call, "text/html"));
  byId("findings").scrollIntoView({ block: "nearest" });
  return READY;
}

byId("choices").addEventListener("submit", (event) => {
  event.preventDefault();
  clearReport();
  run("submit", makeReport);
});

// A report is never on show beside choices that it was not made from.
onChoice(() => {
  clearReport();
  stop("Make the report when the choices are right.");
});

byId("aim").addEventListener("submit", (event) => {
  event.preventDefault();
  run("aim", async (send) => {
    const [call, touches] = [{ file, path: "report", options: { ...chosenOptions(), ...aimOptions() } }, touchCount()];
    const html = await send(call, "text/html");
    showReport(call, html, touches !== touchCount() && !byId("explored").hidden);
    return READY;
  });
});

byId("file").addEventListener("change", ({ target }) => target.files.length && openChosen(target.files[0]));

byId("sheet").addEventListener("change", ({ target }) => open(() => file, undefined, target.value));

// So that choosing the same file again, perhaps after mending it, counts as a change.
byId("file").addEventListener("click", ({ target }) => (target.value = ""));

byId("example").addEventListener("click", () => {
  byId("file").value = "";
  open(async (signal) => {
    const response = await fetch("static/example.csv", { signal }).catch(() => undefined);
    if (!response?.ok) throw new Refusal(response?.status ?? 0);
    return new File([await response.blob()], "example.csv");
  }, "fraud");
});

document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});

document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));

document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const { files, items } = event.dataTransfer;
  if (!files.length) return;
  byId("file").value = "";
  openChosen(files[0], [...items].some((item) => item.webkitGetAsEntry()?.isDirectory));
});
