// Closed shadow roots are invisible to scripts. This module keeps the elements that may have one, for the service to
// ask DevTools about.

import { hasOpaque } from "./internals.js";
import { exported } from "./refs.js";
import { matches } from "./tree.js";

const HOST_TAGS = new Set("article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span".split(" "));

/** Each costs DevTools some microseconds, so a large page has only its likely hosts asked about. */
const MOST_UNLIKELY = 200;
const MOST_LIKELY = 2000;

/** @type {WeakSet<Element>} */
const asked = new WeakSet();
/** @type {Set<Element>} */
const likely = new Set();
/** @type {Set<Element>} */
const unlikely = new Set();

/**
 * Notes an element that has no known shadow root.
 * @param {Element} element
 * @param {DOMRect} [box]
 */
export function suspect(element, box) {
  if (element.localName === "porthole-overlay") return; // a tool's drawing, which is no part of the page
  const custom = element.localName.includes("-");
  if (!custom && !HOST_TAGS.has(element.localName)) return;
  // Room taken up by nothing may be filled at any time, so it is asked about again and again.
  const hollow = !element.firstElementChild && !element.textContent?.trim();
  const roomy = hollow && box !== undefined && box.width > 40 && box.height > 10;
  if (asked.has(element) && !roomy) return;
  if (custom || hollow) likely.add(element);
  else if (unlikely.size <= MOST_UNLIKELY) unlikely.add(element);
}

/**
 * Calls another export that reads the page, and returns its result followed by the elements to ask about. The result,
 * with whether there are internals to read, is JSON text, which crosses to Go in half the time that objects take.
 * @param {string} name
 * @param {unknown[]} args
 */
export function withSuspects(name, ...args) {
  const result = exported(name)(...args);
  return [JSON.stringify({ result, opaque: hasOpaque() }), ...takeSuspects()];
}

function takeSuspects() {
  if (unlikely.size > MOST_UNLIKELY) unlikely.clear();
  const suspects = [...[...likely].slice(0, MOST_LIKELY), ...unlikely];
  likely.clear();
  unlikely.clear();
  for (const element of suspects) if (matches(element, ":defined")) asked.add(element);
  return suspects;
}
