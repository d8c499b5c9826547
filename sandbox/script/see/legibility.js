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

/** Colours of other spaces, such as oklch, as they are drawn. @type {Map<string, number[]>} */
const converted = new Map();
/** @type {OffscreenCanvasRenderingContext2D | null} */
let palette = null;

/** @param {string} colour */
function convert(colour) {
  const mostKept = 1000;
  palette ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!palette || !CSS.supports("color", colour)) return null;
  palette.clearRect(0, 0, 1, 1);
  palette.fillStyle = colour;
  palette.fillRect(0, 0, 1, 1);
  const drawn = [...palette.getImageData(0, 0, 1, 1).data].map((value, i) => (i < 3 ? value : value / 255));
  if (converted.size > mostKept) converted.clear();
  converted.set(colour, drawn);
  return drawn;
}

/**
 * @param {string} colour as a computed style gives it
 * @returns {number[] | null} red, green, blue and alpha; null for a paint that is not one colour
 */
function channels(colour) {
  if (!colour.startsWith("rgb")) return converted.get(colour) ?? convert(colour);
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
  if (element instanceof SVGElement) {
    const unpainted = (/** @type {string} */ paint, /** @type {string} */ opacity) => paint === "none" || Number(opacity) * (channels(paint)?.[3] ?? 1) < FAINT;
    return element instanceof SVGTextContentElement && unpainted(style.fill, style.fillOpacity) && unpainted(style.stroke, style.strokeOpacity);
  }
  const ink = channels(style.webkitTextFillColor);
  if (!ink) return false;
  const backdrop = backdropOf(scope);
  const outlined = () => style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0;
  if (Number(ink[3]) * scope.opacity < FAINT) return backdrop?.style.backgroundClip !== "text" && !outlined();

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
