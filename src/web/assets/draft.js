// What a person has changed in a form outlives a reload, and leaving the page, until the form is sent.
//
// The browser's own memory goes by position, so on a page that has changed it fills in the wrong controls. This goes by
// name, and keeps only what differs from the page's own values. It passes over all inside `[data-passing]`.

import { on, one } from "./dom.js";
import { isField } from "./fields.js";
import { reload } from "./server.js";

/**
 * @typedef {import("./fields.js").Field} Field
 * @typedef {{ name: string, label: string, value: string, was: string, checked?: boolean }} Change
 */

/** @template [Extra={}] */
export class Draft {
  /**
   * @param {HTMLFormElement} form
   * @param {() => Extra} [extra] What else the page needs to take the draft up again.
   */
  constructor(form, extra) {
    this.form = form;
    this.extra = extra;
    this.key = location.pathname + location.search;
    this.isOver = false;
    /** @type {{ changes: Change[], extra?: Extra }} */
    this.earlier = JSON.parse(withStorage((storage) => storage.getItem(this.key)) ?? '{ "changes": [] }');
    for (const type of ["input", "change", "pagehide"]) addEventListener(type, () => this.save());
    addEventListener("sent", () => this.end());
    on("click", "#start-over", () => {
      this.end();
      reload();
    });
  }

  /** @returns {Change[]} */
  changes() {
    return this.fields().flatMap((field) => {
      const change = { name: field.name, label: labelOf(field), value: field.value, was: defaultOf(field) };
      if (!isBox(field)) return change.value === change.was ? [] : [change];
      const isChanged = field.checked !== field.defaultChecked && (field.checked || field.type === "checkbox");
      return isChanged ? [{ ...change, checked: field.checked }] : [];
    });
  }

  save() {
    if (this.isOver) return;
    const draft = JSON.stringify({ changes: this.changes(), extra: this.extra?.() });
    withStorage((storage) => storage.setItem(this.key, draft));
  }

  end() {
    this.isOver = true;
    withStorage((storage) => storage.removeItem(this.key));
  }

  /** Puts the earlier changes back, and says which of them the page has overtaken. */
  restore() {
    const notice = one("#restored", HTMLElement);
    const remarks = this.earlier.changes.map((change) => this.putBack(change)).filter((remark) => remark !== "");
    const item = (/** @type {string} */ textContent) => Object.assign(document.createElement("li"), { textContent });
    one("ul", HTMLElement, notice).replaceChildren(...remarks.map(item));
    notice.hidden = remarks.length === 0 && this.changes().length === 0;
  }

  /**
   * Returns what the person must be told of it, if anything.
   * @param {Change} change
   */
  putBack({ name, label, value, was, checked }) {
    const field = this.fields().find((it) => it.name === name && (!isBox(it) || it.value === value));
    const isOffered = !(field instanceof HTMLSelectElement) || [...field.options].some((it) => it.value === value);
    if (!field || !isOffered || field.matches("[readonly], [disabled]")) {
      if (checked === undefined) return `${label} has no place here any more. You had: ${value || "nothing"}`;
      return checked && name !== "remove" ? `${label} can no longer be chosen.` : "";
    }
    if (isBox(field)) field.checked = checked === true;
    else field.value = value;
    for (let part = field.closest("details"); part; part = part.parentElement?.closest("details") ?? null)
      part.open = true;
    const now = defaultOf(field);
    return now === was || now === value
      ? ""
      : `${label} was changed meanwhile too. Yours replaces: ${now || "nothing"}`;
  }

  fields() {
    const isKept = (/** @type {Field} */ field) =>
      field.name && field.type !== "hidden" && !field.closest("[data-passing]");
    return [...this.form.elements].filter(isField).filter(isKept);
  }
}

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement & { type: "checkbox" | "radio" }}
 */
function isBox(field) {
  return field.type === "checkbox" || field.type === "radio";
}

/** @param {Field} field */
function defaultOf(field) {
  if (!(field instanceof HTMLSelectElement)) return field.defaultValue;
  return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? "";
}

/** @param {Field} field */
function labelOf(field) {
  const label = field.labels?.[0];
  const words = (label?.querySelector("strong") ?? label)?.textContent?.trim().split("\n")[0] || field.name;
  const entry = field.closest("[data-entry]")?.getAttribute("data-entry");
  return entry ? `“${words}” of ${entry}` : `“${words}”`;
}

/**
 * A browser may refuse its storage, or have no more. The page then still asks before it is left.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}
