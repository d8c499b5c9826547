// Finds the options of a native select, or of a widget whose list may be mounted anywhere once it opens.

import { facts } from "../see/facts.js";
import { nameOf, textOf, tidy } from "../see/names.js";
import { isDisabled, roleOf } from "../see/roles.js";
import { closest, contains, focused, parentOf, queryAll, referredTo } from "../see/tree.js";
import { labeller, optionsOf, valueOf } from "../see/values.js";
import { boxOf, faceOf, isVisible } from "../see/visibility.js";
import { aim, controlOf } from "./aim.js";
import { announceChange } from "./field.js";
import { canScroll } from "./scroll.js";

const OPTIONS = "[role=option], [role^=menuitem], [role=treeitem]";
/** What lists without roles are made of. */
const ITEMS = "li, a, button, [data-value], [class*=option i], [class*=item i]";
/** What a list with no marks at all is made of. */
const LEAVES = ":is(div, span, p):not(:has(*))";
/** What stands in a list for its state: "No results", "Searching…". */
const NOTICES = "[aria-live], [aria-disabled=true][class*=loading i], [class*=message i], [class*=no-results i]";
const MOST_LISTED = 200;

/** @typedef {{element: Element, label: string, value: string}} Option */

/**
 * @typedef {object} Choice
 * @property {Element} widget
 * @property {Set<Element>} before what looked like options before its list was opened
 * @property {string} [shown] its value before
 * @property {Element | null} [keyboard] what had the focus before
 * @property {boolean} [opening] whether its list had to be opened
 * @property {boolean} [closable] whether its list is one that closes
 * @property {Element | null} [list]
 * @property {Element} [option]
 */

/** The choice that is being made. @type {Choice} */
let choice;

/**
 * Returns the one option that a text names: by label, by value or, if loosely, by a part of its label.
 * @param {Option[]} options
 * @param {string} text
 * @param {boolean} loosely
 */
function match(options, text, loosely) {
  const fold = (/** @type {string} */ words) => tidy(words).normalize("NFKC").toLowerCase();
  const wanted = fold(text);
  /** @type {((option: Option) => boolean)[]} */
  const exact = [
    ({ label }) => label === text,
    ({ value }) => value === text,
    ({ label, value }) => fold(label) === wanted || (value !== "" && fold(value) === wanted),
  ];
  for (const test of exact) {
    const found = options.filter(test);
    if (found.length > 0) return found.find(({ element }) => !isDisabled(element)) ?? found[0];
  }
  const words = new RegExp(`(?<![\\p{L}\\p{N}])${wanted.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}(?![\\p{L}\\p{N}])`, "u");
  const partial = loosely && wanted ? options.filter(({ label }) => words.test(fold(label))) : [];
  return partial.length === 1 ? partial[0] : undefined;
}

/** Reports whether an element is a native select or suggestion list, a part of one or its label. @param {Element} element */
export function isNativeOption(element) {
  return controlOf(element).closest("select, input[list]") !== null;
}

/**
 * Chooses in a native select. Several texts, or one that lists several, choose several where the select allows it.
 * @param {Element} element
 * @param {string[]} texts
 * @param {import("./aim.js").Needs} needs
 * @returns {import("./aim.js").Aim & {native?: boolean, missing?: string, suggested?: string, refusal?: string, labels?: string[]}}
 */
export function chooseNative(element, texts, needs) {
  const control = controlOf(element);
  const select = control.closest("select");
  if (control instanceof HTMLInputElement && control.list) return suggestion(control, texts[0] ?? "");
  if (!select) return {};
  const aimed = aim(select, needs);
  if (aimed.obstacle) return aimed;
  select.focus({ preventScroll: true });
  const labelOf = labeller(select);
  const options = [...select.options].filter((option) => !option.hidden).map((option) => ({ element: option, label: tidy(labelOf(option)), value: option.value }));
  const named = control instanceof HTMLOptionElement && !texts[0] ? [labelOf(control)] : texts;
  const wanted = named.flatMap((text) => (select.multiple && !match(options, text, false) ? text.split(",").filter(Boolean) : text));
  if (wanted.length > 1 && !select.multiple) return { ...aimed, native: true, refusal: "it takes only one option" };
  const chosen = new Set();
  for (const text of wanted) {
    const option = match(options, text.trim(), true);
    if (!option) return { ...aimed, native: true, missing: text, labels: options.map(({ label }) => label) };
    if (isDisabled(option.element)) return { ...aimed, native: true, refusal: `its option "${option.label}" is disabled` };
    chosen.add(option.element);
  }
  choice = { widget: select, before: new Set(), shown: valueOf(select, "") };
  if ([...select.options].some((option) => option.selected !== chosen.has(option))) {
    for (const option of select.options) option.selected = chosen.has(option);
    announceChange(select);
  }
  return { ...aimed, native: true, labels: [...chosen].map(labelOf).map(tidy) };
}

