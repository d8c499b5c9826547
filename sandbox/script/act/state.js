// Reads the state of controls that are worked by clicks and keys.

import { ariaOf } from "../see/internals.js";
import { isDisabled, roleOf } from "../see/roles.js";
import { closest, contains, focused, shadowOf } from "../see/tree.js";
import { controlOf } from "./aim.js";
import { fieldOf } from "./field.js";

const CHECKABLE = "input[type=checkbox], input[type=radio], [aria-checked], [aria-pressed], [role=checkbox], [role=switch], [role=radio]";

/**
 * Returns "checked", "unchecked" or "mixed" for what an element is, labels or wraps, or "" if that has no such state.
 * @param {Element} element
 * @returns {{state: string, radio?: boolean}}
 */
export function checkedState(element) {
  const own = controlOf(element);
  const inner = (shadowOf(own) ?? own).querySelectorAll(CHECKABLE);
  const control = statedBy(own) ? own : inner.length === 1 ? inner[0] : own.closest("label")?.control;
  const stated = control && statedBy(control);
  if (!stated) return { state: "" };
  return { state: stated === "true" ? "checked" : stated === "mixed" ? "mixed" : "unchecked", radio: roleOf(control) === "radio" };
}

/** Returns whether an element is checked in ARIA's words, or null if it cannot be. @param {Element} element */
function statedBy(element) {
  const native = element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio");
  if (native) return element.indeterminate ? "mixed" : String(element.checked);
  const { ariaChecked, ariaPressed, ariaSelected } = ariaOf(element);
  return (ariaChecked ?? ariaPressed ?? ariaSelected) || (element.matches(CHECKABLE) ? "false" : null);
}

/**
 * Gives the keyboard to an element, or to the field or focusable ancestor that takes it on the element's behalf.
 * @param {Element} element
 * @returns {import("./aim.js").Aim & {focused?: boolean}}
 */
export function takeFocus(element) {
  if (!element.isConnected) return { obstacle: "gone" };
  if (isDisabled(element)) return { obstacle: "disabled" };
  if (element === document.body || element === document.documentElement) return { focused: true };
  if (!element.checkVisibility({ visibilityProperty: true })) return { obstacle: "hidden" };
  const focusable = closest(element, (ancestor) => ancestor.matches("a[href], button, [tabindex]"));
  for (const candidate of [element, fieldOf(element), focusable]) {
    if (!(candidate instanceof HTMLElement || candidate instanceof SVGElement)) continue;
    candidate.focus();
    if (contains(candidate, focused())) return { focused: true };
  }
  return { focused: false };
}
