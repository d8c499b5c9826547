// Finding one element, and what the service needs to know before it acts on it.

import { suspect } from "./hosts.js";
import { wordsOf } from "./lines.js";
import { hintOf, nameOf, textOf } from "./names.js";
import { documentID, elementOf, hasBeenRecycled, idOf } from "./refs.js";
import { CONTROL_ROLES, isFrame, roleOf } from "./roles.js";
import { allRoots, closest, elementAt, focused, holdsMoreThan, matches, parentOf } from "./tree.js";
import { MASK, valueOf } from "./values.js";
import { boxOf, faceOf, isVisible } from "./visibility.js";
import { EVERYWHERE, Walk } from "./walk.js";

/**
 * @typedef {object} Facts
 * @property {string} document
 * @property {number} id
 * @property {string} role
 * @property {string} name
 * @property {{x: number, y: number, width: number, height: number}} box
 * @property {string} submit
 * @property {{name: string, value: string}[]} form
 */

/** The surroundings of something are its row or list item, or else the most around it that stays within these. */
const AROUND_TEXT = 300;
const AROUND_ELEMENTS = 40;
const MOST_FIELDS = 100;

/**
 * Returns the role and name by which the outline knows an element, or would.
 * @param {Element} element
 */
function identify(element) {
  const role = roleOf(element);
  if (CONTROL_ROLES.has(role)) return { role, name: nameOf(element, role) };
  if (isFrame(element)) return { role: element.localName, name: nameOf(element, role) };
  const kind = role && role !== "none" ? role : element.localName;
  if (!isSmall(element)) return { role: kind, name: nameOf(element, role) };
  const [line] = new Walk(EVERYWHERE, 1).read(element).finish();
  if (line?.kind === "node" && line.id) return { role: line.role ?? "", name: line.name ?? "" };
  return { role: kind, name: nameOf(element, role) || textOf(element) || hintOf(element) };
}

/**
 * Returns an element's role and name, for a message: `button "Pay"`.
 * @param {Element} element
 */
export function describe(element) {
  const { role, name } = identify(element);
  return `${role} ${JSON.stringify(name)}`;
}

/** @param {Element} element */
function isSmall(element) {
  return !holdsMoreThan(element, AROUND_ELEMENTS) && Number(element.textContent?.replace(/\s+/g, " ").length) <= AROUND_TEXT;
}

/**
 * Returns the row, item or small block that a node is part of, or the node itself if it is in none.
 * @param {Node} node
 * @returns {Node}
 */
export function surroundingsOf(node) {
  const mostInItem = 150;
  const item = closest(node instanceof Element ? node : parentOf(node), (element) => matches(element, "tr, li, [role=row], [role=listitem]"));
  if (item && !holdsMoreThan(item, mostInItem) && Number(item.textContent?.length) < 5 * AROUND_TEXT) return item;
  let around = node;
  for (let parent = parentOf(node); parent && parent !== document.documentElement && isSmall(parent); parent = parentOf(parent)) {
    around = parent;
    const { localName, className, previousElementSibling, nextElementSibling } = parent;
    const repeats = [previousElementSibling, nextElementSibling].some((other) => other?.localName === localName && other.className === className);
    const saysMore = parent.childElementCount > 1 || parent.textContent?.trim() !== node.textContent?.trim();
    if (saysMore && repeats) break;
  }
  return around;
}

/**
 * Returns the words of an element's surroundings.
 * @param {Element} element
 */
export function textAround(element) {
  const face = faceOf(element);
  const around = surroundingsOf(face);
  const lines = around === face ? [] : new Walk(EVERYWHERE, 200).read(around).finish();
  return lines.filter((line) => !line.id || (line.role === "link" && !lines[0]?.cells)).map(wordsOf).join(" ");
}

/**
 * @param {Element} element
 * @returns {Facts}
 */
export function facts(element) {
  const { x, y, width, height } = boxOf(faceOf(element));
  const owner = "form" in element ? element.form : element.closest("button")?.form;
  const form = owner instanceof HTMLFormElement ? owner : null;
  return {
    ...identify(element),
    document: documentID,
    id: idOf(element),
    box: { x, y, width, height },
    submit: form && element instanceof HTMLInputElement ? defaultButtonOf(form) : "",
    form: form ? fieldsOf(form) : [],
  };
}

/**
 * @param {HTMLFormElement} form
 * @returns {Element[]}
 */
function elementsOf(form) {
  return [...form.elements];
}

/**
 * Returns the name of the button that Enter presses: https://html.spec.whatwg.org/#implicit-submission
 * @param {HTMLFormElement} form
 */
function defaultButtonOf(form) {
  const button = elementsOf(form).find((element) => "type" in element && element.type === "submit") ?? form.querySelector("input[type=image]");
  return button ? nameOf(button) : "";
}

/**
 * Returns what a person has entered or chosen in a form.
 * @param {HTMLFormElement} form
 */
function fieldsOf(form) {
  const entered = elementsOf(form).filter((element) =>
    matches(element, ":is(select, textarea, input):enabled:not([type=submit], [type=button], [type=reset], [type=checkbox]:not(:checked), [type=radio]:not(:checked))"),
  );
  return entered.slice(0, MOST_FIELDS).map((element) => {
    const name = nameOf(element) || (element.getAttribute("name") ?? "");
    if (matches(element, "[type=checkbox], [type=radio]")) return { name, value: "checked" };
    if (element instanceof HTMLInputElement && element.type === "hidden") return { name, value: /token|csrf|nonce|pass|secret/i.test(name) ? MASK : element.value };
    return { name, value: valueOf(element, roleOf(element)) };
  });
}

/**
 * Returns the facts of a numbered element, or why there are none.
 * @param {string} owner
 * @param {number} id
 * @returns {{matches: Facts[], recycled?: boolean}}
 */
export function resolveNumber(owner, id) {
  const element = elementOf(owner, id);
  if (element && hasBeenRecycled(element)) return { matches: [], recycled: true };
  return { matches: element ? [facts(element)] : [] };
}

/**
 * Returns the first few visible elements that match a selector or, if none is visible, the first hidden one.
 * @param {string} selector
 * @returns {{matches: Facts[], hidden?: boolean, invalid?: boolean}}
 */
export function resolveSelector(selector) {
  const [mostMatches, mostTried] = [4, 500];
  try {
    document.createDocumentFragment().querySelector(selector);
  } catch {
    return { matches: [], invalid: true };
  }
  const seen = (/** @type {Element[]} */ elements) =>
    elements.values().take(mostTried).filter((element) => isVisible(faceOf(element))).take(mostMatches).toArray();
  let all = [...document.querySelectorAll(selector)];
  let visible = seen(all);
  if (visible.length === 0) {
    all = allRoots(suspect).flatMap((root) => [...root.querySelectorAll(selector)]);
    visible = seen(all);
  }
  if (visible.length > 0) return { matches: visible.map(facts) };
  return { matches: all.slice(0, 1).map(facts), hidden: true };
}

/** Returns the facts of the element that has the keyboard. */
export function focusedFacts() {
  const element = focused();
  return element && facts(element);
}

/**
 * Returns the facts of the control at a point of the viewport, or of whatever else is there.
 * @param {number} x
 * @param {number} y
 */
export function factsAt(x, y) {
  const element = elementAt(x, y);
  return element && facts(closest(element, (ancestor) => CONTROL_ROLES.has(roleOf(ancestor))) ?? element);
}
