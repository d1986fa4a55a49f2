// The service's advice names request fields. On the page, it names the controls that set them.

import { byId, element, quoted, reveal } from "./dom.js";

const controls = new Map(
  [...document.querySelectorAll(".controls :is([name], [data-fields])")].flatMap((control) =>
    `${control.name ?? ""} ${control.dataset.fields ?? ""}`.match(/\w+/g).map((field) => [field, control]),
  ),
);
// A report marks up fields and the caller's own names alike.
let ownNames = new Set();

export const controlFor = (field) => controls.get(field);

export function setOwnNames(columns) {
  ownNames = new Set(columns.flatMap(({ name, values = [] }) => [name, ...values]));
}

const titleOf = (control) => quoted(control.closest(".field").querySelector("label, legend, summary").textContent.split(":")[0]);

/** A message of the service, with each `field` replaced by its control's title, and each `field: value` by its option's. */
export function inPageWords(message) {
  return message.replace(/`([^`]*)`/g, (_, text) => {
    const [field, value] = text.split(": ");
    const option = [...(controls.get(field)?.options ?? [])].find((each) => each.value === value);
    return option ? quoted(option.text) : controls.has(text) ? titleOf(controls.get(text)) : text;
  });
}

/** Turns each field that a report's sentences name into a link to its control. */
export function linkAdvice(report) {
  for (const code of report.querySelectorAll("code")) {
    const [control, before] = [controls.get(code.textContent), code.previousSibling];
    if (!control || (ownNames.has(code.textContent) && !/\bsend\b/i.test(code.parentNode.textContent))) continue;
    const link = element("a", { href: `#${control.id}`, className: "advice" }, titleOf(control));
    // Two fields may share a control, as in "`label_delay` or `labelled_until`".
    if (/^ (or|and) $/.test(before?.data) && before.previousSibling?.textContent === link.textContent) {
      before.previousSibling.remove();
      before.remove();
    } else if (before?.data) {
      before.data = before.data.replace(/\b(s)end(?=( \w+){0,3} $)/i, (_, first) => (first === "S" ? "Choose" : "choose"));
    }
    code.replaceWith(link);
  }
}

byId("report").addEventListener("click", (event) => {
  if (!event.target.matches(".advice")) return;
  event.preventDefault();
  const control = byId(event.target.hash.slice(1));
  reveal(control);
  (control.querySelector("select, [tabindex='0']") ?? control).focus();
});
