// Watches the page between views, for text that comes and goes before anyone looks, such as a toast.

import { wordsOf } from "./lines.js";
import { holdsMoreThan, onShadowRoot } from "./tree.js";
import { boxOf, showsIn, viewport } from "./visibility.js";
import { EVERYWHERE, Walk } from "./walk.js";

/** Milliseconds from a change to the look at it. What is gone sooner, no person could have read. */
const GLANCE = 60;
/** A message is small; anything with more elements or text is the page itself changing. */
const MOST_ELEMENTS = 40;
const LONGEST_MESSAGE = 600;
const MOST_KEPT = 30;

/** The elements that changed last, oldest first. @type {Set<Element>} */
const changed = new Set();
/** Those of them that have not been looked at. @type {Set<Element>} */
const unread = new Set();
/** What was seen since the last view, and where. @type {Map<string, Element>} */
const glimpses = new Map();
let glancing = false;

const observer = new MutationObserver((records) => {
  for (const { type, target, addedNodes } of records.slice(-MOST_KEPT)) {
    for (const node of type === "childList" ? [addedNodes[0], addedNodes[addedNodes.length - 1]] : [target]) {
      const element = node instanceof Element ? node : node?.parentElement;
      if (!element) continue;
      for (const elements of [changed, unread]) {
        elements.delete(element);
        keepNewest(elements.add(element));
      }
    }
  }
  glanceSoon();
});

function glanceSoon() {
  if (!glancing) setTimeout(glance, GLANCE);
  glancing = true;
}

/**
 * @template K
 * @param {Set<K> | Map<K, unknown>} collection
 */
function keepNewest(collection) {
  for (const oldest of collection.keys()) {
    if (collection.size <= MOST_KEPT) break;
    collection.delete(oldest);
  }
}

/** @param {Node} root */
function watch(root) {
  observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter: ["class", "style", "hidden", "open"] });
}

/** @param {Element} element */
function messagesIn(element) {
  if (!element.isConnected || holdsMoreThan(element, MOST_ELEMENTS)) return [];
  if (Number(element.textContent?.length) > LONGEST_MESSAGE) return [];
  const lines = new Walk(EVERYWHERE, MOST_ELEMENTS).read(element).finish();
  return lines.filter((line) => line.kind === "text" || line.role === "heading").map(wordsOf);
}

/** Notes the text of what has changed since the last look. */
export function glance() {
  glancing = false;
  for (const element of unread) {
    const arriving = element.getAnimations().some(({ playState, effect }) => playState === "running" && effect?.getTiming().iterations === 1);
    const messages = arriving || showsIn(boxOf(element), viewport()) ? messagesIn(element) : [];
    for (const message of messages) keepNewest(glimpses.set(message, element));
    if (arriving && messages.length === 0) glanceSoon(); // it may have yet to fade in
    else unread.delete(element);
  }
}

/** Returns the text that has been on screen since the last call and is there no more. */
export function takeVanished() {
  const vanished = [...glimpses].filter(([message, element]) => !messagesIn(element).includes(message));
  glimpses.clear();
  return vanished.map(([message]) => message);
}

/** Returns the elements that changed last. */
export function lastChanged() {
  return [...changed];
}

onShadowRoot(watch);
if (document.readyState === "loading") addEventListener("DOMContentLoaded", () => watch(document), { capture: true, once: true });
else watch(document);
