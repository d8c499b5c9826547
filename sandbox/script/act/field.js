// Readies a field for typing, and reads back whether the text took.

import { CONTROLS, isDisabled, isEditor, roleOf } from "../see/roles.js";
import { closest, focused, parentOf, shadowOf } from "../see/tree.js";
import { isPassword, standIn } from "../see/values.js";
import { faceOf, isVisible } from "../see/visibility.js";
import { tasksDone, within } from "../settle/turns.js";
import { aim, controlOf } from "./aim.js";
import { FORMATS, formatFor, gist, isFormatted } from "./formats.js";
import { paste } from "./paste.js";

const FIELDS = "input:not([type=hidden], [type=button], [type=submit], [type=reset], [type=image]), textarea, select, [contenteditable]:read-write";
const MASKING = "-webkit-text-security";
/** A one-character box is no wider than this, in pixels. */
const BOX_WIDTH = 80;

/**
 * @typedef {object} Request
 * @property {string} text
 * @property {boolean} append whether the text goes after what is there
 * @property {string} placeholders the text with its secrets unexpanded, if it has any
 * @property {boolean} again whether the text has failed to take once
 * @property {boolean} clicked whether the element has been clicked to wake it
 */

/** The field that is being filled. @type {{field: HTMLElement, boxes: HTMLInputElement[], before: string, text: string, request: Request}} */
let entry;
/** @type {WeakSet<Element>} */
const masked = new WeakSet();

/** Keeps the value of the field that has the keyboard out of every view, until a tool fills it. A person is about to type there. */
export function concealTyping() {
  const field = focused();
  if (!field?.matches(":read-write")) return;
  masked.add(field);
  standIn(field, "[typed by a person]");
}

/** Returns the origin that owns this document, which for a blank or srcdoc frame is its maker's. */
export function fieldOrigin() {
  return origin;
}

/**
 * Focuses the field that an element is, holds or labels, with its text selected, and says how it must be filled.
 * @param {Element} element
 * @param {Request} request
 * @param {import("./aim.js").Needs} needs
 * @returns {import("./aim.js").Aim & {kind?: string, text?: string, format?: string, empty?: boolean, before?: string}}
 */
export function enterField(element, request, needs) {
  const field = fieldOf(element) ?? (request.clicked ? fieldOf(focused()) : null);
  const aimed = aim(element.isConnected || !field ? element : field, needs);
  if (aimed.obstacle && !(request.clicked && field)) return aimed;
  const role = roleOf(field ?? element);
  if (field instanceof HTMLSelectElement || (!field && ["combobox", "listbox"].includes(role))) return { ...aimed, kind: "choice" };
  if (["checkbox", "radio", "switch"].includes(role)) return { ...aimed, kind: "check" };
  if (!field && ["slider", "spinbutton"].includes(role)) return { ...aimed, kind: "slider" };
  // A click may turn it into a field, but only one that claims to be a field is sure to do nothing worse.
  if (!field) return { ...aimed, kind: ["textbox", "searchbox"].includes(role) ? "asleep" : "none" };
  if (isDisabled(field)) return { obstacle: "disabled" };
  const type = field instanceof HTMLInputElement ? field.type : "";
  if (type === "file") return { ...aimed, kind: "file" };

  const hadFocus = focused() === field;
  field.focus({ preventScroll: true });
  if (field.matches("[readonly], [aria-readonly=true]")) return { ...aimed, kind: role === "combobox" ? "choice" : "readonly" };
  if (focused() !== field) return { ...aimed, kind: "asleep" };

  const given = field instanceof HTMLInputElement ? request.text.replace(/\n+$/, "").replaceAll("\n", " ") : request.text;
  const formatted = type in FORMATS && given && !(request.append && type === "number");
  const text = formatted ? formatFor(type, given) : given;
  if (text === null) return { ...aimed, kind: "misformed", format: FORMATS[type] };
  entry = { field, boxes: boxesFrom(field), before: contentOf(field), text, request };
  const { length } = [...text];
  const boxed = entry.boxes.length > 1 && (entry.boxes[0].maxLength === 1 ? length > 1 : request.again && length === entry.boxes.length);
  for (const each of boxed ? entry.boxes : [field]) mask(each, request);

  if (role === "spinbutton" && field.isContentEditable && text) {
    // A part of a date begins afresh when it gets the keyboard. Selecting or deleting in it would reach the other parts.
    if (hadFocus && !request.append) field.blur();
    field.focus({ preventScroll: true });
    return { ...aimed, kind: "segment", text };
  }
  const kind = type in FORMATS && type !== "number" ? "value" : boxed ? "boxes" : isPlain(field) ? "text" : "editor";
  if (kind === "text" && !request.append) /** @type {HTMLInputElement} */ (field).select();
  else if (request.append && !hadFocus) moveToEnd(field);
  return { ...aimed, kind, text, empty: entry.before === "", before: isPassword(field) || kind !== "text" ? "" : entry.before };
}

