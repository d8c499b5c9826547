// The text that a person can see in an element, as one string.

import { legibleBox } from "./legibility.js";
import { tidy } from "./names.js";
import { FIELD_ROLES, roleOf, setOf } from "./roles.js";
import { childrenOf, matches } from "./tree.js";
import { valueOf } from "./values.js";
import { enter, isDrawn, isWithheld } from "./visibility.js";

/** @import {Scope} from "./visibility.js" */

/** Elements that are never drawn. */
export const UNREAD = setOf("head script style template noscript defs datalist");
/** Elements whose children are not what they show. */
export const OPAQUE = setOf("input select textarea img canvas video audio iframe frame object embed progress meter");

/**
 * Yields what is drawn directly inside an element: its legible text, and the scopes of its visible children.
 * @param {Scope} scope
 * @returns {Generator<string | Scope>}
 */
export function* drawnIn(scope) {
  if (OPAQUE.has(scope.element.localName) || scope.style.contentVisibility === "hidden") return;
  for (const node of childrenOf(scope.element)) {
    if (isWithheld(node, scope)) continue;
    if (node instanceof Text && (!/\S/.test(node.data) || legibleBox(node, scope))) yield charactersOf(node, scope);
    const inner = node instanceof Element && !UNREAD.has(node.localName) ? enter(node, scope) : null;
    if (inner) yield inner;
  }
}

/**
 * Returns a text node's characters, with a raised number set off so that 5 and 99 cents do not read as 599.
 * @param {Text} node
 * @param {Scope} scope
 */
export function charactersOf({ data }, { element }) {
  return element.localName === "sup" && /^\d/.test(data) ? `^${data}` : data;
}

/** @param {Scope} scope */
export function isBlock({ display }) {
  return !display.startsWith("inline") && display !== "contents";
}

/**
 * Returns what an element that has no text of its own shows in its place: a field's value, a button's caption, a tick.
 * @param {Scope} scope
 */
export function fieldText(scope) {
  const { element } = scope;
  if (!matches(element, "input, select, textarea, progress, meter") || !isDrawn(scope)) return "";
  const role = roleOf(element);
  if (!(element instanceof HTMLInputElement) || FIELD_ROLES.has(role)) return valueOf(element, role);
  if (role === "checkbox" || role === "radio") return element.checked ? "✓" : "";
  return element.type === "file" ? valueOf(element, role) : element.value;
}

/**
 * Returns an element's visible text on one line or, if it has none, what its pictures say.
 * @param {Scope} scope
 * @param {number} [enough] characters after which it stops reading
 */
export function visibleText(scope, enough = 5000) {
  let length = 0;
  /** @type {string[]} */
  const pictures = [];
  /** @type {(scope: Scope) => string} */
  const read = (outer) => {
    const { element } = outer;
    if (element instanceof HTMLImageElement && isDrawn(outer)) pictures.push(element.alt);
    let text = OPAQUE.has(element.localName) || element.localName === "br" ? ` ${fieldText(outer)} ` : "";
    for (const part of drawnIn(outer)) {
      if (length > enough) break;
      text += typeof part === "string" ? part : read(part);
      length += typeof part === "string" ? part.length : 1;
    }
    return isBlock(outer) ? ` ${text} ` : text;
  };
  return tidy(read(scope)) || tidy(pictures.join(" "));
}
