// Whether text that is laid out can be read: large enough, not clipped, and set off from what is behind it.

import { boxOf, FAINT, LEGIBLE, showsIn } from "./visibility.js";

/** @import {Scope} from "./visibility.js" */

/** Colours whose channels all differ by less than this look the same. */
const ALIKE = 8;

/**
 * Returns the box of a text node, or null if it cannot be read.
 * @param {Text} node
 * @param {Scope} scope
 */
export function legibleBox(node, scope) {
  if (scope.style.visibility !== "visible") return null;
  const box = boxOf(node);
  return box.height > LEGIBLE && showsIn(box, scope.reach) && !blendsIn(box, scope) ? box : null;
}

/**
 * @param {string} colour as a computed style gives it
 * @returns {number[] | null} red, green, blue and alpha; null for another colour space
 */
function channels(colour) {
  if (!colour.startsWith("rgb")) return null;
  const [red = 0, green = 0, blue = 0, alpha = 1] = (colour.match(/[\d.]+/g) ?? []).map(Number);
  return [red, green, blue, alpha];
}

/** @param {CSSStyleDeclaration} style */
function paints(style) {
  return style.backgroundImage !== "none" || channels(style.backgroundColor)?.[3] !== 0;
}

/** The nearest scope with a background, for each scope that has been asked. @type {WeakMap<Scope, Scope | null>} */
const backdrops = new WeakMap();

/**
 * @param {Scope | null} scope
 * @returns {Scope | null}
 */
function backdropOf(scope) {
  if (!scope) return null;
  if (!backdrops.has(scope)) backdrops.set(scope, paints(scope.style) ? scope : backdropOf(scope.parent));
  return backdrops.get(scope) ?? null;
}

/**
 * Reports whether text is transparent or has the colour of what is behind it. In doubt, it does not.
 * @param {DOMRect} box
 * @param {Scope} scope
 */
function blendsIn(box, scope) {
  const { style, element } = scope;
  const ink = element instanceof SVGElement ? null : channels(style.webkitTextFillColor);
  if (!ink) return false;
  const backdrop = backdropOf(scope);
  const outlined = () => style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0;
  if (Number(ink[3]) < FAINT) return backdrop?.style.backgroundClip !== "text" && !outlined();

  const paper = channels(backdrop?.style.backgroundColor ?? "rgb(255, 255, 255)");
  if (paper?.[3] !== 1 || [0, 1, 2].some((i) => Math.abs(Number(ink[i]) - Number(paper[i])) >= ALIKE)) return false;
  if (backdrop ? backdrop.style.backgroundImage !== "none" : style.colorScheme.includes("dark")) return false;
  return !outlined() && !hasLayerBehind(box, scope, backdrop);
}

/**
 * Reports whether something other than an ancestor's background, such as a picture, may be drawn behind a box.
 * @param {DOMRect} box
 * @param {Scope} scope
 * @param {Scope | null} backdrop
 */
function hasLayerBehind(box, scope, backdrop) {
  const mostSiblings = 50;
  /** @type {Element | null} */
  let inner = null;
  for (let at = /** @type {Scope | null} */ (scope); at && inner !== backdrop?.element; at = at.parent) {
    const { element } = at;
    const decorations = ["::before", "::after"].map((part) => getComputedStyle(element, part));
    if (decorations.some((style) => style.content !== "none" && paints(style))) return true;
    let sibling = element.firstElementChild;
    for (let i = 0; sibling && i < mostSiblings; i++, sibling = sibling.nextElementSibling) {
      if (sibling !== inner && sibling.localName !== "head" && inner && showsIn(box, boxOf(sibling))) return true;
    }
    inner = element;
  }
  return false;
}
