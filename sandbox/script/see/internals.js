// A custom element can take its role, name and states from its ElementInternals, which no other script can read. This
// module keeps the elements that may do so, and what the service has learnt of them from the accessibility tree.

import { holdsMoreThan } from "./tree.js";

/**
 * @typedef {Pick<ARIAMixin, "role" | "ariaLabel" | "ariaChecked" | "ariaPressed" | "ariaSelected" | "ariaExpanded" | "ariaDisabled" |
 *   "ariaRequired" | "ariaReadOnly" | "ariaInvalid" | "ariaValueNow" | "ariaValueText" | "ariaValueMin" | "ariaValueMax">} Aria
 */

/** Chromium builds the tree of the whole document to answer, so a larger one is not asked about. */
const MOST_ELEMENTS = 5000;
const MOST_ASKED = 200;

/** The elements to ask about, by a number of their own. @type {Map<number, Element>} */
const opaque = new Map();
/** What each element that has been met is, or null while that is unknown or nothing special. @type {WeakMap<Element, Aria | null>} */
const learnt = new WeakMap();
let lastNumber = 0;

/**
 * Returns what speaks for an element in ARIA's terms: its internals if they give it a role, and otherwise itself.
 * @param {Element} element
 * @returns {Aria}
 */
export function ariaOf(element) {
  return learnt.get(element) ?? element;
}

/**
 * Returns the role that a custom element's internals give it, as far as that is known, and has it asked about.
 * @param {Element} element
 */
export function internalRole(element) {
  if (!learnt.has(element) && element.matches("[tabindex]:defined")) {
    learnt.set(element, null);
    opaque.set(++lastNumber, element);
  }
  return learnt.get(element)?.role ?? "";
}

/** Reports whether there is anything to ask about. What cannot be kept up to date is forgotten. */
export function hasOpaque() {
  const tooLarge = opaque.size > 0 && holdsMoreThan(document, MOST_ELEMENTS);
  for (const [number, element] of opaque) {
    if (element.isConnected && !tooLarge && opaque.size <= MOST_ASKED) continue;
    opaque.delete(number);
    learnt.delete(element);
  }
  return opaque.size > 0;
}

/** Returns the numbers of the elements to ask about, as JSON text, followed by those elements. */
export function opaqueElements() {
  return [JSON.stringify([...opaque.keys()]), ...opaque.values()];
}

/**
 * Takes in the answers, and reports whether any is news. An element that has no role is not asked about again.
 * @param {Record<string, Aria>} answers by the elements' numbers
 */
export function adoptInternals(answers) {
  let news = false;
  for (const [number, answer] of Object.entries(answers)) {
    const element = opaque.get(Number(number));
    if (!element) continue;
    const aria = answer.role ? answer : null;
    news ||= JSON.stringify(aria) !== JSON.stringify(learnt.get(element));
    learnt.set(element, aria);
    if (!aria) opaque.delete(Number(number));
  }
  return news;
}
