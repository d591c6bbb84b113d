// A click counts only for the button that it was aimed at. An update of the page can put another in its place: the next
// gate's, or the one that undoes what was just done.

import { all, one } from "./dom.js";

/** How long a person may take to see that the page has changed. */
const NOTICE_MILLISECONDS = 3000;
/** How far a second tap may land from the first. A pointer that goes further has been aimed anew. */
const STRAY_PIXELS = 24;

/** @typedef {{ clientX: number, clientY: number }} Point */

/** @type {Point | null} */
let pointer = null;
/**
 * The button that was under the pointer when an update took it away.
 * @type {{ point: Point, deed: string, until: number } | null}
 */
let missed = null;

/**
 * @param {DOMRect} area
 * @param {Point} point
 */
function covers(area, { clientX, clientY }) {
  return area.left <= clientX && clientX <= area.right && area.top <= clientY && clientY <= area.bottom;
}

/**
 * What a button asks for. An update may keep the element and change that.
 * @param {HTMLButtonElement} button
 */
function deedOf(button) {
  return `${button.getAttribute("formaction") ?? button.form?.getAttribute("action")} ${button.name}=${button.value}`;
}

function aimedAt() {
  const isUnder = (/** @type {Element} */ button) => pointer && covers(button.getBoundingClientRect(), pointer);
  return all("main form button", HTMLButtonElement).find(isUnder);
}

/**
 * Does `update`, and notes if it takes a button from under the pointer.
 * @param {() => void} update
 */
export function keepingAim(update) {
  const button = aimedAt();
  const aim = button && pointer && { point: pointer, deed: deedOf(button) };
  update();
  const now = aimedAt();
  if (aim && !(now && deedOf(now) === aim.deed)) missed = { ...aim, until: Date.now() + NOTICE_MILLISECONDS };
}

for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, (event) => {
    if (!(event instanceof PointerEvent)) return;
    pointer = event;
    const { clientX, clientY } = missed?.point ?? event;
    if (Math.hypot(event.clientX - clientX, event.clientY - clientY) > STRAY_PIXELS) missed = null;
  });
}

addEventListener(
  "click",
  (event) => {
    const button = event.target instanceof Element ? event.target.closest("[data-live] form button") : null;
    // A key press has no `detail`, and goes to the button that has the focus.
    if (!(button instanceof HTMLButtonElement) || button.type !== "submit" || event.detail === 0) return;
    const isAstray = missed && Date.now() < missed.until && deedOf(button) !== missed.deed;
    if (event.detail > 1 || isAstray) event.preventDefault();
    if (event.detail === 1 && isAstray) explain();
  },
  { capture: true },
);

// A key that is held down is pressed once.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target instanceof HTMLButtonElement) event.preventDefault();
});

function explain() {
  const textContent = "The page has just changed under the pointer, so that click did nothing.";
  const notice = Object.assign(document.createElement("p"), { className: "notice warn", textContent });
  one("#toast", HTMLElement).replaceChildren(notice);
  setTimeout(() => notice.remove(), NOTICE_MILLISECONDS);
}
