// Accessible names, after https://www.w3.org/TR/accname-1.2/ and as Chromium computes them.

import { ariaOf } from "./internals.js";
import { FIELD_ROLES, CONTROL_ROLES, roleOf } from "./roles.js";
import { childrenOf, matches, referredTo } from "./tree.js";
import { isPassword, valueOf } from "./values.js";

/** A name stops growing at this length, which is far beyond what is ever shown of it. */
const LONGEST = 2000;

const NAMED_BY_CONTENT = new Set(["heading", "cell", "gridcell", "columnheader", "rowheader", "tooltip"]);
const NOT_PART_OF_A_NAME = new Set(["group", "menu", "tree", "dialog", "grid", "tablist", "toolbar"]);
const NOT_TEXT = new Set(["script", "style", "noscript", "template", "title", "desc", "iframe"]);
const CAPTIONS = new Map([["fieldset", "legend"], ["table", "caption"], ["figure", "figcaption"], ["svg", "title"]]);

/**
 * @typedef {object} Naming one computation of a name
 * @property {Set<Element>} visited
 * @property {boolean} referred whether aria-labelledby has been followed already
 * @property {boolean} hidden whether hidden content counts, as it does inside a hidden label
 */

/**
 * Returns text on one line, without the invisible characters and icon-font glyphs that mean nothing to a reader.
 * @param {string} text
 */
export function tidy(text) {
  return text.replace(/[\u00ad\u200b\ufeff\ue000-\uf8ff]/g, "").replace(/[ \t\n\r\f\u00a0]+/g, " ").trim();
}

/**
 * Returns the element's accessible name.
 * @param {Element} element
 * @param {string} [role]
 */
export function nameOf(element, role = roleOf(element)) {
  const naming = { visited: new Set([element]), referred: false, hidden: false };
  const fromContent = NAMED_BY_CONTENT.has(role) || (CONTROL_ROLES.has(role) && !FIELD_ROLES.has(role));
  return (
    tidy(givenName(element, naming)) ||
    (fromContent ? tidy(contentOf(element, naming)) : "") ||
    tidy(element.getAttribute("title") ?? "") ||
    tidy(placeholderOf(element))
  );
}

/**
 * Returns what the element's content says, as it would read in a name.
 * @param {Element} element
 */
export function textOf(element) {
  return tidy(contentOf(element, { visited: new Set([element]), referred: false, hidden: false }));
}

/** @param {Element} element */
export function placeholderOf(element) {
  return element.getAttribute("placeholder") ?? element.getAttribute("aria-placeholder") ?? "";
}

/**
 * The labels of each control. The DOM's own list costs a pass over the document for every control.
 * @type {WeakMap<Node, Map<Element, HTMLLabelElement[]>> | null}
 */
let labelsByRoot = null;

/**
 * @param {Element} element
 * @returns {HTMLLabelElement[]}
 */
function labelsOf(element) {
  const root = element.getRootNode();
  if (!(root instanceof Document || root instanceof ShadowRoot)) return [];
  const around = element.closest("label:not([for])");
  const wrapping = around instanceof HTMLLabelElement && around.control === element ? [around] : [];
  if (!element.id) return wrapping;
  if (!labelsByRoot) {
    labelsByRoot = new WeakMap();
    queueMicrotask(() => (labelsByRoot = null));
  }
  let labels = labelsByRoot.get(root);
  if (!labels) {
    labels = new Map();
    for (const label of root.querySelectorAll("label")) {
      const control = label.htmlFor ? label.control : null;
      if (control) labels.set(control, [...(labels.get(control) ?? []), label]);
    }
    labelsByRoot.set(root, labels);
  }
  return [...(labels.get(element) ?? []), ...wrapping];
}

/**
 * Returns the name that the author gave an element by ARIA, a label or an attribute.
 * @param {Element} element
 * @param {Naming} naming
 * @returns {string}
 */
function givenName(element, naming) {
  if (!naming.referred) {
    const parts = referredTo(element, "aria-labelledby").map((label) => {
      const visited = new Set(label === element ? [] : [element]);
      const hidden = !label.checkVisibility({ visibilityProperty: true }) || label.ariaHidden === "true";
      return partOf(label, { visited, referred: true, hidden }, label === element);
    });
    if (parts.join("").trim()) return parts.join(" ");
  }
  return ariaOf(element).ariaLabel?.trim() || nativeName(element, naming);
}

/**
 * @param {Element} element
 * @param {Naming} naming
 */
function nativeName(element, naming) {
  if ("labels" in element || element.localName.includes("-")) {
    const labelled = labelsOf(element).map((label) => partOf(label, naming)).join(" ");
    if (labelled.trim()) return labelled;
  }
  if (element instanceof HTMLInputElement) return buttonText(element);
  if (element instanceof HTMLImageElement || element instanceof HTMLAreaElement) return element.alt;
  if (element instanceof HTMLOptionElement) return element.label;
  const tag = element instanceof SVGElement ? "title" : CAPTIONS.get(element.localName);
  const caption = tag && element.querySelector(`:scope > ${tag}`);
  if (!caption) return "";
  return tag === "title" ? (caption.textContent ?? "") : partOf(caption, naming);
}

