// A gate's keys, and an edit of its plan that someone else's has overtaken.

import { all, isTyping, on, one } from "./dom.js";
import { ask, attempt, fieldsOf } from "./server.js";

/** Marks each edit that is not saved, and each that is no longer of the latest version. */
export function markEdits() {
  for (const draft of all("[data-draft]", HTMLElement)) {
    const box = one("textarea", HTMLTextAreaElement, draft);
    const version = one("[name=version]", HTMLInputElement, draft).value;
    box.toggleAttribute("data-edited", box.value !== box.defaultValue);
    draft.toggleAttribute("data-behind", version !== draft.parentElement?.dataset.version);
  }
}

on("click", "[data-merge]", async (button) => {
  const form = button.closest("form");
  if (!form || form.ariaBusy === "true") return;
  const draft = one("[data-draft]", HTMLElement, form);
  const box = one("textarea", HTMLTextAreaElement, draft);
  const fields = fieldsOf(form);
  fields.set("keep", button.dataset.keep ?? "");
  form.ariaBusy = "true";
  box.readOnly = true;
  await attempt(form, async () => {
    const { page } = await ask(button.dataset.merge ?? "", fields);
    const merged = one("#merged", HTMLTextAreaElement, page);
    one("[name=version]", HTMLInputElement, draft).value = merged.dataset.version ?? "";
    box.defaultValue = one("#latest", HTMLTextAreaElement, page).value;
    box.value = merged.value;
    one(".clashes", HTMLElement, draft).hidden = !merged.hasAttribute("data-clashes");
    one("[name=view][value=edit]", HTMLInputElement, form).checked = true;
    markEdits();
    box.focus();
  });
  form.ariaBusy = null;
  box.readOnly = false;
});

// No key decides by itself: a digit only goes to a choice, which Enter then takes.
on("keydown", "body", (_, event) => {
  if (!(event instanceof KeyboardEvent) || event.ctrlKey || event.metaKey || event.altKey) return;
  const active = document.activeElement ?? document.body;
  const card = active.closest(".gate-card");
  if (event.key === "Escape" && card instanceof HTMLElement) return card.focus({ preventScroll: true });
  if (isTyping(active)) return;
  const target = targetOf(event.key, active, card);
  if (!(target instanceof HTMLElement)) return;
  event.preventDefault();
  target.focus();
  if (target.matches(".gate-card")) target.scrollIntoView({ block: "start" });
});

/**
 * Where a key leads from `active`, which may be in a `card`.
 * @param {string} key
 * @param {Element} active
 * @param {Element | null} card
 */
function targetOf(key, active, card) {
  const others = all(".gate-card", HTMLElement).filter((other) => other !== card);
  const follows = (/** @type {Element} */ other) =>
    active.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING;
  if (key === "j") return others.find(follows) ?? (card ? null : others[0]);
  if (key === "k") return others.filter((other) => !follows(other)).at(-1);
  if (key === "m") return card?.querySelector("[name=message]");
  return /^[1-9]$/.test(key) ? card?.querySelectorAll(".verdict")[Number(key) - 1] : null;
}
