// Wrong input is said at its field: by the rules in the field's markup, or by a refusal that names the field.
//
// The markup's rules are `required`, `min`, `max`, `step`, `pattern`, and `data-above` for a minimum that is itself too
// little. `data-rule` words the rule in place of the usual sentence.

import { all, on } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/** 0.5 is typed by way of 0, which is not wrong yet. */
const TYPING_MILLISECONDS = 500;

/**
 * What is said at each field, and of which value.
 * @type {Map<Field, { note: HTMLElement, value: string }>}
 */
const said = new Map();
/** @type {WeakMap<Field, number>} */
const timers = new WeakMap();
let notes = 0;

/**
 * @param {unknown} element
 * @returns {element is Field}
 */
export function isField(element) {
  return [HTMLInputElement, HTMLTextAreaElement, HTMLSelectElement].some((type) => element instanceof type);
}

/**
 * The rule of its markup that `field` breaks, or nothing.
 * @param {Field} field
 */
function brokenRule(field) {
  const isTooLittle = field.value !== "" && Number(field.value) <= Number(field.dataset.above);
  if (!field.willValidate || (field.validity.valid && !isTooLittle)) return "";
  if (field.dataset.rule) return field.dataset.rule;
  if (field instanceof HTMLInputElement && field.type === "number") return numberRule(field);
  if (field.validity.valueMissing) return field.matches("select, [type=radio]") ? "Choose one." : "Fill this in.";
  return field.validationMessage;
}

/** @param {HTMLInputElement} field */
function numberRule({ min, max, step, dataset }) {
  const [least, most] = [min, max].map((bound) => bound && Number(bound).toLocaleString("en"));
  const number = step === "" || step === "1" ? "a whole number" : "a number";
  if (dataset.above) return `Give ${number} above ${dataset.above}${most && `, up to ${most}`}.`;
  if (least && most) return `Give ${number} from ${least} to ${most}.`;
  return `Give ${number}${least && `, ${least} or more`}${most && `, up to ${most}`}.`;
}

/**
 * Says below `field` what is wrong with it, until its value changes.
 * @param {Field} field
 * @param {Element | string} why A sentence, or the notice of a refusal.
 */
export function say(field, why) {
  unsay(field);
  notes += 1;
  const note = Object.assign(document.createElement("span"), {
    id: `wrong-${notes}`,
    className: "wrong",
    role: "alert",
  });
  if (typeof why === "string" || why.children.length === 0)
    note.append(typeof why === "string" ? why : why.textContent);
  else note.append(...all(":scope > :not(.field-name)", HTMLElement, why).map((part) => part.cloneNode(true)));
  said.set(field, { note, value: field.value });
  attach(field, note);
}

/**
 * @param {Field} field
 * @param {HTMLElement} note
 */
function attach(field, note) {
  (field.closest(".chips") ?? field).after(note);
  field.ariaInvalid = "true";
  describe(field, (ids) => ids.add(note.id));
}

/** @param {Field} field */
export function unsay(field) {
  const note = said.get(field)?.note;
  if (!note) return;
  said.delete(field);
  note.remove();
  field.ariaInvalid = null;
  describe(field, (ids) => ids.delete(note.id));
}

/**
 * @param {Field} field
 * @param {(ids: Set<string>) => unknown} change
 */
function describe(field, change) {
  const ids = new Set(field.getAttribute("aria-describedby")?.split(" "));
  change(ids);
  if (ids.size > 0) field.setAttribute("aria-describedby", [...ids].join(" "));
  else field.removeAttribute("aria-describedby");
}

/**
 * Whether `field` keeps the rules of its markup. If not, that is said at it.
 * @param {Element} field
 */
export function isRight(field) {
  if (!isField(field)) return true;
  const rule = brokenRule(field);
  if (rule && said.get(field)?.note.textContent !== rule) say(field, rule);
  return rule === "";
}

/**
 * Whether all the fields in `part` do. The first that does not is brought into sight.
 * @param {Element} part
 */
export function areRight(part) {
  const fields = [...(part instanceof HTMLFormElement ? part.elements : part.querySelectorAll("*"))].filter(isField);
  const once = fields.filter(
    (field) => field.type !== "radio" || field === fields.find((it) => it.name === field.name),
  );
  const [first] = once.filter((field) => !isRight(field));
  if (first) reveal(first);
  return first === undefined;
}

/**
 * Unfolds whatever hides `field`, and puts the caret there. A page that hides fields in a way of its own listens for
 * `reveal`.
 * @param {Field} field
 */
export function reveal(field) {
  for (const folded of all("details", HTMLDetailsElement)) folded.open ||= folded.contains(field);
  field.dispatchEvent(new Event("reveal", { bubbles: true }));
  field.focus({ preventScroll: true });
  field.scrollIntoView({ block: "center" });
}

/**
 * The field of `form` that the notice of a refusal names, if a person can change it.
 * @param {Element} notice
 * @param {HTMLFormElement | null} form
 */
export function fieldOf(notice, form) {
  const name = notice.getAttribute("data-field");
  return [...(form?.elements ?? [])].filter(isField).find((field) => field.name === name && field.willValidate);
}

/**
 * Takes back what was said in `form`, once the server has answered it anew.
 * @param {HTMLFormElement | null} form
 */
export function unsayAll(form) {
  for (const field of said.keys()) if (form && field.form === form && !brokenRule(field)) unsay(field);
}

/** An update of the page knows nothing of what was said, so this puts back all that still holds. */
export function sayAgain() {
  for (const [field, { note, value }] of said) {
    if (!field.isConnected || field.value !== value) unsay(field);
    else if (!note.isConnected) attach(field, note);
  }
}

on("input", "input, textarea, select", (field) => {
  if (!isField(field)) return;
  clearTimeout(timers.get(field));
  for (const other of said.keys()) if (other.type === "radio" && other.name === field.name) unsay(other);
  if (said.get(field)?.note.textContent !== brokenRule(field)) unsay(field);
  // An emptied field is about to be typed in.
  const judge = () => (field.validity.valueMissing && !field.validity.badInput) || isRight(field);
  timers.set(field, setTimeout(judge, TYPING_MILLISECONDS));
});

// The browser's own bubble is in its words, goes away, and cannot point into a folded section.
document.addEventListener(
  "invalid",
  (event) => {
    event.preventDefault();
    if (isField(event.target) && event.target.form) areRight(event.target.form);
  },
  { capture: true },
);
