// The outline of a document: all of a small one, and the part around the screen of a large one.

import { lastChanged, takeVanished } from "./changes.js";
import { tellApart } from "./controls.js";
import { documentID } from "./refs.js";
import { closest, elementAt, focused, holdsMoreThan, parentOf } from "./tree.js";
import { isInert, showsIn, viewport } from "./visibility.js";
import { EVERYWHERE, Walk } from "./walk.js";

/** @import {Line, Scroll} from "./lines.js" */

/**
 * @typedef {object} Reading
 * @property {string} document
 * @property {string} title
 * @property {Line[]} lines
 * @property {Scroll} scroll
 * @property {number} screen the viewport's height
 * @property {string[]} [vanished]
 */

/** A document with fewer elements is read whole. */
const SMALL = 2500;
/** So is one of fewer screens, which is large only by what it hides or by its markup. */
const SHORT = 6;
const MOST_ELEMENTS = 6000;

/** Elements that were found on screen although their ancestors lie far from it. @type {Element[]} */
let strays = [];

/**
 * Reads the document.
 * @param {number} screens how far below the screen to read a large document; above it, half as far
 * @returns {Reading}
 */
export function outline(screens) {
  const root = document.documentElement;
  const small = !holdsMoreThan(document, SMALL) && root?.scrollHeight < innerHeight * 100;
  let walk = new Walk(EVERYWHERE, 2 * SMALL);
  if (small) walk.read(root);
  if (root && (!small || walk.exhausted)) {
    const reach = Math.max(innerHeight, 400) * screens;
    const { above, below } = scrollOfPage();
    const short = above + below > 0 && above + below < innerHeight * SHORT;
    const band = { above: Math.max(reach / 2, short ? above : 0), below: Math.max(reach, short ? below : 0) };
    walk = new Walk(band, MOST_ELEMENTS).read(root);
    readStrays(walk);
  }
  return { ...readingOf(walk), vanished: takeVanished() };
}

/**
 * Reads one element and what is in it.
 * @param {Element} element
 */
export function outlineOf(element) {
  return readingOf(new Walk(EVERYWHERE, MOST_ELEMENTS).read(element));
}

/**
 * @param {Walk} walk
 * @returns {Reading}
 */
export function readingOf(walk) {
  const lines = walk.finish();
  tellApart(walk.lines);
  const anyInert = walk.modal !== null || [...walk.visited].some((element) => element.hasAttribute("inert"));
  for (const line of anyInert ? lines : []) {
    const source = walk.lines.sources.get(line);
    if (line.id && source instanceof Element && isInert(source, walk.modal)) line.states?.push("inert");
  }
  return { document: documentID, title: document.title, scroll: scrollOfPage(), screen: innerHeight, lines };
}

/** @returns {Scroll} */
function scrollOfPage() {
  const height = document.scrollingElement?.scrollHeight ?? 0;
  return { above: Math.round(scrollY), below: Math.max(0, Math.round(height - scrollY - innerHeight)), left: 0, right: 0 };
}

/**
 * Reads what is fixed or positioned on screen from inside a part that was skipped: a banner in the footer, a menu in
 * a far row. Looking at every element would cost what skipping saves, so it looks where such things are found.
 * @param {Walk} walk
 */
export function readStrays(walk) {
  if (walk.cut.size === 0) return;
  const screen = viewport();
  const onScreen = (/** @type {Element} */ element) => showsIn(element.getBoundingClientRect(), screen);
  const hit = [0.03, 0.5, 0.97].map((share) => elementAt(innerWidth / 2, innerHeight * share));
  const candidates = [...strays, ...lastChanged(), focused(), ...hit, ...endsOfDocument()];
  strays = [];
  for (const candidate of candidates) {
    if (!candidate || walk.visited.has(candidate) || !onScreen(candidate)) continue;
    const reached = closest(candidate, (ancestor) => walk.visited.has(ancestor));
    if (!reached || !walk.cut.has(reached)) continue;
    let stray = candidate;
    for (let at = parentOf(candidate); at && at !== reached; at = parentOf(at)) if (onScreen(at)) stray = at;
    walk.read(stray);
    strays.push(stray);
  }
}

/** Returns the first and last elements of the document. */
function endsOfDocument() {
  const each = 120;
  const walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_ELEMENT);
  const elements = [];
  while (elements.length < each && walker.nextNode()) elements.push(walker.currentNode);
  walker.currentNode = walker.root;
  while (walker.lastChild());
  do elements.push(walker.currentNode);
  while (elements.length < 2 * each && walker.previousNode());
  return elements.filter((node) => node instanceof Element);
}
