// The builder sends the YAML with one edit at a time, and shows the page that comes back. Undo is the earlier texts.
//
// An edit is for the step that the inspector shows when its turn comes. That is the step that the person saw, because
// the inspector is disabled while anything that could put another step there is on its way.

import { all, on, one } from "./dom.js";
import { areRight, isField, isRight, say, unsay } from "./fields.js";
import { ask, base, beforeSubmit, fieldsOf, guardLeaving, Refusal, show } from "./server.js";

const TYPING_MILLISECONDS = 300;
/** The controls after whose work the inspector may show another step. */
const MOVES = "#yaml, #undo, #redo, #remove, [data-edit^='add:'], .station";
/** The controls that are typed in, and sent as that goes on. The YAML and the name go with every request anyway. */
const TYPED = ":is(textarea, input):is([data-edit^='set:'], [data-edit^='file:']):not([type=checkbox])";

const form = one("#save", HTMLFormElement);
const dialog = one("#saving", HTMLDialogElement);
const yaml = one("#yaml", HTMLTextAreaElement);

/** @typedef {{ yaml: string, step: string }} Moment */
/** @type {Moment[]} */
const past = [];
/** @type {Moment[]} */
const future = [];
let text = yaml.defaultValue;

/** Each edit needs the text that the one before it gave. */
let queue = Promise.resolve();
/**
 * The controls whose work is in the queue. The first one's is under way.
 * @type {HTMLElement[]}
 */
const queued = [];
/** @type {{ control: HTMLElement, timer: number } | undefined} */
let typing;
/**
 * The last refusal stays in sight until its own control succeeds, whatever other edits follow it. One that left
 * text unsent is passing: it goes once that is sent.
 * @type {{ control: HTMLElement, notice: Element, isPassing: boolean } | undefined}
 */
let refused;
/**
 * The boxes whose text did not reach the file because a request failed. They are sent again before any other work.
 * @type {Set<HTMLElement>}
 */
const unsent = new Set();

/**
 * What is being typed goes first.
 * @param {HTMLElement} control
 * @param {() => Promise<unknown>} work
 */
function enqueue(control, work) {
  flush();
  queued.push(control);
  showState();
  queue = queue.then(async () => {
    try {
      unsent.delete(control);
      for (const box of unsent) await sendAgain(box);
      await work();
      accept(control);
    } catch (error) {
      if (!(error instanceof Refusal)) return reportError(error);
      refuse(control, error);
    } finally {
      queued.shift();
      showState();
    }
  });
}

/** @param {HTMLElement} box */
async function sendAgain(box) {
  if (box.isConnected) await apply(box);
  accept(box);
}

/** @param {HTMLElement} control */
function accept(control) {
  unsent.delete(control);
  if (isField(control)) unsay(control);
  if (refused?.control === control || (refused?.isPassing && unsent.size === 0)) refused.notice.remove();
}

/**
 * @param {HTMLElement} control
 * @param {Refusal} refusal
 */
function refuse(control, refusal) {
  const field = refusal.notice.getAttribute("data-field");
  if (field === "value" && isField(control)) return say(control, refusal.notice);
  if (control.matches(TYPED) && !field) unsent.add(control);
  refused = { control, notice: refusal.notice, isPassing: unsent.size > 0 };
  refusal.showIn(dialog.open ? form : null);
}

function flush() {
  if (!typing) return;
  const { control, timer } = typing;
  clearTimeout(timer);
  typing = undefined;
  edit(control);
}

/** The controls that hold something that the file does not have yet. */
function pending() {
  return typing ? [...queued, typing.control] : queued;
}

/** @param {HTMLElement[]} [waiting] */
function showState(waiting = pending()) {
  const isMoving = waiting.some((control) => control.matches(MOVES));
  for (const controls of all("#controls", HTMLFieldSetElement)) controls.disabled = isMoving;
  one("#undo", HTMLButtonElement).disabled = past.length === 0;
  one("#redo", HTMLButtonElement).disabled = future.length === 0;
}

/**
 * @param {HTMLElement} control
 * @param {string} [value] By default, what the control holds when its turn comes.
 */
function edit(control, value) {
  if (control.matches(TYPED) && !isRight(control)) return void unsent.delete(control);
  enqueue(control, () => apply(control, value));
}

/**
 * @param {HTMLElement} control
 * @param {string} [value]
 */
async function apply(control, value) {
  const action = control.dataset.edit ?? "";
  const before = { yaml: text, step: selected() };
  // Adding an outcome a second time would undo its route.
  const route = action === "outcome" && document.getElementById(`target-${value?.trim()}`);
  if (route) return route.focus();
  await send({ edit: action, value: value ?? contentOf(control), step: before.step });
  if (text !== before.yaml) {
    past.push(before);
    future.length = 0;
  }
  if (document.activeElement !== document.body && document.activeElement?.id !== control.id) return;
  if (action.startsWith("add:")) one("#step-name", HTMLInputElement).select();
  if (action === "remove") one(".station[aria-pressed=true]", HTMLElement).focus();
}

