// A page that scrolls something by script hears of it only with the next frame. Nothing tells that sooner but a look.

import { holdsMoreThan } from "../see/tree.js";
import { roots } from "./changes.js";

/** Looking at more elements than this would take as long as the frame. */
const MOST_ELEMENTS = 3000;

/** @type {WeakMap<Element, number>} They tell a panel from one that has replaced it and scrolled as far. */
const numbers = new WeakMap();
let lastNumber = 0;

/** Whether there is too much to look at, and a script that could have scrolled it. */
export function mayScrollUnseen() {
  return document.scripts.length > 0 && isLarge();
}

/** Returns a text that changes when the page scrolls or, unless it is large, anything in it. */
export function scrollPositions() {
  const scrollers = isLarge() ? [document.scrollingElement] : roots().flatMap((root) => [...root.querySelectorAll("*")]);
  let positions = "";
  for (const element of scrollers) {
    if (!element?.scrollTop && !element?.scrollLeft) continue;
    if (!numbers.has(element)) numbers.set(element, ++lastNumber);
    positions += `${numbers.get(element)}:${element.scrollTop},${element.scrollLeft} `;
  }
  return positions;
}

function isLarge() {
  return holdsMoreThan(document, MOST_ELEMENTS);
}
