// Errors and questions, in the page's own words, beside the control that settles them.

import { controlFor, inPageWords } from "./advice.js";
import { byId, element, isShown, reveal } from "./dom.js";

/** Something for the user to correct. `control` is the id of the element to do it with; `button` may do it at once. */
export class Problem extends Error {
  constructor(control, message, button) {
    super(message);
    Object.assign(this, { control, button });
  }
}

const TABLE = "The page reads a table with a header: CSV, Parquet, Excel, JSON lines or Arrow.";
const OTHER_COLUMN = "Choose another column, or correct the file and choose it again.";
// What to do with a control that an error points at, unless it chooses a column.
const REMEDIES = {
  meanings: "Check what each label is.",
  "segment-columns": "Untick that column.",
  "feature-columns": "Untick that column.",
  period: "Choose a longer period, or look for stray times in the file.",
  unlabelled: "Choose how to treat the rows without a label.",
};
const BY_STATUS = {
  0: "The service did not answer. It may be down, or the file too large or changed since you chose it.",
  401: "The gateway wants a key. Reload the page, and give the key as the user name.",
  408: "The upload stalled. Try again.",
  414: "The gateway takes no address as long as these choices make. Tick fewer columns.",
  429: "There were too many requests. Try again in a moment.",
  503: "The service is busy. Try again in a moment.",
};

/** The problem that an error response stands for. One that points at no control is shown beside `otherwise`. */
export function problemOf({ status, errors }, otherwise) {
  if (status in BY_STATUS) return new Problem(otherwise, BY_STATUS[status]);
  if (status !== 413 && (status >= 500 || !errors.length)) {
    return new Problem(otherwise, `The service failed, with status ${status}. Try again in a moment.`);
  }
  const { pointer = "", message = "" } = errors[0] ?? {};
  const [, field, entry] = pointer.split("/");
  const control = controlFor(field);
  if (!control && status === 413) return new Problem(otherwise, `That is more than this service takes. ${cause(message)}`);
  if (!control) return new Problem(otherwise, `${cause(message)} ${otherwise === "file" ? TABLE : ""}`);
  if (control.id.endsWith("-columns") && !entry) return new Problem(control.id, `${cause(message)} Tick fewer columns.`);
  if (message.includes("`unlabelled: estimate`")) return new Problem(control.id, `${cause(message)} Undo this, or evaluate the labelled rows alone.`);
  const remedy = REMEDIES[control.id] ?? (control.matches("[data-columns], .ticks") ? OTHER_COLUMN : "Change this, and make the report again.");
  return new Problem(control.id, `${cause(message)} ${remedy}`);
}

/** The first sentence of the service's message, which gives the place and the cause. The rest is advice for programs. */
function cause(message) {
  const [first] = message.replace(/^(Parameter `\w+`|File (['"]).*?\2)[:,] /, "").split(/(?<=\.) (?=[A-Z`])/);
  return inPageWords(first).replace(/^./, (letter) => letter.toUpperCase());
}

/** Throws for a file that is plainly not a table, which spares its upload. */
export function checkFile(file, isFolder) {
  if (isFolder) throw new Problem("file", "This is a folder. Choose one of the files in it.");
  if (!file.size) throw new Problem("file", "This file is empty. Save it again, or choose another.");
  const kind = { image: "an image", video: "a video", audio: "a sound" }[file.type.split("/")[0]];
  if (kind || file.type === "application/pdf") throw new Problem("file", `This is ${kind ?? "a PDF"}. ${TABLE}`);
}

export function clearProblems() {
  for (const message of document.querySelectorAll(".message")) message.replaceChildren();
}

function showMessage(control, kind, ...content) {
  // A hidden control cannot explain anything.
  const place = byId(`${isShown(byId(control)) ? control : "submit"}-error`);
  place.className = `message ${kind}`;
  place.replaceChildren(...content);
  return place;
}

export function showProblem({ control, message, button = "" }) {
  reveal(byId(control));
  reveal(showMessage(control, "error", message.trim(), button));
}

export const showGuess = (control, question) => showMessage(control, "guess", question);

for (const field of document.querySelectorAll(".field")) {
  const control = field.querySelector("form, input, select, button, .ticks, #meanings");
  field.append(element("p", { id: `${control.id}-error`, className: "message", role: "alert" }));
  (field.matches("fieldset") ? field : control).setAttribute("aria-describedby", `${control.id}-error`);
}
