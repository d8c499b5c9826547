// Reads sliders that a page draws itself.

import { ariaOf } from "../see/internals.js";
import { closest } from "../see/tree.js";

/**
 * Returns where an ARIA slider or spin button stands, or null if it does not say.
 * @param {Element} element
 */
export function sliderValue(element) {
  const { ariaValueNow } = ariaOf(element);
  return ariaValueNow === null ? null : Number(ariaValueNow);
}

/**
 * Returns how far the pointer must take a slider's thumb for each unit of its value, and where the thumb is from the
 * element's middle. The role may be on the thumb or on the track.
 * @param {Element} element
 */
export function sliderSpan(element) {
  const aria = ariaOf(element);
  const upright = element.ariaOrientation === "vertical";
  const sides = (/** @type {Element} */ part) => {
    const { width, height } = part.getBoundingClientRect();
    return upright ? { along: height, across: width } : { along: width, across: height };
  };
  const track = closest(element, (ancestor) => sides(ancestor).along > 3 * sides(element).across);
  const [min, max] = [Number(aria.ariaValueMin ?? 0), Number(aria.ariaValueMax ?? 100)];
  if (!track || !(max > min) || aria.role !== "slider") return null;
  const unit = sides(track).along / (max - min);
  const thumb = track === element ? (Number(aria.ariaValueNow) - (min + max) / 2) * unit : 0;
  const point = (/** @type {number} */ along) => (upright ? { x: 0, y: -along } : { x: along, y: 0 });
  return { unit: point(unit), thumb: point(thumb), track: track === element, min, max };
}
