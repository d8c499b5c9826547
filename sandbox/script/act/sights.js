// Stops a press that would land on something other than what it was aimed at, because the page moved in between.

import { elementAt } from "../see/tree.js";

const PRESS_EVENTS = ["pointerdown", "mousedown", "touchstart", "pointerup", "mouseup", "touchend", "click", "auxclick", "dblclick", "contextmenu"];

/** @type {((hit: Element | null) => boolean) | null} */
let reaches = null;
/** @type {"" | "hit" | "missed"} */
let outcome = "";
/** When the watch lapses, in case no press comes and nobody closes it. */
let until = 0;

/** @param {Event} event */
function judge(event) {
  if (!reaches || !event.isTrusted || event.timeStamp > until) return;
  if (!outcome && event instanceof PointerEvent && event.type === "pointerdown") {
    outcome = reaches(elementAt(event.clientX, event.clientY)) ? "hit" : "missed";
  }
  if (outcome === "hit") reaches = null;
  if (outcome !== "missed") return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Watches the next press.
 * @param {(hit: Element | null) => boolean} test whether a press on this element is the one meant
 */
export function openSights(test) {
  reaches = test;
  until = performance.now() + 2000;
  outcome = "";
  for (const type of PRESS_EVENTS) addEventListener(type, judge, { capture: true, passive: false });
}

/** Stops watching, and reports whether the press that was watched for was stopped. */
export function closeSights() {
  reaches = null;
  for (const type of PRESS_EVENTS) removeEventListener(type, judge, { capture: true });
  return outcome === "missed";
}
