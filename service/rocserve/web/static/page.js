// From a file to its columns, and from the choices among them to a report: one upload for each.

import { address, curlCommand, ServiceError } from "./api.js";
import { chosenOptions, isEstimating, onChoice, showColumns } from "./choices.js";
import { byId, counted, fill, isShown, quoted, showField } from "./dom.js";
import { setMeaning } from "./meanings.js";
import { checkFile, Problem, showGuess } from "./problems.js";
import { clearReport, saveReport, showCommand, showReport } from "./report.js";
import { run, stop } from "./status.js";
import { aimOptions, moveCount, onAim } from "./threshold.js";

const READY = "The report is ready.";
const TYPING_PAUSE_MS = 600;

let file;
// The call behind the report that is shown.
let reported;
let typingTimer;

/** `getFile` gives the file. With `positive`, it is the example, and that is its positive label. `chosenSheet` is for a workbook. */
function open(getFile, positive, chosenSheet) {
  clearReport();
  byId("columns").hidden = byId("example-note").hidden = true;
  byId("file-name").replaceChildren();
  showField("sheet", chosenSheet);
  run("file", async (send, signal) => {
    const opened = await getFile(signal);
    const call = { file: opened, path: "columns", options: { sheet: chosenSheet } };
    const { rows, columns, sheet, sheets = [] } = JSON.parse(await send(call, "application/json"));
    file = opened;
    fill(byId("sheet"), sheets.map((name) => [name, name]), sheet);
    showField("sheet", sheets.length > 1);
    if (!rows) throw new Problem("file", `This ${sheets.length > 1 ? "sheet" : "file"} has no rows under its header. Choose another.`);
    byId("file-name").textContent = `${file.name}: ${counted(rows, "row")}, ${counted(columns.length, "column")}.`;
    byId("example-note").hidden = !positive;
    const guesses = showColumns(columns, rows);
    if (sheets.length > 1 && !chosenSheet) guesses.sheet = `The workbook has ${sheets.length} sheets. Is ${quoted(sheet)} the one to evaluate?`;
    for (const [control, question] of Object.entries(guesses)) showGuess(control, question);
    if (Object.keys(guesses).length) return "Check the choices, then make the report.";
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

const reportCall = (aim) => ({ file, path: "report", options: { ...chosenOptions(), ...aim } });

/** The call that gives what is on the screen, where the threshold may have moved since the report was made. */
function currentCall() {
  const aim = aimOptions(!isEstimating());
  return aim ? reportCall(aim) : reported;
}

async function fetchReport(send, call) {
  const moves = moveCount();
  const html = await send(call, "text/html");
  const hasMovedOn = moves !== moveCount() && isShown(byId("explored"));
  reported = call;
  showReport(html, hasMovedOn);
  if (!hasMovedOn) showCommand(curlCommand(call));
}

async function makeReport(send) {
  await fetchReport(send, reportCall(byId("kind").value === "scores" && !isEstimating() && { optimize: "f1" }));
  byId("findings").scrollIntoView({ block: "nearest" });
  return READY;
}

/** Brings the report to the threshold on the screen, and then calls `next`. */
function updateReport(next) {
  clearTimeout(typingTimer);
  run("aim", async (send) => {
    const call = currentCall();
    if (isShown(byId("explored")) || address(call) !== address(reported)) await fetchReport(send, call);
    next?.();
    return READY;
  });
}

byId("choices").addEventListener("submit", (event) => {
  event.preventDefault();
  clearReport();
  run("submit", makeReport);
});

// A report is never shown beside choices that it was not made from.
onChoice(() => {
  clearReport();
  stop("Make the report when the choices are right.");
});

onAim((needsService) => {
  clearTimeout(typingTimer);
  if (needsService) typingTimer = setTimeout(() => isShown(byId("aim")) && updateReport(), TYPING_PAUSE_MS);
  try {
    showCommand(curlCommand(currentCall()));
  } catch (error) {
    // A number that is half typed is no error yet.
    if (!(error instanceof Problem)) throw error;
  }
});

byId("aim").addEventListener("submit", (event) => {
  event.preventDefault();
  updateReport();
});

byId("save").addEventListener("click", () => updateReport(saveReport));

byId("file").addEventListener("change", ({ target }) => target.files.length && openChosen(target.files[0]));

byId("sheet").addEventListener("change", ({ target }) => open(() => file, undefined, target.value));

// So that choosing the same file again, perhaps after correcting it, counts as a change.
byId("file").addEventListener("click", ({ target }) => (target.value = ""));

byId("example").addEventListener("click", () => {
  byId("file").value = "";
  open(async (signal) => {
    const response = await fetch("static/example.csv", { signal }).catch(() => undefined);
    if (!response?.ok) throw new ServiceError(response?.status ?? 0);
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