/** @param {HTMLInputElement} input */
function buttonText(input) {
  const value = input.getAttribute("value");
  switch (input.type) {
    case "button":
      return value ?? "";
    case "submit":
      return value ?? "Submit";
    case "reset":
      return value ?? "Reset";
    case "image":
      return input.alt || value || input.title || "Submit";
    case "file":
      return input.title || (input.multiple ? "Choose Files" : "Choose File");
    default:
      return "";
  }
}

/**
 * Returns what an element adds to the name of another.
 * @param {Element} element
 * @param {Naming} naming
 * @param {boolean} [itself] whether the element is the one being named
 * @returns {string}
 */
function partOf(element, naming, itself = false) {
  if (naming.visited.has(element) || NOT_TEXT.has(element.localName)) return "";
  naming.visited.add(element);
  const style = getComputedStyle(element);
  const display = style.display;
  if (!naming.hidden && (display === "none" || style.visibility !== "visible" || element.ariaHidden === "true")) return "";
  if (element.localName === "br") return " ";

  const role = roleOf(element);
  if (FIELD_ROLES.has(role) && !itself && !isPassword(element)) {
    const value = valueOf(element, role);
    if (value) return ` ${value} `;
  }
  const given = role === "none" ? "" : givenName(element, naming);
  if (given.trim()) return ` ${given} `;
  if (NOT_PART_OF_A_NAME.has(role) && !naming.referred) return " ";
  const content = matches(element, "select, textarea") ? "" : contentOf(element, naming);
  const title = content.trim() || !(role || naming.referred) || role === "none" ? "" : element.getAttribute("title");
  if (title) return ` ${title} `;
  return display === "inline" || display === "contents" ? content : ` ${content} `;
}

/**
 * @param {Element} element
 * @param {Naming} naming
 */
function contentOf(element, naming) {
  const transform = getComputedStyle(element).textTransform;
  let text = generated(element, "::before");
  for (const child of childrenOf(element)) {
    if (text.length > LONGEST) break;
    if (child instanceof Text) text += cased(child.data, transform);
    else if (child instanceof Element) text += partOf(child, naming);
  }
  return text + generated(element, "::after");
}

/**
 * @param {string} text
 * @param {string} transform
 */
function cased(text, transform) {
  if (transform === "uppercase") return text.toUpperCase();
  if (transform === "lowercase") return text.toLowerCase();
  return transform === "capitalize" ? text.replace(/(?<![\p{L}\p{N}'’])\p{L}/gu, (letter) => letter.toUpperCase()) : text;
}

/**
 * Returns the text that a style sheet puts before or after an element, or its alternative: `content: "★" / "Favourite"`.
 * @param {Element} element
 * @param {"::before" | "::after"} part
 */
export function generated(element, part) {
  const style = getComputedStyle(element, part);
  const content = style.content;
  if (!content.includes('"') || style.display === "none") return "";
  let text = "";
  for (const [token, quoted] of content.matchAll(/url\("(?:[^"\\]|\\.)*"\)|"((?:[^"\\]|\\.)*)"|\//g)) {
    if (token === "/") text = "";
    else text += quoted?.replace(/\\a ?/g, " ").replace(/\\(.)/g, "$1") ?? "";
  }
  return style.display === "inline" ? text : ` ${text} `;
}

/**
 * Guesses what a control with no name is for, from the words that its author used in the markup.
 * @param {Element} element
 */
export function hintOf(element) {
  const [mostParts, longestCaption] = [5, 30];
  if (isBackdrop(element)) return "backdrop";
  for (const part of [element, ...[...element.querySelectorAll("*")].slice(0, mostParts)]) {
    const source = matches(part, "img, use") ? (part.getAttribute("src") ?? part.getAttribute("href")) : null;
    const hint =
      part.getAttribute("title") ??
      part.getAttribute("data-tooltip") ??
      part.getAttribute("data-icon") ??
      part.getAttribute("data-testid") ??
      /(?:^|\s)(?:fa|bi|mdi|icon|glyphicon|lucide)-(?!solid|regular|light|fw|lg|sm|btn|button)([\w-]+)/.exec(part.getAttribute("class") ?? "")?.[1] ??
      (source?.startsWith("data:") ? undefined : /([\w-]+)(?:\.\w+)?(?:\?.*)?$/.exec(source ?? "")?.[1]);
    if (hint) return tidy(hint);
  }
  const given = ["name", "id", "href", "class"].map((attribute) => element.getAttribute(attribute)).find((value) => value && value !== "#");
  const forScreenReaders = tidy(element.textContent ?? "");
  return forScreenReaders && forScreenReaders.length <= longestCaption ? forScreenReaders : tidy(given ?? "");
}

/**
 * Reports whether the element is the empty sheet that lies over the page behind a dialog or a menu.
 * @param {Element} element
 */
function isBackdrop(element) {
  if (element.localName !== "div" || element.firstElementChild) return false;
  const { width, height } = element.getBoundingClientRect();
  return width * height > innerWidth * innerHeight * 0.9;
}
