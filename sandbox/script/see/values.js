// What a control holds and what state it is in. A password's value never leaves this module.

import { ariaOf } from "./internals.js";
import { isDisabled, isEditor } from "./roles.js";
import { matches } from "./tree.js";

/** Stands for a password of any length. */
export const MASK = "••••••••";

const VALUELESS_INPUTS = new Set(["button", "checkbox", "hidden", "image", "radio", "reset", "submit"]);
const SELF_EVIDENT_INPUTS = new Set([...VALUELESS_INPUTS, "text", "search", "number", "range", "email", "tel", "url"]);

/** Fields that have been seen as passwords, which a "show password" button does not undo. @type {WeakSet<Element>} */
const passwords = new WeakSet();

/** What is shown for each field that holds a secret. @type {WeakMap<Element, string>} */
const standIns = new WeakMap();

/**
 * Gives the text, such as a secret's placeholder, that stands for a field's value while it has one. Null ends that.
 * @param {Element} element
 * @param {string | null} text
 */
export function standIn(element, text) {
  if (text === null) standIns.delete(element);
  else standIns.set(element, text);
}

/**
 * Reports whether the element holds a password.
 * @param {Element} element
 */
export function isPassword(element) {
  if (!(element instanceof HTMLInputElement)) return false;
  const masked = !standIns.has(element) && !["", "none"].includes(getComputedStyle(element).getPropertyValue("-webkit-text-security"));
  // "new-password" is also how pages turn off autofill on any field.
  const declared = element.autocomplete.includes("current-password") || /new-password.*(pass|pwd)/i.test(`${element.autocomplete} ${element.name} ${element.id}`);
  if (masked || declared || element.type === "password") passwords.add(element);
  return passwords.has(element);
}

/**
 * Returns a field's value as a person sees it.
 * @param {Element} element
 * @param {string} role
 * @returns {string}
 */
export function valueOf(element, role) {
  const value = heldValue(element, role);
  return value && (standIns.get(element) ?? value);
}

/**
 * @param {Element} element
 * @param {string} role
 */
function heldValue(element, role) {
  if (element instanceof HTMLInputElement) {
    if (isPassword(element)) return element.value && MASK;
    if (element.type === "file") return [...(element.files ?? [])].map((file) => file.name).join(", ");
    return VALUELESS_INPUTS.has(element.type) ? "" : (element.ariaValueText ?? element.value);
  }
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(labeller(element)).join(", ");
  if (element instanceof HTMLProgressElement) return element.position < 0 ? "" : `${Math.round(element.position * 100)}%`;
  if (element instanceof HTMLMeterElement) return String(element.value);
  const stated = ariaOf(element).ariaValueText ?? ariaOf(element).ariaValueNow;
  if (stated !== null) return stated;
  const native = role === "combobox" ? element.querySelector("select") : null;
  if (native) return heldValue(native, role);
  const showsValue = isEditor(element) || ["textbox", "searchbox", "combobox", "spinbutton"].includes(role);
  return showsValue && element instanceof HTMLElement ? writtenIn(element) : "";
}

/**
 * Returns an editor's text with one break between paragraphs, where innerText has two.
 * @param {HTMLElement} editor
 */
function writtenIn(editor) {
  const text = editor.innerText.replace(/\u200b/g, "").trim();
  return editor.querySelector("p + p") ? text.replaceAll("\n\n", "\n") : text;
}

/**
 * Returns the words for a control's state. None of them is the page's own text.
 * @param {Element} element
 */
export function statesOf(element) {
  const aria = ariaOf(element);
  const input = element instanceof HTMLInputElement ? element : null;
  const native = input?.type === "checkbox" || input?.type === "radio";
  const checked = native ? (input.indeterminate && input.type === "checkbox" ? "mixed" : String(input.checked)) : aria.ariaChecked;
  const details = element.localName === "summary" ? element.parentElement : null;
  const expanded = details instanceof HTMLDetailsElement ? String(details.open) : aria.ariaExpanded;
  const states = {
    checked: checked === "true",
    mixed: checked === "mixed" || aria.ariaPressed === "mixed",
    pressed: aria.ariaPressed === "true",
    selected: aria.ariaSelected === "true",
    current: !["false", "", null].includes(element.ariaCurrent),
    expanded: expanded === "true",
    collapsed: expanded === "false",
    multiple: matches(element, "select[multiple], input[type=file][multiple], [aria-multiselectable=true]"),
    required: matches(element, ":required") || aria.ariaRequired === "true",
    readonly: matches(element, "input[readonly], textarea[readonly]") || aria.ariaReadOnly === "true",
    invalid: matches(element, ":user-invalid") || aria.ariaInvalid === "true",
    disabled: isDisabled(element) || aria.ariaDisabled === "true",
    "sorted=ascending": element.closest("[aria-sort]")?.ariaSort === "ascending",
    "sorted=descending": element.closest("[aria-sort]")?.ariaSort === "descending",
    draggable: element.getAttribute("draggable") === "true",
  };
  const words = Object.entries(states).flatMap(([word, holds]) => (holds ? [word] : []));
  return input && !SELF_EVIDENT_INPUTS.has(input.type) ? [`type=${input.type}`, ...words] : words;
}

/**
 * Returns the choices of a select or of an input's suggestion list.
 * @param {Element} element
 * @returns {HTMLOptionElement[]}
 */
export function optionsOf(element) {
  const list = element instanceof HTMLInputElement ? element.list : element instanceof HTMLSelectElement ? element : null;
  return [...(list?.options ?? [])].filter((option) => !option.hidden && !option.disabled);
}

/**
 * Returns what gives the labels of a field's options. Where different choices share one, each gets its group's too.
 * @param {Element} field
 * @returns {(option: HTMLOptionElement) => string}
 */
export function labeller(field) {
  const grouped = field instanceof HTMLSelectElement && field.querySelector("optgroup") ? [...field.options] : [];
  const namesakes = Map.groupBy(grouped, (option) => option.label);
  return (option) => {
    const shared = namesakes.get(option.label)?.some((other) => other.value !== option.value);
    const group = shared && option.closest("optgroup");
    return group ? `${option.label} (${group.label})` : option.label;
  };
}
