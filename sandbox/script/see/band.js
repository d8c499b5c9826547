// The band is the part of a large page that is read: the screen and some way above and below it. What lies outside
// is skipped by halves, so that a list costs by what is near and not by its length.

import { boxOf, distance } from "./visibility.js";

/** @import {Scope} from "./visibility.js" */

/** @typedef {{above: number, below: number}} Band pixels beyond the screen */

/** A run of nodes this short is looked at one by one. */
const SHORT_RUN = 8;

/**
 * Returns how far outside the band something lies, or 0 if it does not.
 * @param {number} far
 * @param {Band} band
 */
export function beyond(far, band) {
  return far < -band.above || far > band.below ? far : 0;
}

/**
 * Returns how far outside the band an element and all that overflows it lie, or 0 if they do not.
 * @param {Element} element
 * @param {DOMRect} box
 * @param {Scope} parent
 * @param {Band} band
 */
export function outside(element, box, parent, band) {
  const far = beyond(distance(box, parent), band);
  if (far >= 0) return far;
  return beyond(distance({ top: box.top, bottom: Math.max(box.bottom, box.top + element.scrollHeight) }, parent), band);
}

/**
 * Visits the nodes that may be in the band, in order, and reports the runs that are not.
 * @param {ArrayLike<Node>} nodes
 * @param {Scope} scope their parent's
 * @param {Band} band
 * @param {(node: Node) => void} visit
 * @param {(first: Node, count: number, far: number) => void} skip
 */
export function eachInBand(nodes, scope, band, visit, skip) {
  /** @type {(from: number, step: number) => {node: Node, box: DOMRect} | undefined} */
  const firstDrawn = (from, step) => {
    for (let i = 0; i < SHORT_RUN; i++) {
      const node = nodes[from + i * step];
      const box = node && (node instanceof Element || node.nodeValue?.trim()) ? boxOf(node) : undefined;
      if (node && box && box.height > 0) return { node, box };
    }
    return undefined;
  };
  /** @type {(start: number, end: number) => void} */
  const divide = (start, end) => {
    if (end - start <= SHORT_RUN) {
      for (let i = start; i < end; i++) visit(/** @type {Node} */ (nodes[i]));
      return;
    }
    const [first, last] = [firstDrawn(start, 1), firstDrawn(end - 1, -1)];
    if (first && last && first.box.top <= last.box.top) {
      const far = beyond(distance({ top: first.box.top, bottom: last.box.bottom }, scope), band);
      if (far !== 0) return skip(first.node, end - start, far);
    }
    const middle = (start + end) >> 1;
    divide(start, middle);
    divide(middle, end);
  };
  divide(0, nodes.length);
}

/**
 * Cuts a long text into pieces at line ends or spaces, each with the part of the box that its length suggests.
 * @param {string} text
 * @param {DOMRect} box
 * @returns {Generator<{text: string, box: DOMRect}>}
 */
export function* piecesOf(text, box) {
  const size = 1000;
  if (text.length <= 2 * size) return yield { text, box };
  for (let start = 0, end; start < text.length; start = end) {
    const tail = text.slice(start + size, start + 2 * size);
    const pause = tail.includes("\n") ? tail.indexOf("\n") : tail.search(/[\s。]/);
    end = Math.min(text.length, start + size + pause + 1);
    if (Number(text.codePointAt(end - 1)) > 0xffff) end++;
    const scale = box.height / text.length;
    yield { text: text.slice(start, end), box: new DOMRect(box.x, box.y + start * scale, box.width, (end - start) * scale) };
  }
}
