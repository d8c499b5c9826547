// Finds text anywhere in a document. The DOM's own string of each subtree rules most of them out, so that only what
// is around a match is ever measured.

import { surroundingsOf } from "./facts.js";
import { suspect } from "./hosts.js";
import { legibleBox } from "./legibility.js";
import { wordsOf } from "./lines.js";
import { readingOf } from "./outline.js";
import { documentID, idOf } from "./refs.js";
import { CONTROLS } from "./roles.js";
import { OPAQUE, UNREAD } from "./text.js";
import { allRoots, holdsMoreThan, matches, parentOf } from "./tree.js";
import { isPassword } from "./values.js";
import { boxOf, faceOf, isVisible, isWithheld, scopeOf } from "./visibility.js";
import { EVERYWHERE, Walk } from "./walk.js";

/** @import {Line} from "./lines.js" */

/** @typedef {{lines: Line[], id: number, count: number, y: number}} Place */

const NAMING = ["aria-label", "placeholder", "alt", "title"];
const MOST_ELEMENTS = 400;
/** Past this many matches, the rest are counted by their style alone. */
const MOST_MEASURED = 200;

/**
 * Returns a pattern that takes any letter case, spacing, and style of quotation mark.
 * @param {string} text
 */
function patternFor(text) {
  const literal = (/** @type {string} */ word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/['‘’]/g, "['‘’]").replace(/["“”]/g, '["“”]');
  return new RegExp(text.trim().split(/\s+/).map(literal).join("[\\s\\u200b]*"), "iu");
}

/**
 * Adds the smallest nodes in a parent whose text matches.
 * @param {ParentNode & Node} parent
 * @param {RegExp} pattern
 * @param {Node[]} found
 */
function descend(parent, pattern, found) {
  let matched = false;
  for (let node = parent.firstChild; node; node = node.nextSibling) {
    const isElement = node.nodeType === Node.ELEMENT_NODE;
    if ((!isElement && node.nodeType !== Node.TEXT_NODE) || !pattern.test(node.textContent ?? "")) continue;
    matched = true;
    const element = /** @type {Element} */ (node);
    if (!isElement || OPAQUE.has(element.localName)) found.push(node);
    else if (!UNREAD.has(element.localName)) descend(element, pattern, found);
  }
  if (!matched && parent instanceof Element && pattern.test(parent.textContent ?? "")) found.push(straddled(parent, pattern));
}

/**
 * Returns the child in which a match begins that no child holds whole.
 * @param {Element} parent
 * @param {RegExp} pattern
 * @returns {Node}
 */
function straddled(parent, pattern) {
  let offset = pattern.exec(parent.textContent ?? "")?.index ?? 0;
  for (const child of parent.childNodes) {
    if (!(child instanceof Comment)) offset -= child.textContent?.length ?? 0;
    if (offset < 0) return child;
  }
  return parent;
}

/**
 * Returns the nodes whose text, label or value matches.
 * @param {RegExp} pattern
 */
function candidates(pattern) {
  /** @type {Node[]} */
  const found = [];
  for (const root of allRoots(suspect)) {
    descend(root instanceof Document ? (root.body ?? root) : root, pattern, found);
    for (const element of root.querySelectorAll(`input, textarea, ${NAMING.map((name) => `[${name}]`).join(", ")}`)) {
      const value = "value" in element && pattern.test(String(element.value)) && !isPassword(element);
      const named = value || NAMING.some((name) => pattern.test(element.getAttribute(name) ?? ""));
      if (named && !pattern.test(element.textContent ?? "")) found.push(element);
    }
  }
  return found;
}

/**
 * Returns the nodes to read for a match: its surroundings and, if they hold no control, what stands next to them.
 * @param {Node} around
 * @returns {Node[]}
 */
