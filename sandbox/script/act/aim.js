// Finds the point where a pointer reaches an element, or says what is in the way.

import { describe } from "../see/facts.js";
import { pictureOf } from "../see/maps.js";
import { hasBeenRecycled } from "../see/refs.js";
import { CONTROLS, FIELD_ROLES, isDisabled, roleOf } from "../see/roles.js";
import { closest, contains, elementAt, focused, parentOf } from "../see/tree.js";
import { boxOf, faceOf, isFaced, isSnug, isVisible } from "../see/visibility.js";
import { nextFrame, scripted, within } from "../settle/turns.js";
import { scrollerOf } from "./scroll.js";
import { openSights } from "./sights.js";

/**
 * @typedef {object} Aim
 * @property {number} [x]
 * @property {number} [y]
 * @property {boolean} [scrolled] whether the page was scrolled to get there
 * @property {"gone" | "hidden" | "disabled" | "moving" | "covered" | "outside"} [obstacle]
 * @property {string} [cover]
 */

/**
 * @typedef {object} Needs
 * @property {boolean} [enabled]
 * @property {boolean} [press] a press follows, so the element must be at rest
 * @property {boolean} [still] only look: move nothing to get there. The press follows at once, and is stopped if it misses
 * @property {ScrollLogicalPosition} [align] scroll there first, because an outer frame hid the point
 */

/** Fractions of a box to try, the middle first. */
const SPOTS = [0.5, 0.2, 0.8, 0.04, 0.96];
/** The share of the screen's height by which a covered element is moved, in search of a clear place. */
const STRIP = 0.125;
const POPUPS = "dialog, [role$=dialog], [role=listbox], [role=menu]";
const GEOMETRY = /^(transform|translate|scale|rotate|top|left|right|bottom|inset|margin|(max|min)?(width|height))/i;

/**
 * @param {Element} element
 * @param {Needs} needs
 * @returns {Aim}
 */
export function aim(element, needs) {
  if (!element.isConnected || hasBeenRecycled(element)) return { obstacle: "gone" };
  const face = surfaceOf(element);
  if (!face) return { obstacle: "hidden" };
  if (needs.enabled && isDisabled(controlOf(element))) return { obstacle: "disabled" };
  if (needs.press && isMoving(face)) return { obstacle: "moving" };

  const reaches = (/** @type {Element | null} */ hit) => hit !== null && (contains(face, hit) || standsFor(hit, element));
  /** @type {Aim} */
  let found = {};
  /** @type {(ScrollLogicalPosition | undefined)[]} */
  const alignments = [needs.align, "center", "end", "start"];
  for (const block of alignments) {
    if (block) pictureOf(face).scrollIntoView({ block, inline: block === "center" ? "nearest" : "center", behavior: "instant" });
    found = { ...clearSpot(face, element, reaches), scrolled: Boolean(block) };
    if (!found.obstacle) break;
    if (needs.still) return found;
  }
  if (needs.enabled && found.obstacle === "covered") leaveFieldOver(face);
  // Between a header and a banner, the clear strip may lie anywhere.
  for (let share = STRIP; found.obstacle === "covered" && share < 1; share += STRIP) {
    const { top, height } = boxOf(face);
    scrollerOf(face)?.scrollBy({ top: top + height / 2 - innerHeight * share, behavior: "instant" });
    const there = boxOf(face).top === top ? found : clearSpot(face, element, reaches);
    if (!there.obstacle) found = { ...there, scrolled: true };
  }
  if (needs.press && needs.still && !found.obstacle) openSights(reaches);
  return found;
}

/**
 * Leaves the field that has the keyboard if its calendar or suggestions hang over the target, which closes most of
 * them. Going on to the target would leave that field anyway.
 * @param {Element} target
 */
function leaveFieldOver(target) {
  const widestGap = 32;
  const field = focused();
  if (!(field instanceof HTMLInputElement) || contains(target, field) || roleOf(target) === "option") return;
  const { x, y, width, height } = boxOf(target);
  const own = boxOf(field);
  const hangsFromField = (/** @type {Element} */ layer) => {
    const box = layer.getBoundingClientRect();
    const gap = Math.min(Math.abs(box.top - own.bottom), Math.abs(own.top - box.bottom));
    return gap < widestGap && /absolute|fixed/.test(getComputedStyle(layer).position) && !contains(layer, field) && !contains(layer, target);
  };
  if (closest(elementAt(x + width / 2, y + height / 2), hangsFromField)) field.blur();
}

/**
 * Carries a point of a frame's viewport into the document that holds the frame.
 * @param {HTMLElement} owner the frame's element
 * @param {{x: number, y: number}} inner
 * @param {Needs} needs
 * @returns {Aim}
 */
export function aimThrough(owner, inner, needs) {
  const box = owner.getBoundingClientRect();
  if (box.width === 0 || box.height === 0) return { obstacle: "hidden" };
  const style = getComputedStyle(owner);
  const x = box.left + ((owner.clientLeft + parseFloat(style.paddingLeft) + inner.x) * box.width) / owner.offsetWidth;
  const y = box.top + ((owner.clientTop + parseFloat(style.paddingTop) + inner.y) * box.height) / owner.offsetHeight;
  if (needs.press && isMoving(owner)) return { obstacle: "moving" };
  const hit = elementAt(x, y);
  if (hit !== owner) return blockedBy(hit, owner);
  if (needs.press && needs.still) openSights(() => false);
  return { x, y };
}

