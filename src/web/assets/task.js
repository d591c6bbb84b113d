// A new task's attachments, the choice of its workflow, and where it starts.

import { all, on, one } from "./dom.js";
import { Draft } from "./draft.js";
import { ask, attempt, base, beforeSubmit, fieldsOf, guardLeaving, Refusal } from "./server.js";

const MAX_BYTES = 15 << 20;

const form = one("#task", HTMLFormElement);
const picker = one("#attach", HTMLInputElement);

/** Files are read one after another, and the task is not sent before they are. */
let reading = Promise.resolve();
/** Counts the files that could not be attached. */
let failures = 0;
/** Counts the choices of a workflow, so that a slow suggestion cannot replace a later one. */
let choices = 0;
/** Counts the questions about where the run starts, for the same reason. */
let questions = 0;

/** @param {FileList | null | undefined} files */
function attach(files) {
  const chosen = [...(files ?? [])];
  const readAll = async () => {
    /** @type {unknown[]} */
    const reasons = [];
    for (const file of chosen) await add(file).catch((error) => reasons.push(error.message));
    failures += reasons.length;
    if (reasons.length > 0) throw new Refusal(reasons.join(" "));
  };
  reading = reading.then(() => attempt(form, readAll));
}

/**
 * The file becomes a button that removes it, and two fields of the form.
 * @param {File} file
 */
async function add(file) {
  const sizes = all("#attachments li", HTMLElement).map((item) => Number(item.dataset.size));
  if (sizes.reduce((sum, size) => sum + size, file.size) > MAX_BYTES) {
    throw new Error(`${file.name} was not attached: together, attachments may have ${MAX_BYTES >> 20} MiB.`);
  }
  const item = document.createElement("li");
  const remove = Object.assign(document.createElement("button"), { type: "button", textContent: `${file.name} ×` });
  remove.ariaLabel = `Remove ${file.name}`;
  remove.addEventListener("click", () => item.remove());
  item.dataset.size = String(file.size);
  item.append(remove, hidden("file.name", file.name), hidden("file.content", await base64(file)));
  one("#attachments", HTMLElement).append(item);
}

/**
 * @param {string} name
 * @param {string} value
 */
function hidden(name, value) {
  return Object.assign(document.createElement("input"), { type: "hidden", name, value });
}

/**
 * @param {File} file
 * @returns {Promise<string>}
 */
function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(String(reader.result).split(";base64,")[1] ?? ""));
    reader.addEventListener("error", () => reject(new Error(`${file.name} cannot be read. Is it a folder?`)));
    reader.readAsDataURL(file);
  });
}

function showWorkflow() {
  const chosen = new FormData(form).get("workflow");
  for (const track of all("[data-workflow]", HTMLElement)) track.hidden = track.dataset.workflow !== chosen;
  return showOutset();
}

async function showOutset() {
  questions += 1;
  const question = questions;
  const place = one("#outset", HTMLElement);
  const fields = [...fieldsOf(form)].filter(([name]) => ["workflow", "from", "base", "fromWorkingCopy"].includes(name));
  place.ariaBusy = "true";
  // The frame says so if the app has gone.
  const answer = await ask(`${base}/task/outset?${new URLSearchParams(fields)}`).catch(() => null);
  if (question !== questions) return;
  // What is unchanged is not announced again, and a button that is being pressed stays.
  if (answer?.page.body.textContent !== place.textContent)
    place.replaceChildren(...(answer?.page.body.childNodes ?? []));
  // Start is always in sight, and this section is not.
  one("#also-pushed", HTMLElement).textContent =
    place.querySelector("[data-warning]")?.getAttribute("data-warning") ?? "";
  place.ariaBusy = null;
}

picker.addEventListener("change", () => {
  attach(picker.files);
  picker.value = "";
});
form.addEventListener("paste", (event) => {
  // Text that was copied from a document often comes with a picture of itself.
  if (!event.clipboardData?.types.includes("text/plain")) attach(event.clipboardData?.files);
});
form.addEventListener("dragover", (event) => event.preventDefault());
form.addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  attach(event.dataTransfer.files);
});

on("change", "[name=workflow]", () => {
  choices += 1;
  one("#suggestion", HTMLElement).replaceChildren();
  showWorkflow();
});
on("change", "#whence", showOutset);
on("click", "[data-start]", (button) => {
  const from = one("[name=from]", HTMLSelectElement);
  from.value = button.dataset.start ?? "";
  one("[name=fromWorkingCopy]", HTMLInputElement).checked = false;
  from.focus();
  for (const type of ["input", "change"]) from.dispatchEvent(new Event(type, { bubbles: true }));
});
// A commit or a push in a terminal changes the answer.
addEventListener("focus", showOutset);
on("click", "#suggest", () =>
  attempt(form, async () => {
    choices += 1;
    const choice = choices;
    const task = one("[name=task]", HTMLTextAreaElement).value;
    const { page } = await ask(`${base}/task/suggest`, new URLSearchParams({ task }));
    if (choice !== choices) return;
    const suggestion = one("[data-name]", HTMLElement, page);
    one(`[name=workflow][value="${suggestion.dataset.name}"]`, HTMLInputElement).checked = true;
    one("#suggestion", HTMLElement).replaceChildren(suggestion);
    showWorkflow();
  }),
);

beforeSubmit(form, async () => {
  const before = failures;
  await reading;
  if (failures > before) throw new Refusal(one("[data-problems] > *", HTMLElement, form));
});
guardLeaving(() => form.querySelector("#attachments li") !== null);
new Draft(form).restore();
showWorkflow();
