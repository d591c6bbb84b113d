// The builder sends the YAML with one edit at a time, and shows the page that comes back. Undo is the earlier texts.

import { all, on, one } from "./dom.js";
import { ask, attempt, base, fieldsOf, show } from "./server.js";

const TYPING_MILLISECONDS = 300;

const form = one("#save", HTMLFormElement);
const dialog = one("#saving", HTMLDialogElement);
const yaml = one("#yaml", HTMLTextAreaElement);

/** @type {string[]} */
const past = [];
/** @type {string[]} */
const future = [];
let text = yaml.value;
let isSaved = false;

/** Each edit needs the text that the one before it gave. */
let queue = Promise.resolve();
/** @type {{ control: HTMLElement, timer: number } | undefined} */
let typing;

/**
 * What is being typed goes first.
 * @param {() => Promise<unknown>} work
 * @returns {Promise<void>}
 */
function enqueue(work) {
  if (typing) {
    const { control, timer } = typing;
    clearTimeout(timer);
    typing = undefined;
    edit(control);
  }
  queue = queue.then(() => attempt(dialog.open ? form : null, work));
  return queue;
}

/** @param {HTMLElement} control */
function edit(control) {
  const fields = { edit: control.dataset.edit ?? "", value: contentOf(control), step: selected() };
  return enqueue(async () => {
    const before = text;
    await send(fields);
    if (control.id === "outcome" && control instanceof HTMLInputElement) control.value = "";
    if (fields.edit.startsWith("add:")) one("#step-name", HTMLInputElement).select();
    if (text !== before) {
      past.push(before);
      future.length = 0;
    }
    showHistory();
  });
}

/** @param {Record<string, string>} change */
async function send(change) {
  const fields = fieldsOf(form);
  for (const [name, value] of Object.entries(change)) fields.set(name, value);
  const typed = yaml.value;
  const { page } = await ask(`${base}/builder/edit`, fields);
  const isTypingYaml = yaml.value !== typed;
  show(page);
  text = yaml.defaultValue;
  if (!isTypingYaml && yaml.value !== text) yaml.value = text;
  // The file decides what the controls show, except for one that is being typed in.
  for (const control of all("[data-edit]", HTMLElement)) {
    const isInUse = control === document.activeElement && control.matches("textarea, input:not([type=checkbox])");
    if (control !== yaml && control !== typing?.control && !isInUse) restore(control);
  }
}

/** @param {HTMLElement} control */
function restore(control) {
  if (control instanceof HTMLSelectElement) {
    const chosen = [...control.options].findIndex((option) => option.defaultSelected);
    control.selectedIndex = Math.max(chosen, 0);
  } else if (control instanceof HTMLInputElement && control.type === "checkbox") {
    control.checked = control.defaultChecked;
  } else if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) {
    control.value = control.defaultValue;
  }
}

/** @param {HTMLElement} control */
function contentOf(control) {
  if (control.matches("[name=reads]")) {
    // An agent gets them in this order, so those that it already reads keep theirs.
    const ticked = all("[name=reads]:checked", HTMLInputElement).map((box) => box.value);
    const earlier = one("#reads", HTMLInputElement).value.split(" ");
    return [...new Set([...earlier, ...ticked])].filter((name) => ticked.includes(name)).join(" ");
  }
  if (control instanceof HTMLInputElement && control.type === "checkbox") return control.checked ? "on" : "";
  return "value" in control && control !== yaml ? String(control.value) : "";
}

function selected() {
  return document.querySelector("[data-step]")?.getAttribute("data-step") ?? "";
}

/**
 * @param {string[]} from
 * @param {string[]} to
 */
function travel(from, to) {
  return enqueue(async () => {
    const [now, then] = [text, from.at(-1)];
    if (then === undefined) return;
    await send({ yaml: then, step: selected() });
    from.pop();
    to.push(now);
    showHistory();
  });
}

function showHistory() {
  one("#undo", HTMLButtonElement).disabled = past.length === 0;
  one("#redo", HTMLButtonElement).disabled = future.length === 0;
}

on("click", "button[data-edit]", edit);
on("change", "[data-on=change]", edit);
on("input", "[data-edit]:not([data-on])", (control) => {
  if (control.matches("select, [type=checkbox]")) return edit(control);
  if (typing?.control === control) clearTimeout(typing.timer);
  else enqueue(async () => {});
  typing = { control, timer: setTimeout(() => enqueue(async () => {}), TYPING_MILLISECONDS) };
});

on("click", "#undo", () => travel(past, future));
on("click", "#redo", () => travel(future, past));
on("click", "#keep-editing", () => dialog.close());
on("click", "#review", () =>
  enqueue(async () => {
    // The file on disk may have changed since the last edit.
    await send({ step: selected() });
    showHistory();
    form.querySelector("[data-problems]")?.replaceChildren();
    if (!one("#review", HTMLButtonElement).disabled) dialog.showModal();
  }),
);
// A name that was refused would have every later edit refused too.
dialog.addEventListener("close", () => restore(one("[name=name]", HTMLElement, form)));

on("sent", "#save", () => {
  isSaved = true;
});
addEventListener("beforeunload", (event) => {
  if (!isSaved && (typing || document.querySelector("#unsaved"))) event.preventDefault();
});
