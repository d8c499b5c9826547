// Controls that say so only by a listener or a cursor.

import { textOf } from "./names.js";
import { CONTROLS } from "./roles.js";
import { matches, parentOf } from "./tree.js";
import { boxOf, faceOf, isFaced, isSnug, showsIn } from "./visibility.js";

/** @import {Line} from "./lines.js" */
/** @import {Scope} from "./visibility.js" */

const CURSORS = new Set(["pointer", "grab", "move"]);
const LISTS = new Set(["ul", "ol", "menu", "tbody", "table"]);
const NEVER = new Set(["html", "body", "form", "main", "dialog", "iframe", "frame", "slot"]);

const DRAG_AND_DROP = "[draggable=true], [aria-dropeffect], .ui-droppable, .droppable, .dropzone, .drop-zone";
/** Whatever is inside these is part of them. */
const WHOLE_CONTROLS = "a[href], button, [role=button], [role=option], [role=checkbox], [role=switch], [role=slider], .CodeMirror, .ace_editor";
/** Fields that widgets draw from many small parts. */
const DRAWN_FIELDS = "select, input:is([type=checkbox], [type=radio], [type=range]), [role=combobox], [role=slider]";

/** An element with a listener and more text than this is a region that handles its content's clicks. */
const MOST_TEXT = 300;

/**
 * Reports whether the page listens for the pointer on the element itself. listeners.page.js answers.
 * @param {Element} element
 */
function listens(element) {
  if (element.hasAttribute("onclick")) return true; // also where document.open() has removed the one who answers
  const type = "porthole-listens";
  // An event's submitter is the one way to hand over an element that no shadow root hides, but it takes only HTML.
  if (element instanceof HTMLElement) return !dispatchEvent(new SubmitEvent(type, { cancelable: true, submitter: element }));
  return element instanceof SVGElement && !element.dispatchEvent(new Event(type, { cancelable: true, composed: true }));
}

/**
 * Reports whether the element is a list of like items, so that a click on it is meant for one of them.
 * @param {Element} element
 */
function isList(element) {
  const first = element.firstElementChild;
  if (LISTS.has(element.localName)) return first !== null;
  const second = first?.nextElementSibling;
  if (!first || !second || element.localName === "tr" || element.role === "row" || element instanceof SVGElement) return false;
  const alike = (/** @type {Element | null} */ other) => other?.localName === first.localName && other.classList[0] === first.classList[0];
  return alike(second) && alike(second.nextElementSibling) && alike(element.lastElementChild) && Boolean(first.textContent?.trim());
}

/**
 * Reports whether the element is only a part, the label or the drawn form of a control that has its own line.
 * @param {Element} element
 * @param {DOMRect} box
 */
function servesControl(element, box) {
  const parent = parentOf(element);
  if (parent?.closest(WHOLE_CONTROLS) || (element instanceof HTMLLabelElement && element.control) || parent?.closest("label")?.control) return true;
  if (element.id && parent?.querySelector(`:is(${CONTROLS})[aria-labelledby~="${CSS.escape(element.id)}"]`)) return true;
  if (matches(element, "tr, li, [role=row], [draggable=true]")) return false;
  const nameless = !element.textContent?.trim() && !matches(element, "[aria-label], [title]");
  const levels = 4;
  /** @type {Element | null} */
  let widget = element;
  for (let i = 0; i < levels && widget && isSnug(widget); i++, widget = parentOf(widget)) {
    const field = widget.querySelector(DRAWN_FIELDS);
    if (!field) continue;
    if (widget === element) return !element.querySelectorAll(CONTROLS)[1] && (nameless || !isFaced(field));
    const alone = widget.querySelectorAll(CONTROLS).length === 1;
    const drawnInParts = field.matches("[role=combobox], [role=slider], [type=range]") || (!widget.textContent?.trim() && faceOf(field) !== field);
    return nameless && (showsIn(box, boxOf(faceOf(field))) || (alone && drawnInParts));
  }
  return false;
}

/**
 * Reports whether the element is a caption over hidden controls, which a style sheet may show on hover.
 * @param {Element} element
 */
function hidesMenu(element) {
  const menu = element.lastElementChild;
  if (!menu?.firstElementChild || menu.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
  const first = element.querySelector(CONTROLS);
  if (!first || first === menu || !menu.contains(first) || getComputedStyle(menu).display === "contents") return false;
  const caption = [...element.childNodes].some((node) => node !== menu && !(node instanceof Comment) && node.textContent?.trim());
  return caption && !matches(menu, "[hidden], dialog, [role=dialog]") && isSnug(element) && textOf(element) !== "";
}

/**
 * Tells what a click on an element with no control's role is for.
 * @param {Scope} scope
 * @param {boolean} delegated whether its parent takes clicks for its items
 * @returns {"itself" | "items" | null}
 */
export function clickTarget({ element, style, box, parent }, delegated) {
  if (NEVER.has(element.localName)) return null;
  const cursor = style.cursor;
  const invites = (CURSORS.has(cursor) && cursor !== parent?.style.cursor) || matches(element, DRAG_AND_DROP);
  if (hidesMenu(element)) return "itself";
  if (!invites && !delegated && !listens(element)) return null;
  if (cursor.endsWith("resize") || servesControl(element, box) || (element.ariaHidden === "true" && !invites && element.firstElementChild)) return null;

  const control = element.querySelector(CONTROLS);
  const item = matches(element, "tr, li, [role=row], [draggable=true]");
  if (control && !invites && !item) return null;
  if (!item && isList(element)) return control ? null : "items";
  const text = element.textContent?.trim() ?? "";
  if (control && (delegated || text === control.textContent?.trim())) return null;
  if (invites || item || element.localName === "canvas") return "itself";
  const fillsPage = box.width * box.height > (innerWidth * innerHeight) / 2 && element.firstElementChild !== null;
  return text.length > MOST_TEXT || fillsPage ? null : "itself";
}

/**
 * Reports whether an element listens only on behalf of the many controls in it, as a calendar does for its days.
 * @param {Scope} scope
 * @param {Line[]} inside
 */
export function onlyRelays({ element, style }, inside) {
  const many = 5;
  const controls = inside.filter((line) => line.id).length;
  return controls >= many && controls * 2 > inside.length && !CURSORS.has(style.cursor) && !matches(element, `li, ${DRAG_AND_DROP}`);
}