function withNeighbours(around) {
  const mostText = 200;
  if (around instanceof Element && (matches(around, `tr, li, [role=row], ${CONTROLS}`) || around.querySelector(CONTROLS))) return [around];
  /** @type {(side: "previousSibling" | "nextSibling") => Node[]} */
  const beside = (side) => {
    let node = around[side];
    while (node && !(node instanceof Element) && !node.nodeValue?.trim()) node = node[side];
    const small = node && !(node instanceof Element && holdsMoreThan(node, 20)) && Number(node.textContent?.length) <= mostText;
    return node && small ? [node] : [];
  };
  return [...beside("previousSibling"), around, ...beside("nextSibling")];
}

/** @param {Line} line */
function allWords(line) {
  return [wordsOf(line), ...(line.details ?? []).flatMap(([kind, text]) => (kind === "near" ? [] : text)), ...(line.options ?? [])].join(" ");
}

/**
 * @param {Node} node
 * @param {boolean} exactly whether to measure it, where otherwise its style is taken on trust
 */
function isSeen(node, exactly) {
  const element = node instanceof Element ? node : parentOf(node);
  if (!element) return false;
  if (!exactly) return element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  if (!(node instanceof Text)) return isVisible(faceOf(element));
  const scope = scopeOf(element);
  return scope !== null && !isWithheld(node, scope) && legibleBox(node, scope) !== null;
}

/**
 * Puts the nodes in which a match is a whole word first, so that "Row 4" is not lost among "Row 40" and its like.
 * @param {Node[]} nodes
 * @param {RegExp} pattern
 */
function wholeWordsFirst(nodes, pattern) {
  const whole = new RegExp(`(?<![\\p{L}\\p{N}])${pattern.source}(?![\\p{L}\\p{N}])`, pattern.flags);
  const { first = [], later = [] } = Object.groupBy(nodes, (node) => (node instanceof Text && !whole.test(node.data) ? "later" : "first"));
  return [...first, ...later];
}

/**
 * Returns the lines around each of the first places where a text is, and how many more matches there are.
 * @param {string} text
 * @param {number} most
 */
export function find(text, most) {
  const pattern = patternFor(text);
  /** @type {Place[]} */
  const places = [];
  /** The place that each node has been shown in. @type {Map<Node, Place>} */
  const shown = new Map();
  let [measured, more] = [0, 0];
  for (const node of wholeWordsFirst(candidates(pattern), pattern)) {
    const wanted = places.length < most;
    if (!isSeen(node, wanted || measured < MOST_MEASURED)) continue;
    measured++;
    const near = wanted || measured < MOST_MEASURED ? (shown.get(node) ?? shown.get(surroundingsOf(node))) : undefined;
    if (near) near.count++;
    else if (!wanted) more++;
    else {
      const parts = withNeighbours(surroundingsOf(node));
      const place = placeOf(node, parts, pattern);
      if (!place) continue;
      places.push(place);
      for (const part of parts) shown.set(part, place);
    }
  }
  return { document: documentID, places, more };
}

/**
 * Reads the nodes around a match. It returns null if they do not read as the text, as when it runs over two cells.
 * @param {Node} node
 * @param {Node[]} parts
 * @param {RegExp} pattern
 * @returns {Place | null}
 */
function placeOf(node, parts, pattern) {
  const { lines } = readingOf(new Walk(EVERYWHERE, MOST_ELEMENTS).readRun(parts));
  if (node instanceof HTMLSelectElement) showMatchingOptions(node, lines, pattern);
  if (!pattern.test(lines.map(allWords).join(" "))) return null;
  const holder = (node instanceof Element ? node : parentOf(node)) ?? document.documentElement;
  const id = lines.some((line) => line.id || line.ids?.length) ? 0 : idOf(holder);
  return { lines, id, count: 1, y: Math.round(boxOf(node).top + scrollY) };
}

/**
 * A long select's line holds only its first options, which the match may not be among.
 * @param {HTMLSelectElement} select
 * @param {Line[]} lines
 * @param {RegExp} pattern
 */
function showMatchingOptions(select, lines, pattern) {
  const line = lines.find(({ count, options }) => options && Number(count) > options.length && options[0] === select.options[0]?.label);
  const matching = [...select.options].map((option) => option.label).filter((label) => pattern.test(label));
  if (line) line.options = matching.slice(0, line.options?.length);
}