/** Sets an input that has a picker in place of a caret, as its picker would. */
export function setField() {
  const { field, text } = entry;
  /** @type {HTMLInputElement} */ (field).value = text;
  announceChange(field);
}

/** Fires the events of a value that a person has changed. @param {Element} field */
export function announceChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Puts a secret into the field in one step, so that no other frame can take the keyboard in between. */
export function insertUnseen() {
  entry.field.focus({ preventScroll: true });
  return focused() === entry.field && document.execCommand("insertText", false, entry.text);
}

/** Puts a text of many lines into the field. */
export function pasteLines() {
  paste(entry.field, entry.text, !isPlain(entry.field));
}

/** Lets the page answer the last key, and reports whether the keyboard is still with the field, or with a field that it has handed on to. */
export async function holdsFocus() {
  await within(tasksDone(), 100);
  const now = fieldOf(focused());
  if (now) mask(now, entry.request);
  return now !== null && document.hasFocus();
}

/** Focuses one of a row of one-character boxes, and reports whether there is such a box. @param {number} index */
export function enterBox(index) {
  const box = entry.boxes[index];
  box?.focus({ preventScroll: true });
  box?.select();
  return Boolean(box) && document.hasFocus();
}

/**
 * Says what the field holds now. A password or a secret is compared here, and not read out.
 * @returns {{took: boolean, gone?: boolean, redrawn?: boolean, hidden?: boolean, value?: string, note?: string}}
 */
export function readField() {
  const { boxes, before, text, request } = entry;
  const field = entry.field.isConnected ? entry.field : successorOf(entry.field);
  if (!field) return { took: true, gone: true };
  if (request.placeholders) mask(field, request);
  let value = contentOf(field);
  let took = request.append ? value !== before : holds(field, value, text);
  if (!took && !field.checkVisibility()) return { took: true, gone: true };
  const spread = boxes.map((box) => box.value).join("");
  if ((!took || request.append) && boxes.length > 1 && text && gist(spread).startsWith(gist(text))) [value, took] = [spread, true];
  else if (boxes[0]?.maxLength === 1) value = spread;
  if (request.placeholders && value === spread) for (const box of boxes) mask(box, request);
  const hidden = value !== "" && (isPassword(field) || masked.has(field) || request.placeholders !== "");
  return { took, redrawn: field !== entry.field, hidden, value: hidden ? "" : value.slice(0, 2000), note: noteOn(field, took, hidden) };
}

/** Returns the field that a page has drawn in place of one that it removed. @param {HTMLElement} old */
function successorOf(old) {
  const attribute = ["id", "name"].find((name) => old.getAttribute(name));
  return attribute ? fieldOf(document.querySelector(`[${attribute}="${CSS.escape(String(old.getAttribute(attribute)))}"]`)) : null;
}

/**
 * Returns the field that an element is, labels or wraps.
 * @param {Element | null} element
 * @returns {HTMLElement | null}
 */
export function fieldOf(element) {
  if (!element) return null;
  const control = controlOf(element);
  if (control instanceof HTMLElement && control.isContentEditable) return /** @type {HTMLElement} */ (closest(control, isEditor) ?? document.body);
  if (control instanceof HTMLElement && control.matches(FIELDS)) return control;
  const inner = [...(shadowOf(control) ?? control).querySelectorAll(FIELDS)].filter((field) => field.checkVisibility() && field.ariaHidden !== "true");
  const [first] = inner;
  return first instanceof HTMLElement && (inner.length === 1 || boxesFrom(first).length === inner.length) ? first : null;
}

/** Reports whether the field's own value is the text that a person sees. @param {HTMLElement} field */
function isPlain(field) {
  return field instanceof HTMLInputElement || (field instanceof HTMLTextAreaElement && faceOf(field) === field);
}

