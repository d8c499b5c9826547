// Blacks out secrets that the page prints, so that no picture or video shows them. The document's text stays as it is,
// except while it is printed to a file.

import { onShadowRoot, queryAll, shadowOf } from "../see/tree.js";

const NAME = "porthole-secret";
const BLACKOUT = new Map([["-webkit-text-fill-color", "transparent"], ["filter", "brightness(0)"]]);

/** @type {string[]} */
const values = [];
/** @type {WeakMap<Text, StaticRange[]>} */
const covered = new WeakMap();
/** @type {Highlight} */
let highlight;
/** @type {CSSStyleSheet} */
let sheet;
/** @type {MutationObserver} */
let observer;
/** @type {CSSStyleSheet | undefined} */
let veiling;
/** The fields that are blacked out. @type {Set<HTMLElement>} */
const blackened = new Set();
let guarding = false;
/** What undoes maskForPrint. @type {(() => void)[]} */
const unmasking = [];

/** Keeps the document out of sight until conceal is called. The top layer is drawn apart from the root. */
export function veil() {
  veiling = sheetOf(":root, :modal, :popover-open { filter: opacity(0) !important }");
  document.adoptedStyleSheets.push(veiling);
}

/**
 * Hides these values too, wherever they stand in the document, now and later, and lifts the veil.
 * @param {string[] | null} more
 */
export function conceal(more) {
  if (more?.length) {
    values.push(...more);
    if (!highlight) begin();
    watch(document);
  }
  if (veiling) document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== veiling);
  veiling = undefined;
}

/** Puts dots in the place of what is blacked out, since a PDF keeps the text under the black. */
export function maskForPrint() {
  for (const { startContainer, startOffset, endOffset } of highlight ?? []) {
    const node = /** @type {Text} */ (startContainer);
    const before = node.data;
    node.replaceData(startOffset, endOffset - startOffset, "•".repeat(endOffset - startOffset));
    const masked = node.data;
    unmasking.unshift(() => node.data === masked && (node.data = before));
  }
  for (const { style } of blackened) {
    if (style.getPropertyValue("-webkit-text-security")) continue;
    style.setProperty("-webkit-text-security", "disc", "important");
    unmasking.push(() => style.removeProperty("-webkit-text-security"));
  }
  for (const link of queryAll("a[href]")) { // the file keeps their addresses
    const address = String(link.getAttribute("href"));
    if (!holdsOne(address)) continue;
    link.setAttribute("href", "");
    unmasking.push(() => link.setAttribute("href", address));
  }
}

export function unmaskAfterPrint() {
  for (const undo of unmasking.splice(0)) undo();
}

function begin() {
  highlight = new Highlight();
  sheet = sheetOf(`::highlight(${NAME}) { color: #000; background: #000; text-shadow: none }`);
  observer = new MutationObserver((changes) => {
    for (const { type, target, addedNodes } of changes) for (const node of type === "childList" ? addedNodes : [target]) search(node);
  });
  onShadowRoot(watch);
}

/** @param {Document | ShadowRoot} root */
function watch(root) {
  observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter: ["value"] });
  search(root);
}

/** @param {string} rules */
function sheetOf(rules) {
  const made = new CSSStyleSheet();
  made.replaceSync(rules);
  return made;
}

/** @param {string} text */
function holdsOne(text) {
  return values.some((value) => text.includes(value));
}

/** @param {Text} node */
function cover(node) {
  for (const range of covered.get(node) ?? []) highlight.delete(range);
  if (!holdsOne(node.data)) return;
  const ranges = [];
  for (const value of values) {
    for (let at = node.data.indexOf(value); at >= 0; at = node.data.indexOf(value, at + value.length)) {
      ranges.push(new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + value.length }));
    }
  }
  covered.set(node, ranges);
  for (const range of ranges) highlight.add(range);
  adopt(node);
  if (!guarding) guard();
}

/** Has the highlight drawn in a node's tree. @param {Node} node */
function adopt(node) {
  if (!CSS.highlights.has(NAME)) CSS.highlights.set(NAME, highlight);
  const root = /** @type {Document | ShadowRoot} */ (node.getRootNode());
  if (node.isConnected && !root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets.push(sheet);
}

/** A page may replace its sheets, and nothing tells of that. So ours is put back before each frame that has a secret. */
function guard() {
  const shown = [...highlight].map((range) => range.startContainer).filter((node) => node.isConnected);
  for (const node of shown) adopt(node);
  guarding = shown.length > 0;
  if (guarding) requestAnimationFrame(guard);
}

/** No highlight reaches into a field, so all of it is blacked out, unless it shows dots. @param {HTMLInputElement | HTMLTextAreaElement} field */
function coverField(field) {
  if (!holdsOne(field.value) || getComputedStyle(field).getPropertyValue("-webkit-text-security") !== "none") return;
  for (const [property, value] of BLACKOUT) field.style.setProperty(property, value, "important");
  blackened.add(field);
  const uncover = () => {
    if (holdsOne(field.value)) return;
    for (const property of BLACKOUT.keys()) field.style.removeProperty(property);
    blackened.delete(field);
    field.removeEventListener("input", uncover);
  };
  field.addEventListener("input", uncover);
}

/** @param {Node} top */
function search(top) {
  const walker = document.createTreeWalker(top, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  for (let node = /** @type {Node | null} */ (top); node; node = walker.nextNode()) {
    if (node instanceof Text) cover(node);
    else if (node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement) coverField(node);
    else if (node instanceof Element) {
      const shadow = shadowOf(node);
      if (shadow) watch(shadow);
    }
  }
}
