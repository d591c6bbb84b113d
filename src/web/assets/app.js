// What every page does: forms that keep what was typed when they are refused, and staying up to date.

import { keepingAim } from "./aim.js";
import { all, edited, on, one } from "./dom.js";
import { areRight } from "./fields.js";
import { markEdits } from "./gate.js";
import { ask, attempt, base, fieldsOf, guardLeaving, leave, prepared, Refusal, show, showTimes } from "./server.js";

const PULSE_MILLISECONDS = 1000;

/** Counts the pages asked for, so that a slow answer cannot replace a newer one. */
let requests = 0;
/** The view that was last asked for, which the address bar has only once it is shown. */
let view = location.href;
/** The pulse of what the page shows. Blank has it brought up to date. */
let seen = "";
/** The station that the track was last scrolled to, and at what width. */
let followed = "";

on("submit", "form:not([method=get])", async (form, event) => {
  event.preventDefault();
  const button = event instanceof SubmitEvent ? event.submitter : null;
  if (!(form instanceof HTMLFormElement) || form.ariaBusy === "true") return;
  if (!button?.hasAttribute("formnovalidate") && !areRight(form)) return;
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) return;
  form.ariaBusy = "true";
  button?.toggleAttribute("data-busy", true);
  await attempt(form, () => prepared(form).then(() => submit(form, button)));
  form.ariaBusy = null;
  button?.removeAttribute("data-busy");
});

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function submit(form, button) {
  const fields = fieldsOf(form, button);
  if (button?.dataset.requires && !fields.get(button.dataset.requires)?.trim()) {
    throw new Refusal("Write your message first.");
  }
  // Saving an edit leaves the gate open, so writing can go on. Anywhere else it would go nowhere.
  const stays = button?.hasAttribute("data-stays");
  const locked = stays ? [] : all(":is(input, textarea):read-write", HTMLElement, form);
  const sent = new Map(all("textarea", HTMLTextAreaElement, form).map((box) => [box, box.value]));
  for (const box of locked) box.toggleAttribute("readonly", true);
  try {
    const { page, url } = await ask(button?.getAttribute("formaction") ?? form.action, fields);
    if (url.pathname !== location.pathname || !isLive()) await leave(url);
    const unsent = [...sent.keys()].filter((box) => stays && (box.name === "message" || box.value !== sent.get(box)));
    const recalls = unsent.map(remember);
    const isStillEditing = unsent.some((box) => box.closest("[data-draft]"));
    if (isStillEditing) for (const box of unsent) box.value = box.defaultValue;
    else form.reset();
    requests += 1;
    view = url.href;
    history.replaceState(null, "", url);
    const around = form.parentElement?.closest("[tabindex]");
    keepingAim(() => {
      show(page);
      focusOutcome(stays ? [] : [document.querySelector("[data-outcome]"), form, around]);
    });
    for (const recall of recalls) recall();
    markEdits();
  } finally {
    for (const box of locked) box.removeAttribute("readonly");
  }
}

/**
 * If the button that was pressed has gone, the first of `places` that is left takes the focus. That is never another
 * button, which a second press would then answer.
 * @param {(Element | null | undefined)[]} places
 */
function focusOutcome(places) {
  const place = places.find((place) => place?.isConnected && place.hasAttribute("tabindex"));
  if (!(place instanceof HTMLElement) || document.activeElement !== document.body) return;
  place.focus({ preventScroll: !place.hasAttribute("data-outcome") });
}

/**
 * Returns what puts the text and the caret back.
 * @param {HTMLTextAreaElement} box
 */
function remember(box) {
  const { value, selectionStart, selectionEnd, scrollTop } = box;
  return () => Object.assign(box, { value, selectionStart, selectionEnd, scrollTop });
}

on("keydown", "form textarea", (box, event) => {
  if (!(event instanceof KeyboardEvent && event.key === "Enter" && (event.ctrlKey || event.metaKey))) return;
  const button = box.closest("form")?.querySelector("[data-default]");
  if (button instanceof HTMLElement) button.click();
});

