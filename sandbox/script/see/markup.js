// A document or an element as HTML.

import { suspect } from "./hosts.js";
import { documentID, idOf } from "./refs.js";
import { isFrame, roleOf, setOf } from "./roles.js";
import { drawnIn, fieldText, isBlock, OPAQUE } from "./text.js";
import { matches, shadowOf } from "./tree.js";
import { isPassword } from "./values.js";
import { isDrawn, scopeOf } from "./visibility.js";

/** @import {Scope} from "./visibility.js" */

const KEPT_TAGS = setOf(
  "article aside b blockquote caption code dd del dl dt em figcaption figure footer h1 h2 h3 h4 h5 h6 header i li main nav ol p pre s " +
    "section strong sub sup table tbody td tfoot th thead tr ul",
);
const KEPT_ATTRIBUTES = ["colspan", "rowspan", "start", "class", "id"];

/** Past this many elements or characters the rest of a document is left out. */
const MOST_ELEMENTS = 150000;
const MOST_CHARACTERS = 8e6;

/** @param {string} text */
function escaped(text) {
  return text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/**
 * Returns plain HTML of what can be seen, through shadow roots, with absolute links and the values of fields.
 * A frame is an empty iframe with the element's number.
 * @param {Element} [element]
 */
export function visibleMarkup(element = document.body ?? document.documentElement) {
  let html = "";
  let elements = 0;
  const isFull = () => elements > MOST_ELEMENTS || html.length > MOST_CHARACTERS;

  /** @param {Scope} scope */
  const write = (scope) => {
    const { element } = scope;
    elements++;
    if (OPAQUE.has(element.localName) || matches(element, "br, hr")) return void (html += leafMarkup(scope));
    if (!shadowOf(element)) suspect(element, scope.box);
    const tag = tagFor(scope);
    if (tag) html += `<${tag}${attributesOf(element)}>`;
    for (const part of drawnIn(scope)) {
      if (isFull()) break;
      if (typeof part !== "string") write(part);
      else if (scope.style.whiteSpaceCollapse === "collapse" || element.closest("pre")) html += escaped(part);
      else html += escaped(part).replaceAll("\n", "<br>");
    }
    if (tag) html += `</${tag}>`;
  };
  const scope = scopeOf(element);
  if (scope) write(scope);
  if (matches(element, "tr, tbody, thead")) html = `<table>${html}</table>`;
  return { document: documentID, html, cut: isFull() };
}

/** @param {Scope} scope */
function tagFor(scope) {
  const { element } = scope;
  if (KEPT_TAGS.has(element.localName) || addressOf(element)) return element.localName;
  if (roleOf(element) === "heading") return `h${/^[1-6]$/.exec(element.ariaLevel ?? "") ?? 2}`;
  return isBlock(scope) ? "div" : "";
}

/** @param {Element} element */
function addressOf(element) {
  return element instanceof HTMLAnchorElement && /^(https?|mailto|tel):/.test(element.href) ? element.href : "";
}

/** @param {Element} element */
function attributesOf(element) {
  const href = addressOf(element) && ` href="${escaped(addressOf(element))}"`;
  const kept = element.hasAttributes() ? KEPT_ATTRIBUTES.filter((name) => element.hasAttribute(name)) : [];
  return href + kept.map((name) => ` ${name}="${escaped(element.getAttribute(name) ?? "")}"`).join("");
}

/** @param {Scope} scope */
function leafMarkup(scope) {
  const { element } = scope;
  if (matches(element, "br, hr")) return `<${element.localName}>`;
  if (!isDrawn(scope)) return "";
  if (isFrame(element)) return `<iframe data-id="${idOf(element)}"></iframe>`;
  if (!(element instanceof HTMLImageElement)) return ` ${escaped(fieldText(scope))} `;
  if (!element.alt) return "";
  return element.src.startsWith("http") ? `<img alt="${escaped(element.alt)}" src="${escaped(element.src)}">` : escaped(element.alt);
}

/**
 * Returns an element's own HTML, less scripts, style sheets and passwords.
 * @param {Element} [element]
 */
export function sourceMarkup(element = document.documentElement) {
  const copy = document.implementation.createHTMLDocument().importNode(element, true);
  const inputsOf = (/** @type {Element} */ root) => [root, ...root.querySelectorAll("input")];
  const copies = inputsOf(copy);
  inputsOf(element).forEach((input, i) => isPassword(input) && copies[i]?.removeAttribute("value"));
  for (const code of copy.querySelectorAll("script, style")) code.remove();
  const html = copy.outerHTML;
  return html.length > MOST_CHARACTERS ? `${html.slice(0, MOST_CHARACTERS)}\n\n[the rest of this page is too large to read: give a target]` : html;
}
