// What every page does: forms that keep what was typed when they are refused, and staying up to date.

import { edited, on, one } from "./dom.js";
import { ask, attempt, base, fieldsOf, notice, Refusal, show, showTimes } from "./server.js";

const PULSE_MILLISECONDS = 1000;

/** Counts the pages asked for, so that a slow answer cannot replace a newer one. */
let requests = 0;

on("submit", "form", async (form, event) => {
  event.preventDefault();
  const button = event instanceof SubmitEvent ? event.submitter : null;
  if (!(form instanceof HTMLFormElement) || form.ariaBusy === "true") return;
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) return;
  form.ariaBusy = "true";
  button?.toggleAttribute("data-busy", true);
  await attempt(form, async () => {
    const fields = fieldsOf(form, button);
    if (button?.dataset.requires && !fields.get(button.dataset.requires)?.trim()) {
      throw new Refusal("Write your message first.");
    }
    const { page, url } = await ask(button?.getAttribute("formaction") ?? form.action, fields);
    form.dispatchEvent(new Event("sent", { bubbles: true }));
    if (url.pathname !== location.pathname || !isLive()) return location.assign(url);
    // Saving an edit does not send the message that waits for the decision.
    const message = form.querySelector("textarea[name=message]");
    const unsent = message instanceof HTMLTextAreaElement && !fields.has("choice") ? message.value : "";
    form.reset();
    if (message instanceof HTMLTextAreaElement) message.value = unsent;
    requests += 1;
    history.replaceState(null, "", url);
    show(page);
  });
  form.ariaBusy = null;
  button?.removeAttribute("data-busy");
});

// The second half of a double click could land on the gate that has just taken this one's place.
on("click", ".verdict", (_, event) => event instanceof MouseEvent && event.detail > 1 && event.preventDefault());

on("keydown", "form textarea", (box, event) => {
  if (!(event instanceof KeyboardEvent && event.key === "Enter" && (event.ctrlKey || event.metaKey))) return;
  const button = box.closest("form")?.querySelector("[data-default]");
  if (button instanceof HTMLElement) button.click();
});

on("input", "[data-draft]", (draft) => {
  one("textarea", HTMLElement, draft).toggleAttribute("data-edited", edited(draft).length > 0);
});
on("reset", "form", (form) => form.querySelector("[data-edited]")?.removeAttribute("data-edited"));

on("click", "a[data-soft]", async (link, event) => {
  if (!(link instanceof HTMLAnchorElement) || (event instanceof MouseEvent && (event.ctrlKey || event.metaKey))) return;
  event.preventDefault();
  await attempt(null, () => load(link.href));
  if (link.closest(".folders")) one("form", HTMLFormElement).reset();
  if (link.closest(".track")) one(".conversation", HTMLElement).scrollIntoView({ block: "nearest" });
});

on("change", "select[data-query]", (select) => {
  const url = new URL(location.href);
  if (select instanceof HTMLSelectElement) url.searchParams.set(select.dataset.query ?? "", select.value);
  return attempt(null, () => load(url.href));
});

on("click", "[data-copy]", async (button) => {
  // Browsers keep the clipboard from pages that are neither local nor encrypted.
  if (!navigator.clipboard) return getSelection()?.selectAllChildren(button.previousElementSibling ?? button);
  await navigator.clipboard.writeText(button.dataset.copy ?? "");
  button.textContent = "Copied";
  setTimeout(() => button.replaceChildren("Copy"), 1500);
});

on("click", "#toast", (toast) => toast.replaceChildren());

function isLive() {
  return document.querySelector("main[data-live]") !== null;
}

/**
 * Shows another view of this page, or the same one as it is now.
 * @param {string} url
 */
async function load(url) {
  requests += 1;
  const request = requests;
  const { page } = await ask(url);
  if (request !== requests || document.querySelector("form[aria-busy=true]")) return false;
  if (edited(document).some((box) => !page.getElementById(box.id))) {
    const text = "A gate that you were writing at has been decided elsewhere. Copy your text, then reload.";
    one("#toast", HTMLElement).replaceChildren(notice(text));
    return true;
  }
  history.replaceState(null, "", url);
  show(page);
  return true;
}

/** A page that is not live still shows how many gates wait. */
async function refresh() {
  if (isLive()) return load(location.href);
  const { page } = await ask(`${base}/runs`);
  const waiting = one("#waiting", HTMLElement, page).textContent;
  one("#waiting", HTMLElement).textContent = waiting;
  document.title = document.title.replace(/^(\(\d+\) )?/, waiting ? `(${waiting}) ` : "");
  return true;
}

async function watch() {
  let seen = "";
  // Files that were edited by hand in the meantime make evidence stale, and are in no journal.
  addEventListener("focus", () => {
    seen = "";
  });
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PULSE_MILLISECONDS));
    const response = await fetch(`${base}/pulse`).catch(() => null);
    one("#offline", HTMLElement).hidden = response?.ok === true;
    // Another launch has this port now, and this page's token will never be right again.
    if (response?.status === 403) return;
    const pulse = (await response?.text()) ?? "";
    if (response?.ok && pulse !== seen && (await refresh().catch(() => false))) seen = pulse;
    showTimes();
  }
}

showTimes();
const frame = document.querySelector(".track-frame");
const here = document.querySelector(".station:is(.running, .waiting)")?.parentElement;
if (frame && here) frame.scrollLeft = here.offsetLeft - (frame.clientWidth - here.clientWidth) / 2;
watch();