on("input", "[data-draft]", (draft) => {
  markEdits();
  // A newer version is held back for as long as there is an edit.
  if (edited(draft).length === 0) seen = "";
});

on("click", "[data-discard]", (button) => {
  for (const box of edited(button.closest("[data-view]") ?? button)) box.value = box.defaultValue;
  markEdits();
  return go(view);
});

on("click", "#dismiss", () => {
  for (const box of all("#unsent textarea", HTMLElement)) box.remove();
});

on("click", "a[data-soft]", async (link, event) => {
  if (!(link instanceof HTMLAnchorElement) || (event instanceof MouseEvent && (event.ctrlKey || event.metaKey))) return;
  event.preventDefault();
  // The folder may be scanned before its listing has arrived.
  const folder = new URL(link.href).searchParams.get("path");
  if (folder) one("[name=path]", HTMLInputElement).value = folder;
  await go(link.href);
  if (link.closest(".track")) one(".conversation", HTMLElement).scrollIntoView({ block: "nearest" });
});

on("change", "select[data-query]", (select) => {
  const url = new URL(view);
  if (select instanceof HTMLSelectElement) url.searchParams.set(select.dataset.query ?? "", select.value);
  return go(url.href);
});

on("click", "[data-copy]", async (button) => {
  // Browsers keep the clipboard from pages that are neither local nor encrypted.
  if (!navigator.clipboard) return getSelection()?.selectAllChildren(button.previousElementSibling ?? button);
  await navigator.clipboard.writeText(button.dataset.copy ?? "");
  button.textContent = "Copied";
  setTimeout(() => button.replaceChildren("Copy"), 1500);
});

on("click", "#toast", (toast) => toast.replaceChildren());
on("keydown", "body", (_, event) => {
  if (event instanceof KeyboardEvent && event.key === "Escape") one("#toast", HTMLElement).replaceChildren();
});

function isLive() {
  return document.querySelector("main[data-live]") !== null;
}

/**
 * Shows another view of this page.
 * @param {string} url
 */
function go(url) {
  view = url;
  return attempt(null, async () => {
    const isShown = await load().catch((refusal) => {
      if (view === url) view = location.href;
      throw refusal;
    });
    if (!isShown) seen = "";
  });
}

/** Shows the view as it is now, unless a newer request or a form that is being sent will. */
async function load() {
  requests += 1;
  const request = requests;
  const { page } = await ask(view);
  if (request !== requests || document.querySelector("form[aria-busy=true]")) return false;
  history.replaceState(null, "", view);
  keepingAim(() => show(page));
  markEdits();
  return true;
}

/** A page that is not live still shows how many gates wait. */
async function refresh() {
  if (isLive()) return load();
  const { page } = await ask(`${base}/runs`);
  const waiting = one("#waiting", HTMLElement, page).textContent;
  one("#waiting", HTMLElement).textContent = waiting;
  document.title = document.title.replace(/^(\(\d+\) )?/, waiting ? `(${waiting}) ` : "");
  return true;
}

/** Keeps the step that a run is at in sight, but leaves the track alone for as long as nothing has moved. */
function followStation() {
  const station = document.querySelector(".station:is(.running, .waiting)");
  const [frame, stop] = [station?.closest(".track-frame"), station?.parentElement];
  const place = `${station?.id} ${frame?.clientWidth}`;
  if (frame && stop && place !== followed)
    frame.scrollLeft = stop.offsetLeft - (frame.clientWidth - stop.clientWidth) / 2;
  followed = place;
}

async function watch() {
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
    // A lease runs out by the clock alone.
    if (all("[data-until]", HTMLElement).some((part) => Date.parse(part.dataset.until ?? "") <= Date.now())) seen = "";
    const pulse = (await response?.text()) ?? "";
    if (response?.ok && pulse !== seen && (await refresh().catch(() => false))) seen = pulse;
    showTimes();
    followStation();
  }
}

guardLeaving(() => edited(document).length > 0);
showTimes();
followStation();
addEventListener("resize", followStation);
watch();
