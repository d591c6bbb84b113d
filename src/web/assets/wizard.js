// The wizard is one form. This shows a step of it at a time, and fetches the plan for the last.

import { all, on, one } from "./dom.js";
import { Draft } from "./draft.js";
import { add, added, showRemovals } from "./entries.js";
import { areRight, isField } from "./fields.js";
import { ask, attempt, base, fieldsOf, guardLeaving, reload } from "./server.js";

const form = one("#wizard", HTMLFormElement);
const panes = all("[data-pane]", HTMLElement);
const review = one("#review", HTMLElement);
/** These count requests, so that a slow answer cannot replace a newer one. */
let [plans, markings] = [0, 0];

/** Whether the loop file is no longer the one that this page shows. */
let isOvertaken = false;
const seen = field("seen").value;
const draft = new Draft(form, () => ({ seen, isOvertaken, added: added() }));

function restore() {
  const { changes, extra } = draft.earlier;
  for (const id of extra?.added ?? []) add(id);
  draft.restore();
  one("#overtaken", HTMLElement).hidden = !extra || extra.seen === seen || (changes.length === 0 && !extra.isOvertaken);
}

/** @param {HTMLElement} current */
function showPane(current) {
  for (const pane of panes) pane.hidden = pane !== current;
  for (const link of all(".steps a", HTMLAnchorElement)) {
    link.ariaCurrent = link.hash === `#${current.dataset.pane}` ? "step" : null;
  }
  allowApply(undefined);
}

function showStep() {
  const shown = panes.find((pane) => !pane.hidden);
  const current = panes.find((pane) => `#${pane.dataset.pane}` === (location.hash || "#commands")) ?? shown;
  if (!current || location.hash === "#main") return;
  showPane(current);
  if (location.hash) one("h2", HTMLElement, current).focus({ preventScroll: true });
  scrollTo(0, 0);
  if (current.contains(review)) plan();
}

async function plan() {
  plans += 1;
  const [request, focused] = [plans, document.activeElement?.id];
  allowApply(undefined);
  if (!areRight(form)) return;
  review.ariaBusy = "true";
  await attempt(form, async () => {
    const answer = await ask(`${base}/setup/plan`, fieldsOf(form)).catch((refusal) => {
      if (request !== plans) return;
      review.replaceChildren();
      throw refusal;
    });
    if (!answer || request !== plans) return;
    review.replaceChildren(...answer.page.body.childNodes);
    isOvertaken = review.querySelector("[data-overtaken]") !== null;
    if (isOvertaken) return reload();
    allowApply(review.querySelector(".review:has([name=shown])")?.getAttribute("data-label") ?? undefined);
    if (focused) document.getElementById(focused)?.focus();
  });
  if (request === plans) review.ariaBusy = null;
}

/**
 * While Apply is disabled, Enter in a field cannot press it either.
 * @param {string | undefined} label
 */
function allowApply(label) {
  for (const button of all("#apply", HTMLButtonElement)) {
    button.disabled = !label || review.closest("[hidden]") !== null;
    button.textContent = label ?? "Apply";
  }
}

function filterLoops() {
  const fields = fieldsOf(form);
  const [role, category] = [fields.get("role"), fields.get("category")];
  const cards = all("[data-roles]", HTMLElement);
  for (const card of cards) {
    const hasRole = !role || card.dataset.roles?.split(" ").includes(role);
    card.hidden = !hasRole || (category !== "" && card.dataset.category !== category);
  }
  const [shown, chosen] = [cards.filter((card) => !card.hidden), all("[name=template]:checked", HTMLElement)];
  const found = shown.length > 0 ? `${shown.length} of ${cards.length} shown` : "No loop fits both filters";
  one("#loop-count", HTMLElement).textContent = `${found} · ${chosen.length} chosen`;
}

/** Which loops are drafts follows from the commands. */
function markDrafts() {
  markings += 1;
  const request = markings;
  return attempt(null, async () => {
    const { page } = await ask(`${base}/setup/choices`, fieldsOf(form));
    if (request !== markings) return;
    const fresh = new Map(
      all("[data-unproved]", HTMLElement, page).map((mark) => [mark.dataset.unproved, mark.hidden]),
    );
    for (const mark of all("[data-unproved]", HTMLElement))
      mark.hidden = fresh.get(mark.dataset.unproved) ?? mark.hidden;
  });
}

/** The settings of a server that is not ticked are neither shown nor sent, unless the file has some. */
function showServers() {
  for (const settings of all("[data-server]:not([data-saved])", HTMLFieldSetElement)) {
    settings.disabled = !form.querySelector(`[name=adapter][value="${settings.dataset.server}"]:checked`);
  }
}

/** @param {string} name */
function field(name) {
  return one(`[name="${name}"]`, HTMLInputElement);
}

on("click", "[data-fill]", (button) => {
  const box = form.elements.namedItem(button.dataset.fill ?? "");
  if (!isField(box)) return;
  box.value = button.getAttribute("value") ?? "";
  for (const type of ["input", "change"]) box.dispatchEvent(new Event(type, { bubbles: true }));
});

on("click", "[data-preset]", (button) => {
  const server = button.dataset.preset;
  one(`[name=adapter][value="${server}"]`, HTMLInputElement).checked = true;
  showServers();
  const address = field(`${server}.baseUrl`);
  const usual = all(`[data-preset="${server}"]`, HTMLButtonElement).map((preset) => preset.value);
  if (["", ...usual].includes(address.value.trim())) address.value = button.getAttribute("value") ?? "";
  field(`${server}.model`).focus();
  field(`${server}.model`).scrollIntoView({ block: "nearest" });
});

on("click", "[data-reveal]", (button) => {
  const file = one(`#${button.dataset.reveal}`, HTMLElement);
  one("details", HTMLDetailsElement, file).open = true;
  one("summary", HTMLElement, file).focus({ preventScroll: true });
  file.scrollIntoView();
});

on("keydown", "[data-pane] input", (input, event) => {
  if (!(event instanceof KeyboardEvent && event.key === "Enter")) return;
  event.preventDefault();
  const next = input.closest("[data-pane]")?.querySelector("[data-next]");
  if (next instanceof HTMLElement) next.click();
});

on("click", "[data-next]", (link, event) => areRight(link.closest("[data-pane]") ?? form) || event.preventDefault());

// What is wrong on another step is said there.
on("reveal", "[data-pane]", (pane) => {
  if (!pane.hidden) return;
  history.replaceState(null, "", `#${pane.dataset.pane}`);
  showPane(pane);
});

on("change", "[data-pane=loops]", filterLoops);
on("change", "[name=adapter]", showServers);
on("change", "[data-pane=commands], [data-pane=loops] .entry", markDrafts);
on("change", "[name=overwrite], [name=keep]", plan);
on("click", "#refresh", plan);
addEventListener("hashchange", showStep);
guardLeaving(() => form.querySelector("#apply") !== null && draft.changes().length > 0);
restore();
showServers();
showRemovals();
filterLoops();
showStep();
if (draft.changes().length > 0) markDrafts();
