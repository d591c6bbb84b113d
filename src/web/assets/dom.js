// Finding elements, and bringing the page in line with a newer copy without disturbing the person who uses it.

/**
 * The element that `selector` must find.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 */
export function one(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 * @returns {T[]}
 */
export function all(selector, type, within = document) {
  return [...within.querySelectorAll(selector)].flatMap((found) => (found instanceof type ? [found] : []));
}

/**
 * Handles an event for whatever matches `selector`, now or after an update.
 * @param {string} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: Event) => unknown} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element ? event.target.closest(selector) : null;
    if (element instanceof HTMLElement) handle(element, event);
  });
}

/**
 * The text boxes in which something has been typed and not sent.
 * @param {ParentNode} within
 */
export function edited(within) {
  return all("textarea", HTMLTextAreaElement, within).filter((box) => box.value !== box.defaultValue);
}

/**
 * Whether a letter's key would go into `element`.
 * @param {Element} element
 */
export function isTyping(element) {
  return element.matches("textarea, select, input:not([type=radio], [type=checkbox])");
}

/**
 * Makes `old` like `fresh`. Focus, scrolling, what is unfolded and what has been typed all stay.
 * @param {Element} old
 * @param {Element} fresh
 */
export function morph(old, fresh) {
  // An edit must keep the number of the version that it started from.
  if (old.hasAttribute("data-draft") && edited(old).length > 0) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (["open", "aria-busy", "data-busy"].includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (old.matches("[data-problems], [data-kept]")) return;

  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map(idOf));
  for (const child of [...old.children]) if (child.id && !ids.has(idOf(child))) child.remove();
  let cursor = old.firstChild;
  for (const node of wanted) {
    const match = counterpart(cursor, node);
    if (!match) {
      old.insertBefore(node, cursor);
      continue;
    }
    while (cursor && cursor !== match) cursor = discard(cursor);
    if (match instanceof Element && node instanceof Element) morph(match, node);
    else if (match.nodeValue !== node.nodeValue) match.nodeValue = node.nodeValue;
    cursor = match.nextSibling;
  }
  while (cursor) cursor = discard(cursor);
  // A box that was ever typed in no longer follows its markup, and its old text would pass for an edit.
  if (old.hasAttribute("data-draft")) for (const box of edited(old)) box.value = box.defaultValue;
}

/**
 * The node at or after `cursor` that `node` is a newer copy of. Only an id is looked for further on.
 * @param {ChildNode | null} cursor
 * @param {Node} node
 */
function counterpart(cursor, node) {
  for (let other = cursor; other; other = other.nextSibling) {
    if (other.nodeName === node.nodeName && idOf(other) === idOf(node)) return other;
    if (!idOf(node) && !(other instanceof Text && node instanceof Element)) break;
  }
  return null;
}

/** @param {ChildNode} node */
function discard(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

/** @param {Node} node */
function idOf(node) {
  return node instanceof Element ? (node.getAttribute("id") ?? "") : "";
}
