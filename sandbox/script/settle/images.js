// An image with no size of its own takes up no room until it has come, and so neither does a control that is one.

import { within } from "./turns.js";

/** Milliseconds. Some never come, and many of a new page's are only there to count visits. */
const PATIENCE = { load: 300, action: 1000 };

/** @type {WeakSet<HTMLImageElement>} */
const awaited = new WeakSet();

/**
 * Returns a promise of the coming of such images, each of which is waited for once, or null if there are none.
 * @param {boolean} load whether the page is new
 */
export function imagesDue(load) {
  const due = [...document.images].filter(
    (image) => !image.complete && !awaited.has(image) && image.loading !== "lazy" && image.width === 0 && image.checkVisibility(),
  );
  for (const image of due) awaited.add(image);
  return due.length > 0 ? within(Promise.all(due.map(loaded)), load ? PATIENCE.load : PATIENCE.action) : null;
}

/** @param {HTMLImageElement} image */
function loaded(image) {
  return new Promise((resolve) => {
    for (const type of ["load", "error"]) image.addEventListener(type, resolve, { once: true });
  });
}
