// Finds the file input behind an element, and learns whether the page took what it was given.

import { shadowOf } from "../see/tree.js";
import { controlOf, nextPaint } from "./aim.js";

/**
 * Returns the file input that an element is, labels or holds alone, or null.
 * @param {Element} element
 */
export function fileInputOf(element) {
  const control = element.closest("label")?.control ?? controlOf(element);
  if (control.matches("input[type=file]")) return control;
  const inner = (shadowOf(element) ?? element).querySelectorAll("input[type=file]");
  return inner.length === 1 ? inner[0] : null;
}

/** How many files the input held when it told the page, which may empty it at once. @type {number | undefined} */
let given;
/** @type {Event | undefined} */
let lastDragOver;

/**
 * Says what an input takes, and begins to listen for what it gets.
 * @param {HTMLInputElement} input
 */
export function fileInputRules(input) {
  given = undefined;
  input.addEventListener("input", () => (given = input.files?.length), { capture: true, once: true });
  return { multiple: input.multiple, disabled: input.matches(":disabled") };
}

/** Returns how many files the page was given. @param {HTMLInputElement} input */
export function attachedCount(input) {
  return given ?? input.files?.length;
}

/** Begins to listen for the page's answer to files that are held over it. */
export function awaitDrop() {
  lastDragOver = undefined;
  addEventListener("dragover", (event) => (lastDragOver = event), { capture: true, once: true });
}

/** Reports whether the page has offered to take them. */
export async function dropIsWelcome() {
  for (let frames = 0; !lastDragOver && frames < 10; frames++) await nextPaint();
  return lastDragOver?.defaultPrevented ?? false;
}
