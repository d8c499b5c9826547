// Finds text anywhere in a document. The DOM's own string of each subtree rules most of them out, so that only what
// is around a match is ever measured.

import { surroundingsOf } from "./facts.js";
import { hasSuspects, suspect } from "./hosts.js";
import { wordsOf } from "./lines.js";
import { readingOf } from "./outline.js";
import { documentID, idOf } from "./refs.js";
import { CONTROLS } from "./roles.js";
import { OPAQUE, UNREAD } from "./text.js";
import { allRoots, parentOf } from "./tree.js";
import { isPassword } from "./values.js";
import { boxOf } from "./visibility.js";
import { EVERYWHERE, Walk } from "./walk.js";

/** @import {Line} from "./lines.js" */

const NAMING = ["aria-label", "placeholder", "alt", "title"];
const MOST_ELEMENTS = 400;
/** The context of this many matches that turn out to be unseen is read before the search gives up on exactness. */
const MOST_MISSES = 300;

/**
 * Returns a pattern that takes any letter case, spacing, and style of quotation mark.
 * @param {string} text
 * @param {string} gap what may stand between words
 */
function patternFor(text, gap) {
  const literal = (/** @type {string} */ word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/['‘’]/g, "['‘’]").replace(/["“”]/g, '["“”]');
  return new RegExp(text.trim().split(/\s+/).map(literal).join(gap), "iu");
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
      if (value || NAMING.some((name) => pattern.test(element.getAttribute(name) ?? ""))) found.push(element);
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
  if (around instanceof Element && (around.matches(`tr, li, [role=row], ${CONTROLS}`) || around.querySelector(CONTROLS))) return [around];
  /** @type {(side: "previousSibling" | "nextSibling") => Node[]} */
  const beside = (side) => {
    let node = around[side];
    while (node && !(node instanceof Element) && !node.nodeValue?.trim()) node = node[side];
    const small = node && !(node instanceof Element && node.getElementsByTagName("*")[20]) && Number(node.textContent?.length) <= mostText;
    return node && small ? [node] : [];
  };
  return [...beside("previousSibling"), around, ...beside("nextSibling")];
}

/** @param {Line} line */
function allWords(line) {
  return [wordsOf(line), ...(line.details ?? []).flatMap(([kind, text]) => (kind === "near" ? [] : text)), ...(line.options ?? [])].join(" ");
}

/** @param {Node} node */
function mayBeSeen(node) {
  const element = node instanceof Element ? node : parentOf(node);
  return element !== null && (element.checkVisibility() || element.matches("input") || getComputedStyle(element).display === "contents");
}

/**
 * Returns the lines around each of the first places where a text is, and how many more places there may be.
 * @param {string} text
 * @param {number} most
 */
export function find(text, most) {
  const exact = patternFor(text, "\\s*");
  const nodes = candidates(patternFor(text, "[\\s\\u200b]*"));
  /** @type {{lines: Line[], id: number, y: number}[]} */
  const places = [];
  /** @type {Set<Node>} */
  const read = new Set();
  let [misses, more] = [0, 0];
  for (const node of nodes) {
    if (!mayBeSeen(node)) continue;
    if (places.length >= most || misses >= MOST_MISSES) {
      const item = (node instanceof Element ? node : node.parentElement)?.closest("tr, li, p") ?? node;
      if (!read.has(item)) more++;
      read.add(item);
      continue;
    }
    const around = surroundingsOf(node);
    if (read.has(around) || read.has(node)) continue;
    const parts = withNeighbours(around);
    const walk = new Walk(EVERYWHERE, MOST_ELEMENTS).readRun(parts);
    const { lines } = readingOf(walk);
    if (node instanceof HTMLSelectElement) showMatchingOptions(node, lines, exact);
    read.add(around);
    if (!exact.test(lines.map(allWords).join(" "))) {
      misses++;
      continue;
    }
    for (const part of parts) read.add(part);
    const holder = (node instanceof Element ? node : parentOf(node)) ?? document.documentElement;
    const id = lines.some((line) => line.id || line.ids?.length) ? 0 : idOf(holder);
    places.push({ lines, id, y: Math.round(boxOf(node).top + scrollY) });
  }
  return { document: documentID, places, more, suspects: hasSuspects() };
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