/**
 * Returns the value to type for one of the suggestions that the browser itself offers under an input.
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function suggestion(input, text) {
  const options = optionsOf(input).map((option) => ({ element: option, label: tidy(option.label || option.value), value: option.value }));
  const found = match(options, text.trim(), true);
  return found ? { suggested: found.value } : { missing: text, labels: options.map(({ label }) => label) };
}

/**
 * Begins a choice in a widget, and says whether its options are on show already. That is unclear if it claims to be
 * open and no options are found: a list without roles is known only by appearing. A closed one may be focused.
 * @param {Element} element
 * @param {boolean} further whether this is one more option of the same choice
 */
export function noteOptions(element, further) {
  if (further && choice.widget.ariaExpanded !== "false" && shownOptions().length > 0) return "open";
  const widget = controlOf(element);
  choice = { widget, before: new Set(), shown: valueOf(widget, roleOf(widget)), keyboard: focused() };
  const open = widget.ariaExpanded === "true" ? shownOptions().length > 0 : widget.ariaExpanded !== "false" && ownOptions().length > 0;
  if (!open) choice.before = new Set(queryAll(`${OPTIONS}, ${ITEMS}${isRoleless() ? `, ${LEAVES}` : ""}`).filter(isShown));
  choice.opening = !open;
  choice.closable = !open || widget.ariaExpanded === "true";
  if (open) return "open";
  if (widget.ariaExpanded === "true") return "unclear";
  return contains(widget, choice.keyboard ?? null) ? "focused" : "closed";
}

/** Takes the focus from a widget that a click has not opened and gives it back, since some open only as they get it. */
export function refocusIfStillClosed() {
  const { widget, keyboard } = choice;
  if (!(keyboard instanceof HTMLElement) || keyboard !== focused() || widget.ariaExpanded === "true" || shownOptions().length > 0) return;
  keyboard.blur();
  keyboard.focus({ preventScroll: true });
}

function isRoleless() {
  return !["combobox", "listbox"].includes(roleOf(choice.widget));
}

/** @param {Element} element */
function isShown(element) {
  return element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && boxOf(element).height > 0;
}

/** Returns the shown options that the widget holds, or says that it controls. */
function ownOptions() {
  const { widget } = choice;
  if (widget.matches(OPTIONS)) return [widget];
  const speakers = [widget, ...widget.querySelectorAll("[aria-controls], [aria-owns]"), ...(widget.parentElement?.matches("[role=combobox]") ? [widget.parentElement] : [])];
  const lists = [widget, ...speakers.flatMap((speaker) => [...referredTo(speaker, "aria-controls"), ...referredTo(speaker, "aria-owns")])];
  const options = lists.flatMap((list) => [...list.querySelectorAll(`${OPTIONS}, [role=radio], input[type=radio]`)]);
  return inSight([...new Set(options)].filter((option) => !choice.before.has(option) && isShown(faceOf(option))));
}

/**
 * Leaves out the options of a list that is only there for screen readers. One option speaks for its siblings.
 * @param {Element[]} options
 */
function inSight(options) {
  const lists = Map.groupBy(options, parentOf).values();
  return lists.filter((siblings) => siblings.some((option) => isVisible(faceOf(option)))).toArray().flat();
}

/** Returns the widget's own options, or else those that have appeared since the choice began. */
function shownOptions() {
  const own = ownOptions();
  if (own.length > 0) return own;
  const fresh = (/** @type {string} */ selector) =>
    queryAll(selector).filter((item) => !choice.before.has(item) && !contains(item, choice.widget) && isShown(item));
  const options = inSight(fresh(OPTIONS));
  if (options.length > 0 || !choice.opening) return options;
  const items = new Set(fresh(ITEMS).filter((item) => nameOf(item) || textOf(item)));
  if (items.size === 0 && isRoleless()) return fresh(LEAVES).filter((leaf) => textOf(leaf) && !contains(choice.widget, leaf));
  return [...items].filter((item) => ![...item.querySelectorAll(ITEMS)].some((inner) => items.has(inner)));
}

