// What went wrong, in the page's own words, beside the control that mends it.

import { byId } from "./dom.js";

/** Something for the user to put right. `control` is the id of the element to do it with. */
export class Problem extends Error {
  constructor(control, message) {
    super(message);
    this.control = control;
  }
}

const TABLE = "The page reads a table with a header: CSV, Parquet, Excel, JSON lines or Arrow.";
const OTHER_COLUMN = "Choose another column, or mend the file and choose it again.";
// From the field that a refusal points at, to the control and what to do with it.
const REMEDIES = [
  [["labels"], "labels", OTHER_COLUMN],
  [["scores", "score_matrix", "predictions", "models"], "outputs", OTHER_COLUMN],
  [["positive_label", "also_positive", "ignore_labels", "classes"], "meanings", "Check what each label is."],
  [["segments", "numeric_segments"], "segment-columns", "Untick that column."],
  [["times"], "times", OTHER_COLUMN],
  [["period"], "period", "Choose a longer one, or look for stray times in the file."],
  [["weights"], "weights", OTHER_COLUMN],
  [["clusters"], "clusters", OTHER_COLUMN],
];
const BY_STATUS = {
  0: "The service did not answer. It may be down, or the file too large or changed since you chose it.",
  401: "The gateway wants a key. Reload the page, and give the key as the user name.",
  408: "The upload stalled. Try again.",
  429: "There were too many requests. Try again in a moment.",
  503: "The service is busy. Try again in a moment.",
};

/** The problem that a refusal stands for. One that points at no control is shown beside `otherwise`. */
export function problemOf({ status, errors }, otherwise) {
  if (status in BY_STATUS) return new Problem(otherwise, BY_STATUS[status]);
  if (status !== 413 && (status >= 500 || !errors.length)) {
    return new Problem(otherwise, `The service failed, with status ${status}. Try again in a moment.`);
  }
  const { pointer = "", message = "" } = errors[0] ?? {};
  const known = REMEDIES.find(([fields]) => fields.includes(pointer.split("/")[1]));
  if (known) return new Problem(known[1], `${cause(message)} ${known[2]}`);
  if (status === 413) return new Problem(otherwise, `That is more than this service takes. ${cause(message)}`);
  return new Problem(otherwise, `${cause(message)} ${otherwise === "file" ? TABLE : ""}`);
}

/** A message of the service gives the place and the cause, and then a remedy that is meant for a program's author. */
function cause(message) {
  const [first] = message.replace(/^(Parameter `\w+`|File (['"]).*?\2)[:,] /, "").split(/(?<=\.) (?=[A-Z`])/);
  return first.replace(/^./, (letter) => letter.toUpperCase()).replaceAll("`", "");
}

/** Throws for what is plainly no table, which spares its upload. */
export function checkFile(file, isFolder) {
  if (isFolder) throw new Problem("file", "This is a folder. Choose one of the files in it.");
  if (!file.size) throw new Problem("file", "This file is empty. Save it again, or choose another.");
  const kind = { image: "a picture", video: "a video", audio: "a sound" }[file.type.split("/")[0]];
  if (kind || file.type === "application/pdf") throw new Problem("file", `This is ${kind ?? "a PDF"}. ${TABLE}`);
}

export function clearProblems() {
  for (const error of document.querySelectorAll(".error")) error.replaceChildren();
}

export function showProblem({ control, message }) {
  const own = byId(`${control}-error`);
  // A control that is not on show cannot explain anything.
  const place = own.closest("[hidden]") ? byId("submit-error") : own;
  place.textContent = message.trim();
  place.closest("details")?.setAttribute("open", "");
  place.scrollIntoView({ block: "nearest" });
}
