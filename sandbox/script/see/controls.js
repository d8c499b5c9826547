// An element's own line, and the words that tell a control from others of the same name.

import { ariaOf } from "./internals.js";
import { wordsOf } from "./lines.js";
import { hintOf, nameOf, placeholderOf, textOf, tidy } from "./names.js";
import { idOf } from "./refs.js";
import { CONTROL_ROLES, FIELD_ROLES, isFrame } from "./roles.js";
import { visibleText } from "./text.js";
import { matches, parentOf, referredTo } from "./tree.js";
import { labeller, optionsOf, statesOf, valueOf } from "./values.js";
import { boxOf, faceOf, isDrawn, isFaced, isVisible, scopeOf } from "./visibility.js";

/** @import {Line, Lines} from "./lines.js" */
/** @import {Scope} from "./visibility.js" */

/** @typedef {Omit<Line, "depth" | "far">} OwnLine */

/** A select's line holds this many options. */
const MOST_OPTIONS = 25;
/** A value is cut here, far beyond what is ever shown of it. */
const LONGEST_VALUE = 20000;

/** A control with no role has only its classes to tell its state: "active", "is-on", "tab--selected". */
const CLASS_STATES = Object.entries({ selected: "active|selected|current", checked: "checked|on", disabled: "disabled" }).map(([state, words]) => ({
  state,
  pattern: new RegExp(`(^|\\s|\\bis-|--)(${words})(\\s|$)`),
}));

/**
 * @param {Element} element
 * @param {string} role
 * @param {string} [name]
 * @returns {OwnLine}
 */
export function controlLine(element, role, name = nameOf(element, role)) {
  const states = statesOf(element);
  const placeholder = tidy(placeholderOf(element));
  const value = valueOf(element, role).slice(0, LONGEST_VALUE);
  const ranged = role === "slider" || role === "spinbutton";
  const bound = (/** @type {string | null} */ limit) => (ranged && limit && !(Math.abs(Number(limit)) >= Number.MAX_SAFE_INTEGER) ? limit : "");
  const details = Object.entries({
    value,
    placeholder: value || placeholder === name ? "" : placeholder,
    min: bound(element.getAttribute("min") ?? ariaOf(element).ariaValueMin),
    max: bound(element.getAttribute("max") ?? ariaOf(element).ariaValueMax),
    error: states.includes("invalid") ? errorOf(element) : "",
    hint: hintFor(element, role, name),
  }).filter(([, text]) => text);
  const options = optionsOf(element);
  const labelOf = labeller(element);
  const labels = options.slice(0, MOST_OPTIONS).map((option) => tidy(labelOf(option) || option.value));
  return { kind: "node", role, name, id: idOf(element), states, details, options: labels, count: options.length };
}

/**
 * Returns a word from the markup for a control whose name is missing, or is only a sign such as ★ or ‹.
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 */
function hintFor(element, role, name) {
  if (/[\p{L}\p{N}]/u.test(name)) return "";
  if (FIELD_ROLES.has(role)) return element.getAttribute("name") ?? "";
  const told = faceOf(element).getAttribute("title") || (role === "radio" && element.getAttribute("value")) || "";
  if (told && told !== name) return tidy(told);
  return name ? "" : hintOf(element);
}

/**
 * Returns the line of the icon that an element shows, such as the tick in a table of features, if it shows one.
 * @param {Element} element
 * @returns {OwnLine | null}
 */
export function iconLine(element) {
  const icon = element.querySelector("svg, i, span[class*=icon]");
  const name = icon && boxOf(icon).width > 0 && isVisible(icon) ? hintOf(icon) : "";
  return name ? { kind: "node", role: "img", name } : null;
}

/**
 * Returns the line of an element that is a control only by how it behaves. It is named by what can be seen of it.
 * @param {Scope} scope
 * @returns {OwnLine}
 */
export function clickableLine(scope) {
  const { element } = scope;
  const labelled = matches(element, "[aria-label], [aria-labelledby], img") ? nameOf(element, "") : "";
  const heading = element.querySelector("h1, h2, h3, h4, h5, h6");
  const name = labelled || visibleText((heading && scopeOf(heading)) ?? scope) || (element.textContent?.trim() ? "" : nameOf(element, "button"));
  const line = controlLine(element, "button", name || hintOf(element));
  const classes = element.getAttribute("class") ?? "";
  const marked = CLASS_STATES.filter(({ pattern }) => pattern.test(classes)).map(({ state }) => state);
  return { ...line, states: [...new Set([...(line.states ?? []), ...marked])], guessed: !name };
}

/**
 * Returns the line that an element has of its own, if it has one.
 * @param {Scope} scope
 * @param {string} role
 * @param {(scope: Scope) => boolean} isClickable
 * @returns {OwnLine | null}
 */
