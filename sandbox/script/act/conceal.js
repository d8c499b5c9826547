// Blacks out secrets that the page prints, so that no picture or video shows them. The document's text stays as it is.

import { onShadowRoot, shadowOf } from "../see/tree.js";

const NAME = "porthole-secret";
const BLACKOUT = new Map([["-webkit-text-fill-color", "transparent"], ["filter", "brightness(0)"]]);

/**
 * Hides these values wherever they stand in the document, now and later.
 * @param {string[]} values
 */
export function conceal(values) {
  const highlight = new Highlight();
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`::highlight(${NAME}) { color: #000; background: #000; text-shadow: none }`);
  const holdsOne = (/** @type {string} */ text) => values.some((value) => text.includes(value));
  /** @type {WeakMap<Text, StaticRange[]>} */
  const covered = new WeakMap();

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
    CSS.highlights.set(NAME, highlight);
    const root = /** @type {Document | ShadowRoot} */ (node.getRootNode());
    if (node.isConnected && !root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets.push(sheet);
  }

  /** No highlight reaches into a field, so all of it is blacked out, unless it shows dots. @param {HTMLInputElement | HTMLTextAreaElement} field */
  function coverField(field) {
    if (!holdsOne(field.value) || getComputedStyle(field).getPropertyValue("-webkit-text-security") !== "none") return;
    for (const [property, value] of BLACKOUT) field.style.setProperty(property, value, "important");
    const uncover = () => {
      if (holdsOne(field.value)) return;
      for (const property of BLACKOUT.keys()) field.style.removeProperty(property);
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
      else if (node instanceof Element) shadowOf(node);
    }
  }

  const observer = new MutationObserver((changes) => {
    for (const { type, target, addedNodes } of changes) for (const node of type === "childList" ? addedNodes : [target]) search(node);
  });
  /** @param {Node} root */
  const watch = (root) => {
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter: ["value"] });
    search(root);
  };
  onShadowRoot(watch);
  watch(document);
}