/**
 * Looks for an option among those on show.
 * @param {string} text
 * @param {boolean} loosely
 * @returns {{label?: string, selected?: boolean, labels: string[], parts?: string[]}}
 */
export function findOption(text, loosely) {
  const options = shownOptions().map((element) => ({
    element,
    label: nameOf(element) || textOf(element),
    value: element.getAttribute("data-value") ?? element.getAttribute("value") ?? "",
  }));
  const found = match(options, text, loosely);
  const labels = options.filter(({ element }) => !element.matches(NOTICES)).slice(0, MOST_LISTED).map(({ label }) => label);
  choice.option = found?.element;
  choice.list = options.length > 0 ? parentOf(options[0].element) : choice.list;
  const parts = text.split(",").map((part) => part.trim());
  if (!found) return { labels, parts: parts.every((part) => match(options, part, false)) ? parts : [] };
  // Where one option is chosen, many lists mark the one under the cursor as selected.
  const several = closest(found.element, (ancestor) => ancestor.ariaMultiSelectable === "true") !== null;
  return { label: found.label, selected: several && found.element.ariaSelected === "true", labels };
}

/** Returns the option that findOption found. */
export function optionElement() {
  return choice.option ? facts(choice.option) : null;
}

/** Returns the text field that narrows the open list, if there is one. */
export function searchField() {
  const typable = (/** @type {Element | null} */ field) => field?.matches("input:read-write, textarea:read-write") ?? false;
  const popup = closest(choice.list ?? null, (ancestor) => /absolute|fixed/.test(getComputedStyle(ancestor).position));
  const near = [...(popup?.querySelectorAll("input") ?? []), ...choice.widget.querySelectorAll("input")].filter(isVisible);
  const field = [choice.widget, focused() === choice.keyboard ? null : focused(), ...near].find(typable);
  return field ? facts(field) : null;
}

/**
 * Scrolls the open list by one screenful or back to its top, and reports whether it moved.
 * @param {boolean} toTop
 */
export function scrollOptions(toTop) {
  const [first] = shownOptions();
  const scroller = closest(first ?? null, (ancestor) => ancestor === document.body || canScroll(ancestor, "y", true));
  if (!scroller || scroller === document.body || contains(scroller, choice.widget) && scroller !== choice.widget) return false;
  const before = scroller.scrollTop;
  scroller.scrollTo({ top: toTop ? 0 : before + scroller.clientHeight, behavior: "instant" });
  requestAnimationFrame(() => {}); // the list hears of it with the next frame, which is then waited for
  return scroller.scrollTop !== before;
}

/**
 * Says what the widget shows now, whether that bears out the choice, and whether a list that it opened is still open.
 * @param {string[]} labels
 * @returns {{shown: string, confirmed: boolean, open: boolean, unchanged?: boolean}}
 */
export function readChoice(labels) {
  const { widget, option } = choice;
  if (!widget.isConnected) return { shown: "", confirmed: false, open: false };
  const shown = valueOf(widget, roleOf(widget));
  if (widget instanceof HTMLSelectElement) {
    const selected = [...widget.selectedOptions].map(labeller(widget)).map(tidy);
    return { shown, confirmed: selected.length === labels.length && labels.every((label) => selected.includes(label)), open: false, unchanged: true };
  }
  const open = Boolean(choice.closable) && widget.ariaExpanded !== "false" && shownOptions().length > 0;
  // Many widgets draw their value beside the element that has the role.
  let around = widget;
  for (let parent; (parent = parentOf(around)) && boxOf(parent).height <= boxOf(widget).height + 24; ) around = parent;
  const says = `${shown} ${open && contains(around, choice.list ?? null) ? "" : textOf(around)}`.toLowerCase();
  const marked = option?.matches(":checked, [aria-selected=true], [aria-checked=true]") ?? false;
  const abridged = shown !== "" && labels.length === 1 && labels[0].toLowerCase().includes(shown.toLowerCase()) && !open;
  const confirmed = marked || abridged || labels.every((label) => says.includes(label.toLowerCase()));
  // A menu, or a field that hands its choices on, has nothing to show.
  return { shown, confirmed, open, unchanged: shown !== "" && shown === choice.shown };
}