/** @param {Record<string, string>} change */
async function send(change) {
  const fields = fieldsOf(form);
  for (const [name, value] of Object.entries(change)) fields.set(name, value);
  const typed = yaml.value;
  const { page } = await ask(`${base}/builder/edit`, fields);
  const isTypingYaml = yaml.value !== typed;
  // The answer lacks what was typed, and what was typed lacks this edit.
  if (isTypingYaml && change.edit && change.edit !== "text") return send(change);

  // Text that is sent again goes ahead of the control whose turn it is.
  const waiting = pending().slice(unsent.size > 0 ? 0 : 1);
  const choices = waiting.flatMap((control) => (control instanceof HTMLSelectElement ? [remember(control)] : []));
  // A renamed step keeps its controls, and so whatever is being typed in them.
  if (change.edit === "rename") inspector(document)?.setAttribute("id", inspector(page)?.id ?? "");
  show(page);
  showState(waiting);
  for (const recall of choices) recall();
  text = yaml.defaultValue;
  if (!isTypingYaml) rewrite(yaml, text);
  // The file decides what the controls show, except for those that are ahead of it.
  for (const control of all("[data-edit]", HTMLElement)) {
    const isInUse = control === document.activeElement && control.matches("textarea, input:not([type=checkbox])");
    const isAhead = waiting.includes(control) || unsent.has(control) || control.ariaInvalid === "true";
    if (control !== yaml && !isAhead && !isInUse) restore(control);
  }
}

/**
 * Returns what chooses the same option again. If that was a step with a new name, it is still in the same place.
 * @param {HTMLSelectElement} select
 */
function remember(select) {
  const { value, selectedIndex } = select;
  return () => {
    select.value = value;
    if (select.selectedIndex < 0) select.selectedIndex = selectedIndex;
  };
}

/**
 * Replaces only the part that differs, so that the caret keeps its place in the rest.
 * @param {HTMLTextAreaElement} box
 * @param {string} wanted
 */
function rewrite(box, wanted) {
  const old = box.value;
  if (old === wanted) return;
  const shortest = Math.min(old.length, wanted.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === wanted[head]) head += 1;
  while (head + tail < shortest && old.at(-1 - tail) === wanted.at(-1 - tail)) tail += 1;
  box.setRangeText(wanted.slice(head, wanted.length - tail), head, old.length - tail, "preserve");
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
  if (control instanceof HTMLInputElement && control.name === "reads") {
    // An agent gets them in this order, so those that it already reads keep theirs.
    const names = new Set(one("#reads", HTMLInputElement).value.split(" "));
    if (control.checked) names.add(control.value);
    else names.delete(control.value);
    return [...names].join(" ");
  }
  if (control instanceof HTMLInputElement && control.type === "checkbox") return control.checked ? "on" : "";
  return "value" in control && control !== yaml ? String(control.value) : "";
}

/** @param {Document} page */
function inspector(page) {
  return page.querySelector("[data-step]");
}

function selected() {
  return inspector(document)?.getAttribute("data-step") ?? "";
}

/**
 * @param {HTMLElement} button
 * @param {Moment[]} from
 * @param {Moment[]} to
 */
function travel(button, from, to) {
  enqueue(button, async () => {
    const [now, then] = [{ yaml: text, step: selected() }, from.at(-1)];
    if (!then) return;
    await send(then);
    from.pop();
    to.push(now);
  });
}

on("click", "button[data-edit]", (button, event) => {
  // The second half of a double click would land on the step that has just taken this one's place.
  if (event instanceof MouseEvent && event.detail > 1) return;
  // The selected station may still bear the name that is being changed.
  if (button.ariaPressed === "true" && !pending().some((control) => control.matches(MOVES))) return;
  edit(button);
});
on("change", "[data-on=change]", (control) => {
  edit(control, contentOf(control));
  if (control.id === "outcome") restore(control);
});
on("input", "[data-edit]:not([data-on])", (control) => {
  if (control.matches("select, [type=checkbox]")) return edit(control);
  if (typing?.control === control) clearTimeout(typing.timer);
  else flush();
  typing = { control, timer: setTimeout(flush, TYPING_MILLISECONDS) };
  showState();
});
on("focusout", "[data-edit]", flush);

on("click", "#undo", (button) => travel(button, past, future));
on("click", "#redo", (button) => travel(button, future, past));
on("reveal", "[data-view]", (view) => {
  one(`[name=view][value=${view.dataset.view}]`, HTMLInputElement).checked = true;
});
on("click", "#keep-editing", () => dialog.close());
on("click", "#review", (button) =>
  enqueue(button, async () => {
    // The file on disk may have changed since the last edit.
    await send({ edit: "review", step: selected() });
    if (one("#review", HTMLButtonElement).disabled || !areRight(one("#bench", HTMLElement))) return;
    // An edit that was refused is not in the diff, and the dialog would hide why.
    one("[data-problems]", HTMLElement, form).replaceChildren(...one("#toast", HTMLElement).children);
    dialog.showModal();
  }),
);
// A name that was refused would have every later edit refused too.
dialog.addEventListener("close", () => {
  const name = one("[name=name]", HTMLInputElement, form);
  restore(name);
  unsay(name);
});

beforeSubmit(form, async () => {
  const seen = fieldsOf(form).get("seen");
  while (pending().length > 0) {
    flush();
    await queue;
  }
  if (fieldsOf(form).get("seen") !== seen && form.querySelector("#replaces")) {
    throw new Refusal("Nothing was saved yet. Read what this replaces, then save again.");
  }
});
guardLeaving(() => pending().length > 0 || unsent.size > 0 || document.querySelector("#unsaved") !== null);