export function ownLine(scope, role, isClickable) {
  const { element } = scope;
  const drawn = (/** @type {() => OwnLine} */ line) => (isDrawn(scope) ? line() : null);
  const isValueOfParent = role === "textbox" && !matches(element, "input, textarea, [contenteditable]") && element.parentElement?.role === "combobox";
  if (isValueOfParent) return null;
  if (CONTROL_ROLES.has(role)) return drawn(() => controlLine(element, role));
  const tag = element.localName;
  if (isFrame(element)) return drawn(() => ({ kind: "frame", name: nameOf(element), id: idOf(element) }));
  if (tag === "canvas" || tag === "video" || tag === "audio") return drawn(() => controlLine(element, tag));
  if (isClickable(scope)) return drawn(() => clickableLine(scope));
  if (role === "progressbar" || role === "meter") {
    return drawn(() => ({ kind: "node", role, name: nameOf(element, role), details: [["value", valueOf(element, role)]] }));
  }
  if (role === "heading") return drawn(() => ({ kind: "node", role, name: visibleText(scope) }));
  const name = (role === "img" || tag === "svg") && element.ariaHidden !== "true" ? nameOf(element, role) : "";
  return name ? drawn(() => ({ kind: "node", role: "img", name })) : null;
}

/** @param {Element} element */
function errorOf(element) {
  const native = "validationMessage" in element ? String(element.validationMessage) : "";
  return native || referredTo(element, "aria-errormessage").map(textOf).join(" ");
}

/**
 * Adds `near` to each control that has no name or shares its name with another.
 * @param {Lines} lines
 */
export function tellApart(lines) {
  const controls = lines.all.flatMap((line, index) => {
    const element = lines.sources.get(line);
    return line.kind === "node" && line.id && element instanceof Element ? [{ line, index, element }] : [];
  });
  for (const alike of Map.groupBy(controls, ({ line }) => `${line.role} ${line.name}`).values()) {
    const destinations = new Set(alike.map(({ element }) => (element instanceof HTMLAnchorElement && !/#$|^javascript:/.test(element.href) ? element.href : element)));
    if (destinations.size === 1 && alike[0]?.line.name) continue;
    const phrases = alike.map(({ index, element }, i) => {
      const others = [alike[i - 1]?.element, alike[i + 1]?.element].filter((other) => other !== undefined);
      return phrasesAround(lines, index, others.length > 0 ? itemOf(element, others) : element);
    });
    alike.forEach(({ line }, i) => {
      const near = distinctive(phrases[i] ?? [], phrases[i + 1] ?? phrases[i - 1] ?? []);
      if (near) line.details?.push(["near", near]);
    });
  }
}

/**
 * Returns the largest ancestor of an element that holds none of the others.
 * @param {Element} element
 * @param {Element[]} others
 */
function itemOf(element, others) {
  const taken = new Set(others.flatMap(lineage));
  return lineage(element).findLast((ancestor) => !taken.has(ancestor)) ?? element;
}

/**
 * Returns an element and its ancestors, innermost first.
 * @param {Node} node
 */
function lineage(node) {
  const line = node instanceof Element ? [node] : [];
  for (let parent = parentOf(node); parent; parent = parentOf(parent)) line.push(parent);
  return line;
}

/**
 * Returns what the lines of a control's item say, or failing that the control's caption or the text before it.
 * @param {Lines} lines
 * @param {number} index of the control's line
 * @param {Element} item
 */
function phrasesAround({ all, sources }, index, item) {
  const reach = 12;
  const inItem = (/** @type {Line | undefined} */ line) => {
    const source = line && sources.get(line);
    return source !== undefined && (Node.prototype.contains.call(item, source) || (source.getRootNode() !== item.getRootNode() && lineage(source).includes(item)));
  };
  let [start, end] = [index, index + 1];
  while (index - start < reach && inItem(all[start - 1])) start--;
  while (end - index < reach && inItem(all[end])) end++;
  const phrases = (/** @type {Line[]} */ some) => some.flatMap((line) => line.cells ?? wordsOf(line)).filter((words) => words && words !== all[index]?.name);
  const inside = all.slice(start, end).filter((line) => !line.id || line.role === "link" || sources.get(line) === item);
  const headings = inside.filter((line) => line.role === "heading");
  const own = phrases([...headings, ...inside]);
  if (own.length > 0) return own;
  const [box, caption] = all.slice(index, index + 2);
  const [field, words] = [box, caption].map((line) => line && sources.get(line));
  if (caption && isFaced(field instanceof Element ? field : null) && words instanceof Text && isCaption(words, /** @type {Element} */ (field))) return phrases([caption]);
  return phrases(all.slice(Math.max(0, index - 3), index).filter((line) => !line.id).slice(-1));
}

/**
 * Reports whether text stands right after a checkbox or radio button, where its label would.
 * @param {Text} text
 * @param {Element} field
 */
function isCaption(text, field) {
  const widestGap = 24;
  const [words, box] = [boxOf(text), boxOf(faceOf(field))];
  return words.top < box.bottom && words.bottom > box.top && Math.abs(words.left - box.right) < widestGap;
}

/**
 * Returns the first phrases that differ from a neighbour's, up to one that is more than a number.
 * @param {string[]} phrases
 * @param {string[]} others
 */
function distinctive(phrases, others) {
  const own = phrases.filter((phrase) => !others.includes(phrase));
  const chosen = own.length > 0 ? own : phrases;
  return chosen.slice(0, chosen.findIndex((phrase) => /\p{L}/u.test(phrase)) + 1 || 1).join(" ");
}
