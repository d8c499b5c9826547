// Notices that a document has changed, in its shadow trees too.

import { onShadowRoot } from "../see/tree.js";

export const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };
const STATE_EVENTS = ["input", "change", "toggle", "invalid", "reset", "play", "pause"];
/** The browser delivers what follows from these with its next frame. */
const FRAME_EVENTS = ["scroll", "wheel", "resize"];

export const changes = {
  /** Grows with each change. */
  count: 0,
  /** Whether something is due that only a frame will bring. */
  needFrame: false,
  /** Whether a link has asked for a download. */
  download: false,
  /** The first field for whose sake the browser has refused to send a form. @type {Element | null} */
  invalid: null,
  /** @type {WeakSet<Node>} */
  restyled: new WeakSet(),
};

/** @type {Set<WeakRef<ShadowRoot>>} */
const shadowRoots = new Set();
let observing = false;

const observer = new MutationObserver((records) => {
  changes.count++;
  for (const { type, target } of records) {
    if (type !== "attributes") continue;
    changes.restyled.add(target);
    changes.needFrame ||= target instanceof HTMLDialogElement; // which brings its close event
  }
});

// An observer of the document does not see into shadow trees.
onShadowRoot((root) => {
  shadowRoots.add(new WeakRef(root));
  if (observing) observer.observe(root, EVERYTHING);
});

/** The document and those of its shadow trees that have been met. */
export function roots() {
  /** @type {(Document | ShadowRoot)[]} */
  const all = [document];
  for (const held of shadowRoots) {
    const root = held.deref();
    if (!root) shadowRoots.delete(held);
    else if (root.isConnected) all.push(root);
  }
  return all;
}

/** @param {Event} event */
function onEvent(event) {
  changes.count++;
  changes.needFrame ||= FRAME_EVENTS.includes(event.type);
}

/** Whether a form's button has just been pressed. At other times, a field is found invalid because the page asks. */
let submitting = false;

/** @param {Event} event */
function onSubmitting({ type, target }) {
  if (!(target instanceof Element)) return;
  if (type === "invalid") changes.invalid ??= submitting ? target : null;
  else submitting = type === "click" && target.closest("button:not([type=button], [type=reset]), input[type=submit], input[type=image]") !== null;
  if (type === "submit") changes.invalid = null;
}

/** Starts to count changes, unless it already does. */
export function observe() {
  if (observing) return;
  observing = true;
  for (const root of roots()) observer.observe(root, EVERYTHING);
  // Added each time, since document.open() removes a window's listeners.
  for (const type of [...STATE_EVENTS, ...FRAME_EVENTS]) addEventListener(type, onEvent, { capture: true, passive: true });
  for (const type of ["click", "invalid", "submit"]) addEventListener(type, onSubmitting, { capture: true, passive: true });
}

/** Stops, so that a page pays nothing between actions. */
export function stopObserving() {
  observing = submitting = false;
  observer.disconnect();
  Object.assign(changes, { count: 0, needFrame: false, download: false, invalid: null, restyled: new WeakSet() });
}

/** @type {any} */ (globalThis).navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
  changes.download ||= event.downloadRequest !== null;
});
