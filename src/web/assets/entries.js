// The wizard's rows for what a loop file lists: adding one, and marking one to be removed.

import { all, on, one } from "./dom.js";

/** The ids of the rows that have been added, such as `rule.+1`. */
export function added() {
  return all("[name=added]", HTMLInputElement).map((field) => field.value);
}

/**
 * Adds the row `id`, if this page takes rows of its kind.
 * @param {string} id
 */
export function add(id) {
  const [noun, key = ""] = id.split(".");
  const blank = document.querySelector(`template[data-blank="${noun}"]`);
  if (!(blank instanceof HTMLTemplateElement)) return null;
  const row = one(".entry", HTMLElement, document.importNode(blank.content, true));
  for (const field of all("[name]", HTMLElement, row)) {
    field.setAttribute("name", field.getAttribute("name")?.replace("+NEW", key) ?? "");
  }
  one("[name=added]", HTMLInputElement, row).value = id;
  blank.parentElement?.before(row);
  return row;
}

/** The fields of a row that goes are neither judged nor sent. */
export function showRemovals() {
  for (const box of all(".entry > label > input", HTMLInputElement)) {
    const entry = box.closest(".entry") ?? box;
    const goes = box.checked === (box.name === "remove");
    entry.classList.toggle("gone", goes);
    one("fieldset", HTMLFieldSetElement, entry).disabled = goes;
  }
}

on("click", "[data-add]", (button) => {
  const last = Math.max(0, ...added().map((id) => Number(id.split("+")[1])));
  const row = add(`${button.dataset.add}.+${last + 1}`);
  if (row) one("fieldset :is(input, textarea)", HTMLElement, row).focus();
});

on("click", "[data-drop]", (button) => {
  const next = one("[data-add]", HTMLElement, button.closest("section") ?? document);
  button.closest(".entry")?.remove();
  next.focus();
  next.dispatchEvent(new Event("change", { bubbles: true }));
});

on("change", ".entry > label", showRemovals);
