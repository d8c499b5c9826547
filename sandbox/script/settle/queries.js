// Small questions that Go asks of a document.

import { EVERYTHING, roots } from "./changes.js";
import { nextFrame, scripted, within } from "./turns.js";

/** Where the content of a frame's element begins, in this document's viewport, and how it is scaled. @param {HTMLElement} owner */
export function contentOrigin(owner) {
  const box = owner.getBoundingClientRect();
  const style = getComputedStyle(owner);
  const scale = owner.offsetWidth ? box.width / owner.offsetWidth : 1;
  return {
    x: box.left + (owner.clientLeft + parseFloat(style.paddingLeft)) * scale,
    y: box.top + (owner.clientTop + parseFloat(style.paddingTop)) * scale,
    scale,
  };
}

/** Scrolls an element into view, waits until it has been drawn there, and returns its box. @param {Element} element */
export async function expose(element) {
  const patience = 5000;
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  // The documents around a frame hear of the scroll by a message, and only then is the frame drawn.
  const shown = window !== top && element.checkVisibility() ? onScreen(element).then(painted).then(nextFrame) : Promise.resolve();
  if (scripted()) await within(shown.then(nextFrame).then(nextFrame), patience);
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x, y, width, height };
}

/** Resolves when an element is within the tab's viewport. @param {Element} element */
function onScreen(element) {
  return new Promise((resolve) => {
    new IntersectionObserver((entries, observer) => entries.some((entry) => entry.isIntersecting) && resolve(observer.disconnect())).observe(element);
  });
}

/** Resolves when the document's first picture is on screen, which can lag many frames behind. A blank one has none. */
function painted() {
  const patience = 2000;
  return within(new Promise((resolve) => {
    new PerformanceObserver((_, observer) => resolve(observer.disconnect())).observe({ type: "paint", buffered: true });
  }), patience);
}

/** @param {string} text */
const fold = (text) => text.normalize().replace(/\s+/g, " ").trim().toLowerCase();

/** Whether the document shows a text, whatever its letter case and spacing. @param {string} text */
export function hasText(text) {
  const wanted = fold(text);
  const shows = (/** @type {Element} */ element) =>
    element instanceof HTMLElement && isRendered(element) && fold(element.innerText).includes(wanted);
  return roots().some((root) => [...root.children].some(shows));
}

/** Whether an element that matches a CSS selector is shown. @param {string} selector */
export function isShown(selector) {
  return roots().some((root) => [...root.querySelectorAll(selector)].some(isRendered));
}

/** @param {Element} element */
function isRendered(element) {
  return element.checkVisibility({ visibilityProperty: true });
}

/** Resolves when the document changes, or after some milliseconds. @param {number} patience */
export async function nextChange(patience) {
  if (!scripted()) return;
  /** @type {MutationObserver | undefined} */
  let observer;
  const changed = new Promise((resolve) => (observer = new MutationObserver(resolve)));
  for (const root of roots()) observer?.observe(root, EVERYTHING);
  await within(changed, patience);
  observer?.disconnect();
}

export function title() {
  return String(document.title);
}
