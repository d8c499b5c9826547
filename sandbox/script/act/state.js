// Reads the state of controls that are worked by clicks and keys.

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
  const control = own.matches(`${CHECKABLE}, [aria-selected]`) ? own : inner.length === 1 ? inner[0] : own.closest("label")?.control;
  if (!control?.matches(`${CHECKABLE}, [aria-selected]`)) return { state: "" };
  const native = control instanceof HTMLInputElement ? (control.indeterminate ? "mixed" : String(control.checked)) : null;
  const stated = native ?? control.ariaChecked ?? control.ariaPressed ?? control.ariaSelected;
  return { state: stated === "true" ? "checked" : stated === "mixed" ? "mixed" : "unchecked", radio: roleOf(control) === "radio" };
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