/**
 * Returns the point of the viewport that a pixel of its picture shows.
 * @param {number} x
 * @param {number} y
 */
export function picturePoint(x, y) {
  const scale = devicePixelRatio * (visualViewport?.scale ?? 1);
  const [width, height] = [innerWidth, innerHeight].map((side) => Math.round(side * devicePixelRatio));
  if (x < 0 || y < 0 || x >= width || y >= height) throw new Error(`${x},${y} is outside the picture, which is ${width} by ${height}`);
  return { x: x / scale, y: y / scale };
}

/** Resolves once this document has been drawn again, or soon if it is not being drawn. */
export async function nextPaint() {
  if (scripted()) await within(nextFrame(), 250);
}

/**
 * Returns the control that a label works, or else the element.
 * @param {Element} element
 * @returns {Element}
 */
export function controlOf(element) {
  return (element instanceof HTMLLabelElement && element.control) || element;
}

/**
 * Returns what is drawn for an element, or null if nothing is. Widgets often hide their real field and draw another.
 * @param {Element} element
 */
function surfaceOf(element) {
  const parent = parentOf(element);
  // A scripted switch listens on the part that is drawn, and may count a click that comes by way of its label twice.
  const switched = isFaced(element) && element.ariaChecked !== null && parent && isSnug(parent) && !parent.querySelector("label");
  const face = switched && !isVisible(element) && isVisible(parent) ? parent : faceOf(element);
  if (isVisible(face)) return face;
  const next = element.nextElementSibling;
  const replaced = element instanceof HTMLSelectElement && next?.matches("[role=combobox], :has([role=combobox])");
  return next && replaced && isVisible(next) ? next : null;
}

/**
 * Reports whether a press on hit works the element although hit is not inside it.
 * @param {Element} hit
 * @param {Element} element
 */
function standsFor(hit, element) {
  if (contains(element, hit) || closest(hit, (ancestor) => controlOf(ancestor) === element)) return true;
  const control = closest(hit, (ancestor) => ancestor.matches(CONTROLS));
  if (control) return contains(control, element) && getComputedStyle(element).pointerEvents === "none";
  // A field's own placeholder, value or ornament may be drawn over it.
  if (!FIELD_ROLES.has(roleOf(element)) && !isFaced(element)) return false;
  const widget = closest(hit, (ancestor) => contains(ancestor, element));
  return widget !== null && isSnug(widget) && isSnug(hit);
}

/**
 * @param {Element} face
 * @param {Element} element
 * @param {(hit: Element | null) => boolean} reaches
 * @returns {Aim}
 */
function clearSpot(face, element, reaches) {
  const lines = [...face.getClientRects()].filter((box) => box.width > 0 && box.height > 0).slice(0, 3);
  /** @type {Aim | undefined} */
  let blocked, lastResort;
  for (const box of lines.length > 0 ? lines : [boxOf(face)]) {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (right - left < Math.min(box.width, 4) || bottom - top < Math.min(box.height, 4)) continue;
    for (const down of SPOTS) {
      for (const across of SPOTS) {
        const spot = { x: left + (right - left) * across, y: top + (bottom - top) * down };
        const hit = elementAt(spot.x, spot.y);
        if (!reaches(hit)) blocked ??= blockedBy(hit, face);
        else if (isAnotherControl(hit, face, element)) lastResort ??= spot;
        else return spot;
      }
    }
  }
  return lastResort ?? blocked ?? { obstacle: "outside" };
}

/**
 * Reports whether hit belongs to a control of its own inside face: a link in a label, or a button on a card.
 * @param {Element | null} hit
 * @param {Element} face
 * @param {Element} element
 */
function isAnotherControl(hit, face, element) {
  const inner = closest(hit, (ancestor) => ancestor === face || ancestor.matches(CONTROLS));
  if (!inner || inner === face || inner === controlOf(element)) return false;
  return inner.textContent?.trim() !== face.textContent?.trim();
}

/**
 * @param {Element | null} hit
 * @param {Element} target
 * @returns {Aim}
 */
function blockedBy(hit, target) {
  if (!hit) return { obstacle: "outside" };
  const dialog = document.querySelector("dialog:modal");
  if (dialog && !contains(dialog, target)) return { obstacle: "covered", cover: describe(dialog) };
  if (getComputedStyle(target).pointerEvents === "none" || closest(target, (ancestor) => ancestor.hasAttribute("inert"))) {
    return { obstacle: "disabled" };
  }
  if (contains(hit, target)) return { obstacle: "outside" };
  // The whole banner or dialog says more than the part of it that was hit.
  const floating = closest(hit, (ancestor) => contains(ancestor, target) || /fixed|sticky/.test(getComputedStyle(ancestor).position));
  const layer = floating && !contains(floating, target) ? floating : hit;
  return { obstacle: "covered", cover: describe([...layer.querySelectorAll(POPUPS)].find(isVisible) ?? layer) };
}

/** Reports whether an animation that will end is carrying the element. @param {Element} element */
function isMoving(element) {
  const moves = (/** @type {Animation} */ { effect, playState }) =>
    playState === "running" &&
    effect instanceof KeyframeEffect &&
    Number(effect.getComputedTiming().endTime) < 5000 &&
    effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => GEOMETRY.test(property)));
  return closest(element, (ancestor) => ancestor.getAnimations().some(moves)) !== null;
}
