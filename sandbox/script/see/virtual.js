// Lists that draw only the rows near their scroll position, or load more at their end.

import { nextFrame, tasksDone, within } from "../settle/turns.js";

/** @import {Scope} from "./visibility.js" */

/** What scrolls the records that were read last. @type {Element | null} */
let scroller = null;
/** The scroller of the latest records that had places. @type {Element | null} */
let virtual = null;

/** Whether elements have come or gone since the records were read. */
let stirred = false;
const observer = new MutationObserver(() => {
  stirred = true;
  observer.disconnect();
});

/** The page's requests for data since a list was first scrolled. */
export let fetches = 0;
const requests = new PerformanceObserver((list) => {
  fetches += list.getEntries().filter((entry) => /^(fetch|xmlhttprequest)$/.test(/** @type {PerformanceResourceTiming} */ (entry).initiatorType)).length;
});

/**
 * Returns where items end in their scroller and, if it keeps room for more of them than are drawn, where each lies.
 * @param {Scope[]} items
 * @param {boolean} incomplete whether the page says that there are more
 */
export function layoutOf(items, incomplete) {
  const levels = 6;
  const [first] = items;
  let panel = first?.parent ?? null;
  for (let depth = 0; panel && !panel.scrolls; depth++) panel = depth < levels ? panel.parent : null;
  const around = panel?.element ?? document.scrollingElement;
  if (!around || !first) return {};
  const [top, bottom] = items.reduce(([least, most], { box }) => [Math.min(least, box.top), Math.max(most, box.bottom)], [Infinity, -Infinity]);
  const height = bottom - top;
  // A page is longer than its list for many reasons, so there the list's own box must keep the room.
  const room = panel ? around.scrollHeight : Number(first.parent?.box.height);
  const origin = (panel?.box.top ?? 0) - around.scrollTop;
  const end = bottom - origin - around.clientHeight / 10;
  [scroller, stirred] = [around, false];
  observer.observe(first.element.getRootNode(), { childList: true, subtree: true });
  if (!incomplete && !(panel && around === virtual) && (height < around.clientHeight * 0.8 || room < height * (panel ? 1.2 : 2))) return { end };
  virtual = around;
  return { end, places: items.map(({ box }) => box.top - origin) };
}

/** Reports whether the records that were read last may have changed. */
export function recordsStirred() {
  return stirred;
}

/**
 * Scrolls the records that were read last to a place, and returns where they stood.
 * @param {number} top
 */
export function scrollRecords(top) {
  requests.observe({ type: "resource" });
  const before = scroller?.scrollTop ?? 0;
  scroller?.scrollTo({ top, behavior: "instant" });
  requestAnimationFrame(() => {}); // the list hears of it with the next frame, which is then waited for
  return before;
}

/**
 * Scrolls to a place, and returns what is read there once a frame has left it unchanged.
 * @template T
 * @param {number} top
 * @param {() => T} read
 * @returns {Promise<T | null>} null if it goes on changing
 */
export async function readAt(top, read) {
  const [mostFrames, patience] = [10, 1000];
  scrollRecords(top);
  for (let frame = 0, before = ""; frame < mostFrames && (await within(nextFrame().then(tasksDone), patience)); frame++) {
    const now = read();
    const written = JSON.stringify(now);
    if (written === before) return now;
    before = written;
  }
  return null;
}