/** @param {HTMLElement} field */
function contentOf(field) {
  if (isPlain(field)) return /** @type {HTMLInputElement} */ (field).value;
  const editor = /** @type {HTMLElement} */ (faceOf(field));
  return (masked.has(field) ? (editor.textContent ?? "") : editor.innerText).replace(/[\u200b\ufeff]/g, "").trim();
}

/** @param {HTMLElement} field */
function moveToEnd(field) {
  // Unlike setSelectionRange, this works in every type of input.
  if (isPlain(field)) getSelection()?.modify("move", "forward", "documentboundary");
  else if (field.isContentEditable) getSelection()?.collapse(field, field.childNodes.length);
}

/**
 * Reports whether a value is the wanted text, give or take the page's formatting.
 * @param {HTMLElement} field
 * @param {string} value
 * @param {string} wanted
 */
function holds(field, value, wanted) {
  if (value === wanted || field.matches("[type=password]")) return value === wanted;
  const changed = value !== entry.before;
  if (!isPlain(field)) {
    // An editor adds line numbers or a placeholder, and of a long document it draws only the lines in view.
    const partial = wanted.split("\n").length > 20 && gist(value) !== "";
    return gist(value) === gist(wanted) || (changed && (partial || wanted.split("\n").every((line) => gist(value).includes(gist(line)))));
  }
  if (value && wanted && field.matches("[type=number], [type=range]")) return Number(value) === Number(wanted);
  const { selectionStart, selectionEnd } = /** @type {HTMLInputElement} */ (field);
  const completed = changed && wanted !== "" && selectionStart === wanted.length && selectionEnd === value.length;
  return isFormatted(completed ? value.slice(0, wanted.length) : value, wanted);
}

/**
 * Returns the field and the like boxes after it, if it is one of a row that takes a code a few characters each.
 * @param {HTMLElement} field
 * @returns {HTMLInputElement[]}
 */
function boxesFrom(field) {
  if (!(field instanceof HTMLInputElement) || (field.maxLength !== 1 && field.offsetWidth > BOX_WIDTH)) return [];
  const { top } = field.getBoundingClientRect();
  const alike = (/** @type {Element} */ other) =>
    other instanceof HTMLInputElement &&
    other.type === field.type &&
    (field.maxLength === 1 ? other.maxLength === 1 : other.offsetWidth <= BOX_WIDTH && other.getBoundingClientRect().top === top);
  /** @type {Element[]} */
  let row = [field];
  for (let group = parentOf(field), depth = 0; group && depth < 4; group = parentOf(group), depth++) {
    const inputs = [...group.querySelectorAll(CONTROLS)].filter((other) => other.localName === "input" && isVisible(other));
    const from = inputs.slice(inputs.indexOf(field));
    const end = from.findIndex((other) => !alike(other));
    if (from[0] === field) row = end < 0 ? from : from.slice(0, end);
    if (end >= 0) break;
  }
  return /** @type {HTMLInputElement[]} */ (row);
}

/**
 * Draws a secret as dots, so that no picture shows it, not even a password that the page reveals.
 * Other text that replaces it is drawn as usual.
 * @param {HTMLElement} field
 * @param {Request} request
 */
function mask(field, { placeholders, append }) {
  if (placeholders) {
    masked.add(field);
    standIn(field, placeholders);
    field.style.setProperty(MASKING, "disc", "important");
  } else if (!append && masked.has(field)) {
    // Not before the secret is replaced: the new text may never take.
    field.addEventListener("input", unmask, { once: true });
  }
}

/** @param {Event} event */
function unmask({ currentTarget: field }) {
  if (!(field instanceof HTMLElement) || entry.request.placeholders || entry.request.append) return;
  masked.delete(field);
  standIn(field, null);
  field.style.removeProperty(MASKING);
}

/**
 * Returns what the field's own rules have to say.
 * @param {HTMLElement} field
 * @param {boolean} took
 * @param {boolean} hidden
 */
function noteOn(field, took, hidden) {
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return "";
  const most = field.maxLength === 1 ? entry.boxes.length : field.maxLength;
  if (!took && most > 0 && entry.text.length > most) return `it takes at most ${most} characters`;
  if (!took && field instanceof HTMLInputElement && field.type === "range") {
    return `it goes from ${field.min || 0} to ${field.max || 100} in steps of ${field.step || 1}`;
  }
  if (field.validity.valid || field.validity.valueMissing) return "";
  return hidden ? "the page finds that invalid" : `the page finds that invalid: ${field.validationMessage}`;
}
