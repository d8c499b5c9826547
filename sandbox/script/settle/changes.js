// Notices that a document has changed, in its shadow trees too.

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
  /** @type {WeakSet<Node>} */
  restyled: new WeakSet(),
};

/** @type {Set<ShadowRoot>} */
const shadowRoots = new Set();
let observing = false;

const observer = new MutationObserver((records) => {
  changes.count++;
  for (const record of records) if (record.type === "attributes") changes.restyled.add(record.target);
});

/** Includes a shadow tree, which an observer of the document does not see into. @param {ShadowRoot} root */
export function includeRoot(root) {
  shadowRoots.add(root);
  if (observing) observer.observe(root, EVERYTHING);
}

/** The document and those of its shadow trees that are known. */
export function roots() {
  for (const root of shadowRoots) if (!root.isConnected) shadowRoots.delete(root);
  return [document, ...shadowRoots];
}

/** @param {Event} event */
function onEvent(event) {
  changes.count++;
  changes.needFrame ||= FRAME_EVENTS.includes(event.type);
}

/** Starts to count changes, unless it already does. */
export function observe() {
  if (observing) return;
  observing = true;
  for (const root of roots()) observer.observe(root, EVERYTHING);
  // Added each time, since document.open() removes a window's listeners.
  for (const type of [...STATE_EVENTS, ...FRAME_EVENTS]) addEventListener(type, onEvent, { capture: true, passive: true });
}

/** Stops, so that a page pays nothing between actions. */
export function stopObserving() {
  observing = false;
  observer.disconnect();
  Object.assign(changes, { count: 0, needFrame: false, download: false, restyled: new WeakSet() });
}

/** @type {any} */ (globalThis).navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
  changes.download ||= event.downloadRequest !== null;
});
