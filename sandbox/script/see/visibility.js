// What a person can see. A Scope carries down the tree what an element's ancestors do to it.

import { boxOfArea, pictureOf } from "./maps.js";
import { closest, matches, parentOf } from "./tree.js";

/** @typedef {{left: number, top: number, right: number, bottom: number}} Area */

/**
 * @typedef {object} Scope
 * @property {Element} element
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {DOMRect} box
 * @property {Area} reach where content can be seen, now or after scrolling
 * @property {Area} absoluteReach the same for absolutely positioned content, which escapes static ancestors
 * @property {Area} port the visible part of the nearest scroller
 * @property {number} portDistance how far that part is from being on screen
 * @property {number} opacity its own times that of its ancestors
 * @property {boolean} scrolls
 * @property {Scope | null} parent
 */

/** Anything narrower or lower than this many pixels shows nothing legible. */
export const LEGIBLE = 3;
/** Opacity below this shows nothing. */
export const FAINT = 0.05;

/** What is put this many pixels to the right of its parent and of the screen is put there not to be seen. */
const BANISHED = 5000;

const range = document.createRange();

/**
 * @param {Area} a
 * @param {Area} b
 * @returns {Area}
 */
function overlap(a, b) {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/**
 * Reports whether a legible part of the box lies in the area.
 * @param {Area} box
 * @param {Area} area
 */
export function showsIn(box, area) {
  const { left, top, right, bottom } = overlap(box, area);
  return right - left >= LEGIBLE - 1 && bottom - top >= LEGIBLE;
}

/** @returns {Area} */
export function viewport() {
  return { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
}

/**
 * Returns how many pixels of scrolling would bring the box on screen: negative above, positive below.
 * @param {{top: number, bottom: number}} box
 * @param {Scope} scope
 */
export function distance(box, { port, portDistance }) {
  const inPort = Math.min(box.bottom - port.top, 0) + Math.max(box.top - port.bottom, 0);
  return Math.sign(inPort || portDistance) * (Math.abs(inPort) + Math.abs(portDistance));
}

/** Returns the scope of the document's root element. @returns {Scope} */
export function rootScope() {
  const element = document.documentElement;
  const style = getComputedStyle(element);
  const backwards = getComputedStyle(document.body ?? element).direction === "rtl";
  const width = Math.max(element.scrollWidth, document.body?.scrollWidth ?? 0, innerWidth);
  const left = (backwards ? innerWidth - width : 0) - scrollX;
  const reach = { left, top: -scrollY, right: left + width, bottom: Infinity };
  const box = element.getBoundingClientRect();
  const port = viewport();
  return { element, style, display: "block", box, reach, absoluteReach: reach, port, portDistance: 0, opacity: 1, scrolls: false, parent: null };
}

/**
 * Returns the scope inside an element, or null if neither it nor anything in it can be seen.
 * @param {Element} element
 * @param {Scope} parent
 * @returns {Scope | null}
 */
export function enter(element, parent) {
  const style = getComputedStyle(element);
  const display = style.display;
  if (display === "none" || display === "") return null;
  if (display === "contents") return { ...parent, element, style, display, scrolls: false, parent };
  const opacity = parent.opacity * opacityOf(element, style);
  if (opacity < FAINT && !isOverlaidField(element)) return null;

  const box = element.getBoundingClientRect();
  const position = style.position;
  const { absoluteReach } = parent;
  let { reach, port, portDistance } = parent;
  if (position === "absolute") reach = absoluteReach;
  if (position === "fixed" && !(element instanceof HTMLElement && element.offsetParent)) {
    reach = port = viewport();
    portDistance = 0;
  }
  const banished = position === "absolute" && !parent.scrolls && box.left - Math.max(parent.box.right, innerWidth) > BANISHED;
  if (banished || isClippedAway(style, position, box)) return null;

  const scope = { element, style, display, box, reach, absoluteReach, port, portDistance, opacity, scrolls: false, parent };
  if (display !== "inline" && style.overflow !== "visible" && !scrollsViewport(element)) applyOverflow(scope);
  if (position !== "static") scope.absoluteReach = scope.reach;
  return scope;
}

/**
 * Narrows a scope to what its element's overflow lets be seen, and widens it to what scrolling would.
 * @param {Scope} scope
 */
function applyOverflow(scope) {
  const { element, style, box } = scope;
  const seen = overlap(box, scope.reach);
  const reach = { ...scope.reach };
  const open = showsIn(box, scope.reach);
  if (style.overflowX !== "visible") Object.assign(reach, { left: seen.left, right: seen.right });
  if (style.overflowY !== "visible") Object.assign(reach, { top: seen.top, bottom: seen.bottom });
  if (open && /auto|scroll/.test(style.overflowX) && element.scrollWidth > element.clientWidth + 1) {
    const spare = element.scrollWidth - element.clientWidth;
    reach.left = box.left - element.scrollLeft - (style.direction === "rtl" ? spare : 0);
    reach.right = reach.left + box.width + spare;
    scope.scrolls = true;
  }
  if (open && /auto|scroll/.test(style.overflowY) && element.scrollHeight > element.clientHeight + 1) {
    reach.top = box.top - scrolledAbove(element, style);
    reach.bottom = Infinity;
    scope.portDistance = distance(box, scope);
    scope.port = scope.portDistance === 0 ? overlap(box, scope.port) : box;
    scope.scrolls = true;
  }
  scope.reach = reach;
}

/**
 * Returns how many pixels of a scroller's content lie above its visible part. A reversed column counts from its end.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function scrolledAbove(element, style) {
  const reversed = style.flexDirection === "column-reverse" && style.display.endsWith("flex");
  return element.scrollTop + (reversed ? element.scrollHeight - element.clientHeight : 0);
}

/**
 * The body's overflow applies to the viewport unless the root has its own: https://drafts.csswg.org/css-overflow/#overflow-propagation
 * @param {Element} element
 */
function scrollsViewport(element) {
  return element === document.body && getComputedStyle(document.documentElement).overflow === "visible";
}

/**
 * Returns an element's own opacity, by that property or by a filter. Something that is fading in counts as seen.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function opacityOf(element, style) {
  const opacity = Number(style.opacity) * Number(/opacity\(([\d.]+)\)/.exec(style.filter)?.[1] ?? 1);
  if (opacity === 1) return 1;
  const fadesIn = element.getAnimations().some(({ effect, playState }) => {
    const last = effect instanceof KeyframeEffect ? effect.getKeyframes().at(-1) : undefined;
    return playState === "running" && Number(last?.opacity) >= FAINT;
  });
  return fadesIn ? 1 : opacity;
}

/**
 * Widget libraries lay a transparent native field over the one that they draw, to take its clicks.
 * @param {Element} element
 */
function isOverlaidField(element) {
  const overlaid = "select, input:is([type=checkbox], [type=radio], [type=file], [type=range], [role=combobox])";
  return matches(element, overlaid) && element.ariaHidden !== "true";
}

/**
 * @param {CSSStyleDeclaration} style
 * @param {string} position
 * @param {DOMRect} box
 */
function isClippedAway(style, position, box) {
  if (position === "absolute" || position === "fixed") {
    const [top, right, bottom, left] = (style.getPropertyValue("clip").match(/-?[\d.]+|auto/g) ?? []).map(Number);
    if (Number(right) - Number(left) < LEGIBLE || Number(bottom) - Number(top) < LEGIBLE) return true;
  }
  const path = style.clipPath;
  if (path === "none") return false;
  if (/^circle\(0(px|%)?[ )]|^polygon\((0(px|%) 0(px|%)(, )?)+\)/.test(path)) return true;
  const insets = /^inset\(([^)]*?)( round.*)?\)/.exec(path)?.[1]?.split(" ");
  if (!insets) return false;
  const [top = "0", right = top, bottom = top, left = right] = insets;
  const pixels = (/** @type {string} */ inset, /** @type {number} */ size) => parseFloat(inset) * (inset.endsWith("%") ? size / 100 : 1);
  const leftOver = (/** @type {string} */ a, /** @type {string} */ b, /** @type {number} */ size) => size - pixels(a, size) - pixels(b, size);
  return leftOver(top, bottom, box.height) < LEGIBLE || leftOver(left, right, box.width) < LEGIBLE;
}

/**
 * Reports whether the browser leaves a child undrawn although its style says otherwise.
 * @param {Node} child
 * @param {Scope} scope its parent's
 */
export function isWithheld(child, { element }) {
  if (element instanceof HTMLDetailsElement) return !element.open && !(child instanceof Element && child.localName === "summary");
  return false;
}

/**
 * Returns the scope inside any element, or null if it cannot be seen.
 * @param {Element} element
 * @returns {Scope | null}
 */
export function scopeOf(element) {
  const parent = parentOf(element);
  if (!parent) return element === document.documentElement ? rootScope() : null;
  const outer = scopeOf(parent);
  if (!outer || isWithheld(element, outer) || outer.style.contentVisibility === "hidden") return null;
  return enter(element, outer);
}

/**
 * Returns the box that an element takes up, which for one without a box of its own is that of its content.
 * @param {Node} node
 */
export function boxOf(node) {
  if (node instanceof HTMLAreaElement) return boxOfArea(node);
  const own = node instanceof Element ? node.getBoundingClientRect() : null;
  if (own && own.width > 0 && own.height > 0) return own;
  range.selectNodeContents(node);
  const content = range.getBoundingClientRect();
  return own && content.width === 0 ? own : content;
}

/**
 * Reports whether the scope's own element can be seen.
 * @param {Scope} scope
 */
export function isDrawn({ element, style, display, box, parent, reach }) {
  if (style.visibility !== "visible") return false;
  const whole = display !== "contents" && box.width > 0 && box.height > 0;
  return showsIn(whole ? box : boxOf(element), whole && style.position === "static" ? (parent?.reach ?? reach) : reach);
}

/**
 * Reports whether a person could see the element, after scrolling if need be.
 * @param {Element} element
 */
export function isVisible(element) {
  const scope = scopeOf(pictureOf(element));
  return scope !== null && isDrawn(scope);
}

/**
 * Returns what is drawn for a control that the page hides: the label of a checkbox, radio button or file input, or
 * the widget around a veiled field. For any other element it is the element itself.
 * @param {Element} element
 * @returns {Element}
 */
export function faceOf(element) {
  if (!matches(element, "input, select, textarea") || isVisible(element)) return element;
  const label = isFaced(element) ? [...(element.labels ?? [])].find(isVisible) : undefined;
  return label ?? widgetAround(element) ?? element;
}

/**
 * Reports whether the element is of a kind that pages hide behind a styled label.
 * @param {Element | null} element
 * @returns {element is HTMLInputElement}
 */
export function isFaced(element) {
  return element instanceof HTMLInputElement && ["checkbox", "radio", "file"].includes(element.type);
}

/**
 * Widgets keep a real field for the keyboard, clipped or shrunk to nothing, inside what they draw.
 * @param {Element} field
 */
function widgetAround(field) {
  if (field.ariaHidden === "true" || !field.checkVisibility({ visibilityProperty: true })) return null;
  let widget = null;
  if (field instanceof HTMLTextAreaElement) widget = field.parentElement?.closest("[class*=editor i], .CodeMirror");
  else if (isOverlaidField(field)) widget = [parentOf(field), field.parentElement?.parentElement].find((near) => near && isSnug(near) && isVisible(near));
  return widget && isVisible(widget) ? widget : null;
}

/**
 * Reports whether an element is no taller than one control.
 * @param {Element} element
 */
export function isSnug(element) {
  const tallestControl = 72;
  return element !== document.body && boxOf(element).height <= tallestControl;
}

/**
 * Reports whether input cannot reach the element because it is inert or behind a modal dialog.
 * @param {Element} element
 * @param {Element | null} modal
 */
export function isInert(element, modal) {
  const barrier = closest(element, (ancestor) => ancestor === modal || ancestor.hasAttribute("inert"));
  return barrier !== modal;
}
