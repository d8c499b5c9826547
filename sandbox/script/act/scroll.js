// Finds the scroller that a person means, and moves it.

import { closest, elementAt } from "../see/tree.js";
import { boxOf, isVisible, scrolledAbove } from "../see/visibility.js";

/**
 * @typedef {object} Move
 * @property {"x" | "y" | ""} axis none brings an element into view
 * @property {number} pixels signed; 0 leaves it to screens
 * @property {number} screens signed
 */

/**
 * @typedef {object} Scrolled
 * @property {"page" | "panel" | "hidden" | ""} scroller none if only the wheel can tell
 * @property {number} [moved] pixels
 * @property {number} [left] pixels that remain in that direction
 */

/** A screen's move leaves this share in view, for whatever a sticky header hid. */
const OVERLAP = 0.15;
const SAMPLES = [0.5, 0.3, 0.7, 0.1, 0.9];

let remaining = () => 0;

/**
 * Reports whether an element has more content than it shows, and lets a person scroll it.
 * @param {Element} element
 * @param {"x" | "y"} axis
 * @param {boolean} [clipped] whether to count one that hides its overflow, as lists with scroll bars of their own do
 */
export function canScroll(element, axis, clipped = false) {
  if (rangeOf(element, axis) < 2) return false;
  const overflow = getComputedStyle(element).getPropertyValue(`overflow-${axis}`);
  return /auto|scroll/.test(overflow) || (clipped && overflow === "hidden");
}

/** @param {Element} element @param {"x" | "y"} axis */
function rangeOf(element, axis) {
  return axis === "y" ? element.scrollHeight - element.clientHeight : element.scrollWidth - element.clientWidth;
}

/** Returns the document's scroller, unless it has nowhere to go or the page has locked it. @param {"x" | "y"} axis */
function pageScroller(axis) {
  const page = document.scrollingElement;
  const overflow = [document.documentElement, document.body].map((root) => root && getComputedStyle(root).getPropertyValue(`overflow-${axis}`));
  const locked = /hidden|clip/.test(overflow.find((value) => value !== "visible") ?? "");
  return page && !locked && rangeOf(page, axis) > 1 ? page : null;
}

/** Returns the nearest scrolling panel around an element. @param {Element | null} element @param {"x" | "y"} axis */
function panelAround(element, axis) {
  const scrollsPage = (/** @type {Element} */ root) =>
    root === document.documentElement || (root === document.body && getComputedStyle(document.documentElement).overflow === "visible");
  return closest(element, (ancestor) => !scrollsPage(ancestor) && canScroll(ancestor, axis));
}

/** Returns what moves an element up and down, if anything does. @param {Element} element */
export function scrollerOf(element) {
  const fixed = closest(element, (ancestor) => getComputedStyle(ancestor).position === "fixed");
  return panelAround(element, "y") ?? (fixed ? null : pageScroller("y"));
}

/**
 * Scrolls what fills the screen: a dialog in front, else the page, else its largest panel.
 * @param {Move & {axis: "x" | "y"}} move
 * @returns {Scrolled}
 */
export function scrollPage(move) {
  const hits = SAMPLES.flatMap((down) => SAMPLES.map((across) => elementAt(innerWidth * across, innerHeight * down)));
  /** @type {Map<Element, number>} */
  const shares = new Map();
  for (const hit of hits) {
    const panel = panelAround(hit, move.axis);
    if (panel) shares.set(panel, (shares.get(panel) ?? 0) + 1);
  }
  const [largest, share] = [...shares].sort((a, b) => b[1] - a[1])[0] ?? [null, 0];
  const floating = closest(hits[0], (ancestor) => getComputedStyle(ancestor).position === "fixed" || ancestor.matches(":modal"));
  const page = pageScroller(move.axis);
  const pageBarelyMoves = !page || (rangeOf(page, move.axis) < 100 && (share > 2 || hits[0] instanceof HTMLIFrameElement));
  const front = floating && (panelAround(hits[0], move.axis) ?? panelWithin(floating, move.axis));
  return scroll(front || (pageBarelyMoves ? largest : page), move);
}

/** Returns the middle of the viewport. */
export function screenMiddle() {
  return { x: innerWidth / 2, y: innerHeight / 2 };
}

/** Returns the largest scrolling panel inside an element. @param {Element} element @param {"x" | "y"} axis */
function panelWithin(element, axis) {
  const area = (/** @type {Element} */ panel) => panel.clientWidth * panel.clientHeight;
  const panels = [element, ...element.querySelectorAll("*")].slice(0, 2000).filter((inner) => canScroll(inner, axis) && isVisible(inner));
  return panels.sort((a, b) => area(b) - area(a)).at(0) ?? null;
}

/**
 * Scrolls the panel that an element is, holds or lies in, or brings the element into view.
 * @param {Element} element
 * @param {Move} move
 * @returns {Scrolled}
 */
export function scrollAround(element, move) {
  const { axis } = move;
  if (axis && (element === document.body || element === document.documentElement)) return scrollPage({ ...move, axis });
  if (!element.checkVisibility() && boxOf(element).height === 0) return { scroller: "hidden" };
  if (!axis) {
    element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    return { scroller: "page" };
  }
  if (element.matches("iframe, canvas")) return { scroller: "" };
  const scroller = canScroll(element, axis) ? element : (panelWithin(element, axis) ?? panelAround(element, axis));
  scroller?.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  return scroll(scroller ?? pageScroller(axis), { ...move, axis });
}

/**
 * @param {Element | null} scroller
 * @param {Move & {axis: "x" | "y"}} move
 * @returns {Scrolled}
 */
function scroll(scroller, { axis, pixels, screens }) {
  if (!scroller) return { scroller: "" };
  const vertical = axis === "y";
  const position = () => (vertical ? scrolledAbove(scroller, getComputedStyle(scroller)) : Math.abs(scroller.scrollLeft));
  const screen = vertical ? Math.min(scroller.clientHeight, innerHeight) : Math.min(scroller.clientWidth, innerWidth);
  const distance = pixels || screens * screen * (1 - OVERLAP);
  const before = position();
  scroller.scrollBy({ [vertical ? "top" : "left"]: distance, behavior: "instant" });
  remaining = () => Math.max(Math.floor(distance > 0 ? rangeOf(scroller, axis) - position() : position()), 0);
  return {
    scroller: scroller === document.scrollingElement ? "page" : "panel",
    moved: Math.round(Math.abs(position() - before)),
    left: remaining(),
  };
}

/** Returns how many pixels remain now in the direction of the last scroll. */
export function leftToScroll() {
  return remaining();
}
