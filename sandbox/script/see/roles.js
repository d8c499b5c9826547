// Roles, after https://www.w3.org/TR/html-aam-1.0/ and as Chromium computes them.

import { internalRole } from "./internals.js";
import { closest, matches, parentOf } from "./tree.js";

/** @param {string} words */
export const setOf = (words) => new Set(words.split(" "));

/** Roles that a person operates. Each such element gets a line and a reference. */
export const CONTROL_ROLES = setOf(
  "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox slider spinbutton switch tab textbox treeitem",
);

/** Controls that hold a value, where others show their content as their name. */
export const FIELD_ROLES = setOf("combobox listbox searchbox slider spinbutton textbox");

const OTHER_ROLES = setOf(
  "alert alertdialog application article banner cell columnheader complementary contentinfo dialog document figure form grid gridcell group " +
    "heading img list listitem log main menu menubar meter navigation none progressbar radiogroup region row rowgroup rowheader search " +
    "separator status table tablist tabpanel toolbar tooltip tree treegrid",
);

const SYNONYMS = new Map([
  ["presentation", "none"],
  ["image", "img"],
  ...["doc-backlink", "doc-biblioref", "doc-glossref", "doc-noteref"].map((role) => /** @type {const} */ ([role, "link"])),
]);

const TAG_ROLES = new Map(
  Object.entries({
    article: "article", aside: "complementary", button: "button", dialog: "dialog", fieldset: "group", figure: "figure", form: "form",
    h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading", img: "img", li: "listitem", main: "main",
    menu: "list", meter: "meter", nav: "navigation", ol: "list", option: "option", progress: "progressbar", search: "search",
    table: "table", td: "cell", textarea: "textbox", th: "columnheader", tr: "row", ul: "list",
  }),
);

const INPUT_ROLES = new Map(
  Object.entries({
    button: "button", checkbox: "checkbox", file: "button", hidden: "", image: "button", number: "spinbutton", radio: "radio",
    range: "slider", reset: "button", search: "searchbox", submit: "button",
  }),
);

/** Matches controls, near enough to tell whether an element holds any. */
export const CONTROLS =
  "a[href], button, input:not([type=hidden]), select, textarea, summary, [contenteditable], " +
  [...CONTROL_ROLES].map((role) => `[role=${role}]`).join(", ");

/**
 * Returns the element's role, or "" if it has none worth telling.
 * @param {Element} element
 * @returns {string}
 */
export function roleOf(element) {
  const declared = element.getAttribute("role");
  if (!declared) return implicitRole(element);
  const role = declared
    .toLowerCase()
    .split(/\s+/)
    .map((word) => SYNONYMS.get(word) ?? word)
    .find((word) => CONTROL_ROLES.has(word) || OTHER_ROLES.has(word));
  const implicit = implicitRole(element);
  // A control cannot be presentational: https://www.w3.org/TR/wai-aria-1.2/#conflict_resolution_presentation_none
  return !role || (role === "none" && CONTROL_ROLES.has(implicit)) ? implicit : role;
}

/** @param {Element} element */
function implicitRole(element) {
  if (element instanceof HTMLInputElement) {
    const role = INPUT_ROLES.get(element.type) ?? "textbox";
    return element.list && ["textbox", "searchbox", "spinbutton"].includes(role) ? "combobox" : role;
  }
  if (element instanceof HTMLSelectElement) return element.size > 1 || (element.multiple && element.size !== 1) ? "listbox" : "combobox";
  const tag = element.localName;
  if (tag === "a" || tag === "area") return element.hasAttribute("href") || element.hasAttribute("xlink:href") ? "link" : "";
  if (tag === "summary") return element.parentElement instanceof HTMLDetailsElement ? "button" : "";
  if (isEditor(element)) return "textbox";
  return TAG_ROLES.get(tag) ?? (tag.includes("-") && !element.hasAttribute("role") ? internalRole(element) : "");
}

/**
 * Reports whether the element is the outermost of an editable region.
 * @param {Element} element
 * @returns {element is HTMLElement}
 */
export function isEditor(element) {
  if (!element.hasAttribute("contenteditable") && element !== document.body) return false;
  const parent = parentOf(element);
  const nested = element !== document.body && parent instanceof HTMLElement && parent.isContentEditable;
  return element instanceof HTMLElement && element.isContentEditable && !nested;
}

/**
 * Reports whether the element shows another document.
 * @param {Element} element
 */
export function isFrame(element) {
  if (element instanceof HTMLObjectElement) return element.contentWindow !== null;
  if (element instanceof HTMLEmbedElement) return /html|svg/.test(element.type) || /\.(x?html?|svg)($|[?#])/.test(element.src);
  return element.localName === "iframe" || element.localName === "frame";
}

/**
 * Reports whether the element refuses input, natively or by ARIA.
 * @param {Element} element
 */
export function isDisabled(element) {
  return matches(element, ":disabled") || closest(element, (ancestor) => ancestor.ariaDisabled === "true") !== null;
}
