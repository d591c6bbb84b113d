// Asking the server for a page, and showing what comes back.

import { all, morph, one } from "./dom.js";

/** `/TOKEN/PROJECT`. */
export const base = document.documentElement.dataset.base ?? "";

/** The server said no. `notice` is its explanation. */
export class Refusal extends Error {
  /** @param {Element | string} notice */
  constructor(notice) {
    super();
    this.notice = notice;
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
  const focused = document.activeElement?.id;
  document.title = page.title;
  for (const part of ["main", "#waiting"]) morph(one(part, HTMLElement), one(part, HTMLElement, page));
  if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus();
  showTimes();
}

/**
 * Does `work`, and shows a refusal in `form`, or in a corner if the form has no place for one.
 * @param {HTMLFormElement | null} form
 * @param {() => Promise<unknown>} work
 */
export async function attempt(form, work) {
  const place = form?.querySelector("[data-problems]") ?? one("#toast", HTMLElement);
  try {
    await work();
    place.replaceChildren();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    place.replaceChildren(typeof error.notice === "string" ? notice(error.notice) : error.notice);
  }
}

/** @param {string} text */
export function notice(text) {
  return Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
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
