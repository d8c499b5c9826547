// Numbers for elements. They are private to this document: the service turns them into references that are unique
// in the whole browser.

import { tidy } from "./names.js";
import { matches, parentOf } from "./tree.js";

/** Tells this document from every other that the frame has shown or will show. */
export const documentID = crypto.getRandomValues(new Uint32Array(2)).join("-");

/**
 * @typedef {object} Entry
 * @property {number} id
 * @property {WeakRef<Element>} element
 * @property {string[]} place what the element's item and the items beside it said when it was last shown
 */

/** @type {WeakMap<Element, Entry>} */
const byElement = new WeakMap();
/** @type {Map<number, Entry>} */
const byID = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ id) => byID.delete(id));
let lastID = 0;

/**
 * Returns the element's number. It keeps that for life, unless the page reuses it for another item of a list.
 * @param {Element} element
 */
export function idOf(element) {
  const place = placeOf(element);
  let entry = byElement.get(element);
  if (!entry || isRecycled(entry.place, place)) {
    if (entry) byID.delete(entry.id);
    entry = { id: ++lastID, element: new WeakRef(element), place };
    byElement.set(element, entry);
    byID.set(entry.id, entry);
    collected.register(element, entry.id);
  }
  entry.place = place;
  return entry.id;
}

/**
 * Returns the element with this number if it is still in the document.
 * @param {string} owner the documentID that the number was given under
 * @param {number} id
 */
export function elementOf(owner, id) {
  const element = owner === documentID ? byID.get(id)?.element.deref() : undefined;
  return element?.isConnected ? element : null;
}

/**
 * Calls another export of the page script with a numbered element as its first argument.
 * @param {string} name
 * @param {string} ref what the service calls the element
 * @param {string} owner
 * @param {number} id
 * @param {unknown[]} args
 */
export function withElement(name, ref, owner, id, ...args) {
  const element = elementOf(owner, id);
  if (!element) throw new Error(`${ref} is no longer on the page; use a reference from the latest view`);
  return exported(name)(element, ...args);
}

/**
 * Returns one of the functions that Go can call.
 * @param {string} name
 * @returns {(...args: unknown[]) => unknown}
 */
export function exported(name) {
  return Reflect.get(globalThis, "porthole")[name];
}

/**
 * Reports whether the page has reused the element for another item since it was last shown.
 * @param {Element} element
 */
export function hasBeenRecycled(element) {
  return isRecycled(byElement.get(element)?.place ?? [], placeOf(element));
}

/**
 * An item whose text changes alone has been edited. If its neighbours changed too, the list has been sorted,
 * filtered or scrolled over the same elements.
 * @param {string[]} before
 * @param {string[]} now
 */
function isRecycled([was, ...wasBeside], [is, ...isBeside]) {
  if (!was || is === undefined || was === is) return false;
  return wasBeside.some((text, i) => text !== isBeside[i]);
}

/**
 * Returns the leading words of the list item that holds the element and of the items before and after it. Outside a
 * list there are none.
 * @param {Element} element
 * @returns {string[]}
 */
function placeOf(element) {
  const deepest = 6;
  /** @type {string[]} */
  let place = [];
  /** @type {Element | null} */
  let item = element;
  for (let depth = 0; item && item !== document.body && depth < deepest; depth++, item = parentOf(item)) {
    const beside = [item.previousElementSibling, item.nextElementSibling].map((other) => (isLike(other, item, element) ? other : null));
    const listed = matches(item, "tr, li, [role=row], [role=listitem], [role=option]");
    if (!listed && (item.localName === "td" || !beside.some(Boolean))) continue;
    const own = leadingWords(item, element.localName);
    const words = [own, ...beside.map((other) => (other ? leadingWords(other, element.localName) : ""))];
    if (listed || (own && item !== element)) return words;
    if (place.length === 0 && element.localName === "a") place = words;
  }
  return place;
}

/**
 * @param {Element | null} other
 * @param {Element | null} item
 * @param {Element} control
 */
function isLike(other, item, control) {
  if (!other || other.localName !== item?.localName) return false;
  if (matches(item, "tr, li, [role]")) return true;
  return other.classList[0] === item.classList[0] && (item === control || other.getElementsByTagName(control.localName)[0] !== undefined);
}

/**
 * Returns an item's text up to its first word, leaving out the captions of its controls unless they are all there is.
 * @param {Element} item
 * @param {string} controlTag
 */
function leadingWords(item, controlTag) {
  const mostTexts = 12;
  const walker = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
  let words = "";
  let caption = "";
  for (let i = 0; i < mostTexts && walker.nextNode(); i++) {
    const text = tidy(walker.currentNode.nodeValue?.slice(0, 200) ?? "");
    if (controlTag === "button" && walker.currentNode.parentElement?.closest("button")) caption ||= text;
    else if (/\p{L}/u.test((words += text))) break;
  }
  return words || (matches(item, "tr, li, [role]") ? caption : "");
}
