// Asking the server for a page, and showing what comes back.

import { all, edited, morph, one } from "./dom.js";
import { fieldOf, reveal, say, sayAgain, unsayAll } from "./fields.js";

/** `/TOKEN/PROJECT`. */
export const base = document.documentElement.dataset.base ?? "";

/** The server said no. `notice` is its explanation. */
export class Refusal extends Error {
  /** @param {Element | string} notice */
  constructor(notice) {
    super();
    this.notice =
      typeof notice === "string"
        ? Object.assign(document.createElement("p"), { className: "notice bad", textContent: notice })
        : notice;
  }

  /** @param {HTMLFormElement | null} form */
  showIn(form) {
    const field = fieldOf(this.notice, form);
    unsayAll(form);
    problemsOf(form).replaceChildren(...(field ? [] : [this.notice]));
    if (!field) return;
    say(field, this.notice);
    reveal(field);
  }
}

/**
 * Gets a page, or with `fields` posts them.
 * @param {string} url
 * @param {URLSearchParams} [fields]
 */
export async function ask(url, fields) {
  const response = await fetch(url, fields && { method: "POST", body: fields }).catch(() => {
    throw new Refusal("The app does not answer. Start it again with loopgen ui.");
  });
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (response.status === 413) throw new Refusal("That is too much to send at once. Make it smaller.");
  if (!response.ok) throw new Refusal(page.querySelector("#problem > *") ?? (text || response.statusText));
  return { page, url: new URL(response.url) };
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} [button]
 */
export function fieldsOf(form, button) {
  return new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
}

/**
 * Updates this page from a newer copy.
 * @param {Document} page
 */
export function show(page) {
  const [active, typed] = [document.activeElement, edited(document)];
  document.title = page.title;
  for (const part of ["main", "#waiting"]) morph(one(part, HTMLElement), one(part, HTMLElement, page));
  // What was being written outlives the gate, the run or the goal that it was for.
  const orphans = typed.filter((box) => !box.isConnected && box.closest("[data-draft], .decision, [data-rescued]"));
  for (const box of orphans) {
    box.ariaLabel ??= "Your message";
    box.removeAttribute("id");
    one("#unsent", HTMLElement).append(box);
  }
  orphans[0]?.scrollIntoView({ block: "nearest" });
  orphans.find((box) => box === active)?.focus();
  if (active?.id && document.activeElement === document.body) document.getElementById(active.id)?.focus();
  sayAgain();
  showTimes();
}

/**
 * Where a form's refusals appear: in a corner, if it has no place for them.
 * @param {HTMLFormElement | null} form
 */
function problemsOf(form) {
  return form?.querySelector("[data-problems]") ?? one("#toast", HTMLElement);
}

/**
 * Does `work`, and shows its refusal in place of those that `form` had before.
 * @param {HTMLFormElement | null} form
 * @param {() => Promise<unknown>} work
 */
export async function attempt(form, work) {
  const earlier = [...problemsOf(form).children];
  try {
    await work();
    for (const notice of earlier) notice.remove();
    unsayAll(form);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    error.showIn(form);
  }
}

/** @type {WeakMap<HTMLFormElement, () => Promise<unknown>>} */
const preparations = new WeakMap();

/**
 * Has `form` wait for `prepare` before its fields are read. A refusal stops it.
 * @param {HTMLFormElement} form
 * @param {() => Promise<unknown>} prepare
 */
export function beforeSubmit(form, prepare) {
  preparations.set(form, prepare);
}

/** @param {HTMLFormElement} form */
export async function prepared(form) {
  await preparations.get(form)?.();
}

let isLeaving = false;

/**
 * Has the browser ask before it leaves the page, while `hasWork` says that something would be lost.
 * @param {() => boolean} hasWork
 */
export function guardLeaving(hasWork) {
  addEventListener("beforeunload", (event) => {
    if (!isLeaving && hasWork()) event.preventDefault();
  });
}

/**
 * Goes on from a page whose work has been sent. It never returns, so the form stays busy and cannot be sent twice.
 * @param {URL} url
 * @returns {Promise<never>}
 */
export function leave(url) {
  isLeaving = true;
  dispatchEvent(new Event("sent"));
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  location.assign(url);
  return new Promise(() => {});
}

/** Loads this page afresh, without asking. */
export function reload() {
  isLeaving = true;
  location.reload();
}

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "short" });

/** Rewrites each time as how far it is from now. */
export function showTimes() {
  for (const time of all("time", HTMLTimeElement)) {
    const minutes = Math.trunc((Date.parse(time.dateTime) - Date.now()) / 60_000);
    if (minutes === 0) time.textContent = Date.parse(time.dateTime) > Date.now() + 5000 ? "soon" : "just now";
    else if (Math.abs(minutes) < 60) time.textContent = relative.format(minutes, "minute");
    else if (Math.abs(minutes) < 1440) time.textContent = relative.format(Math.trunc(minutes / 60), "hour");
    else time.textContent = relative.format(Math.trunc(minutes / 1440), "day");
  }
}
