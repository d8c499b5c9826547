// A table or a list of like items as columns and rows.

import { facts } from "./facts.js";
import { nameOf } from "./names.js";
import { CONTROLS, isDisabled, roleOf } from "./roles.js";
import { Grid } from "./rows.js";
import { drawnIn, isBlock, visibleText } from "./text.js";
import { closest, matches, queryAll } from "./tree.js";
import { fetches, layoutOf, readAt } from "./virtual.js";
import { isVisible, scopeOf } from "./visibility.js";

/** @import {Scope} from "./visibility.js" */

/**
 * @typedef {object} Records
 * @property {string} shape tells this table or list from others, on the next page too
 * @property {string[]} columns
 * @property {string[][]} rows
 * @property {string} footer
 * @property {number} [declared] how many rows the page says there are
 * @property {number[]} [places] if it may hold only the rows near its scroll position, how far down each one lies
 * @property {number} [end] the scroll position that shows what follows the last row, where a feed loads more
 * @property {number} [fetches]
 */

const TABLES = "table:not([role=presentation], [role=none]), [role=table], [role=grid], [role=treegrid]";
const ROWS = "tr, [role=row]";
const CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
const FURNITURE = "nav, header, footer, aside, select, svg, [role=navigation], [role=menu], [role=tablist]";

/**
 * Returns the records of the table or list that an element is, is in or holds; by default, of the page's main one.
 * @param {Element | null} element
 * @param {string} shape if given, only a table or list of this shape will do
 * @returns {Records | null}
 */
export function records(element, shape) {
  const inside = (/** @type {string} */ selector) => (element ? [element, ...element.querySelectorAll(selector)].filter((e) => matches(e, selector)) : queryAll(selector));
  const around = element?.closest(TABLES);
  const tables = (around && !element?.querySelector(TABLES) ? [around] : inside(TABLES)).filter((table) => table === element || !table.querySelector(TABLES) || table.querySelector(":scope > thead"));
  const lists = inside(":has(> * + *), ul, ol").filter((list) => list === element || !list.closest(`${FURNITURE}, ${TABLES}`));
  const ranked = [
    ...tables.map((table) => ({ element: table, read: tableRecords, weight: 3 * weightOf([...table.querySelectorAll(ROWS)]) })),
    ...lists.map((list) => ({ element: list, read: listRecords, weight: matches(list, TABLES) || (tables.length > 0 && list.querySelector(TABLES)) ? 0 : weightOf(itemsOf(list, shape)) })),
  ];
  const mostTried = 20;
  for (const candidate of ranked.filter(({ weight }) => weight > 0).sort((a, b) => b.weight - a.weight).slice(0, mostTried)) {
    const scope = scopeOf(candidate.element);
    const found = scope && candidate.read(scope, shape);
    if (found && (shape ? found.shape === shape : found.rows.length > 0)) return { ...found, fetches };
  }
  return null;
}

/**
 * Scrolls the records that were read last, and returns them as soon as they are drawn.
 * @param {number} top
 * @param {string} shape
 */
export function recordsAt(top, shape) {
  return readAt(top, () => records(null, shape));
}

/**
 * Many items weigh more than a few long ones.
 * @param {Element[]} items
 */
function weightOf(items) {
  const sample = items.slice(0, 20);
  return (items.length / (sample.length || 1)) * sample.reduce((sum, item) => sum + Math.min(item.textContent?.trim().length ?? 0, 100), 0);
}

/**
 * Yields the scopes of the outermost visible elements inside another that match a selector.
 * @param {Scope} scope
 * @param {string} selector
 * @returns {Generator<Scope>}
 */
function* outermost(scope, selector) {
  for (const part of drawnIn(scope)) {
    if (typeof part === "string") continue;
    if (matches(part.element, selector)) yield part;
    else yield* outermost(part, selector);
  }
}

/**
 * @param {Scope} table
 * @returns {Records}
 */
function tableRecords(table) {
  /** @type {Grid<string>} */
  const grid = new Grid();
  /** @type {Record<"head" | "body" | "foot", string[][]>} */
  const parts = { head: [], body: [], foot: [] };
  /** @type {Scope[]} */
  const body = [];
  const rows = [...outermost(table, ROWS)];
  // A virtual grid keeps its rows in any order, and numbers them.
  rows.sort((a, b) => Number(a.element.ariaRowIndex) - Number(b.element.ariaRowIndex));
  for (const row of rows) {
    const cells = [...outermost(row, CELLS)].map((cell) => ({ element: cell.element, value: visibleText(cell, Infinity) }));
    const texts = grid.place(row.element, cells).map((text) => text ?? "");
    if (!texts.some(Boolean)) continue;
    const section = row.element.parentElement?.localName;
    const heads = section === "thead" || cells.every(({ element, value }) => !value || roleOf(element) === "columnheader") || (row === rows[0] && isBold(row) && !isBold(rows[1]));
    const title = cells.length === 1 && texts.length > 1;
    if (section === "tfoot") parts.foot.push(cells.map(({ value }) => value));
    else if (heads && parts.body.length === 0 && !(title && section !== "thead" && parts.head.length > 0)) parts.head.push(texts);
    else if (!heads || !parts.head.some((head) => head.join() === texts.join())) {
      parts.body.push(texts);
      body.push(row);
    }
  }
  const width = [...parts.head, ...parts.body].reduce((widest, row) => Math.max(widest, row.length), 0);
  const columns = Array.from({ length: width }, (_, i) => [...new Set(parts.head.map((row) => row[i]))].filter(Boolean).join(" ") || `column ${i + 1}`);
  const count = Number(table.element.ariaRowCount) || 0;
  const declared = Math.max(0, count - (rows.length - body.length));
  const layout = layoutOf(body, count === -1 || count > rows.length);
  const shape = `table ${parts.head.length > 0 ? columns.join("|") : width}`;
  return { shape, columns, rows: parts.body, footer: parts.foot.flat().filter(Boolean).join(" | "), declared, ...layout };
}

/**
 * Reports whether all of a row's text is bold, which is how older pages mark a header.
 * @param {Scope | undefined} scope
 * @returns {boolean}
 */
function isBold(scope) {
  const bold = 600;
  return !scope || [...drawnIn(scope)].every((part) => (typeof part === "string" ? !part.trim() || Number(scope.style.fontWeight) >= bold : isBold(part)));
}

/** @param {Element} item */
function kindOf(item) {
  return item.localName === "li" ? "li" : `${item.localName}.${item.classList[0] ?? ""}`;
}

/**
 * @param {Element} list
 * @param {Element} item
 */
function shapeOf(list, item) {
  return `list ${kindOf(list)} ${kindOf(item)}`;
}

/**
 * Returns the children of the kind that a list has most of.
 * @param {Element} list
 * @param {string} shape
 */
function itemsOf(list, shape) {
  const kinds = [...Map.groupBy(list.querySelectorAll(":scope > *"), kindOf).values()];
  if (shape) return kinds.find(([item]) => item && shapeOf(list, item) === shape) ?? [];
  if (list.localName === "dl" && kinds[0]?.[0]?.localName === "dt") return kinds[0];
  const items = kinds.reduce((most, kind) => (kind.length > most.length ? kind : most), []);
  return items.length > 1 || items[0]?.localName === "li" ? items : [];
}

/**
 * @param {Scope} list
 * @param {string} shape
 * @returns {Records | null}
 */
function listRecords(list, shape) {
  const wanted = new Set(itemsOf(list.element, shape));
  const items = [...drawnIn(list)].filter((part) => typeof part !== "string").filter((part) => wanted.has(part.element));
  const [first] = items;
  if (!first) return null;
  const read = items.map((item) => ({ item, fields: fieldsOf(item) })).filter(({ fields }) => fields.size > 0);
  const all = read.map(({ fields }) => fields);
  const columns = [...new Set(all.flatMap((fields) => [...fields.keys()]))];
  const rows = all.map((fields) => columns.map((column) => fields.get(column) ?? ""));
  const layout = layoutOf(read.map(({ item }) => item), Number(first.element.ariaSetSize) > items.length);
  return { shape: shapeOf(list.element, first.element), columns, rows, footer: "", ...layout };
}

/**
 * Returns an item's pieces of text, each named after its element's class or kind, and the address that it links to.
 * @param {Scope} item
 */
function fieldsOf(item) {
  /** @type {Map<string, string>} */
  const fields = new Map();
  /** @type {(name: string, text: string) => void} */
  const add = (name, text) => {
    let unique = name;
    for (let n = 2; fields.has(unique); n++) unique = `${name} ${n}`;
    if (text) fields.set(unique, text);
  };
  /** @type {(scope: Scope, inherited: string) => void} */
  const read = (scope, inherited) => {
    const { element } = scope;
    if (roleOf(element) === "button" && scope !== item) return;
    const own = element.getAttribute("itemprop") ?? element.classList[0] ?? (roleOf(element) === "heading" ? "title" : inherited);
    const name = scope === item ? "text" : own;
    const parts = [...drawnIn(scope)];
    const children = parts.filter((part) => typeof part !== "string");
    const loose = parts.filter((part) => typeof part === "string").join(" ").replace(/\s+/g, " ").trim();
    const hasWords = /[\p{L}\p{N}]/u.test(loose);
    const divided = children.some((child) => isBlock(child) || child.element.localName === "button" || (scope === item && child.element.className));
    if (children.length === 0 || (hasWords && !divided)) return add(name, visibleText(scope, Infinity));
    if (hasWords) add(name, loose);
    for (const child of children) read(child, name);
  };
  read(item, "text");
  // A term's descriptions are its siblings.
  for (let next = item.element.nextElementSibling; item.element.localName === "dt" && next?.localName === "dd"; next = next.nextElementSibling) {
    const description = scopeOf(next);
    if (description) add("description", visibleText(description, Infinity));
  }
  const link = item.element.closest("a[href]") ?? item.element.querySelector("a[href]");
  if (fields.size > 0 && link instanceof HTMLAnchorElement && link.href.startsWith("http")) add("url", link.href);
  return fields;
}

/**
 * Returns the control that leads to the next page, if one can be used: the first that matches a selector or, with
 * none, that has this role and name.
 * @param {string} selector
 * @param {string} role
 * @param {string} name
 */
export function nextControl(selector, role, name) {
  const anyNumber = (/** @type {string} */ text) => text.replace(/\d+/g, "0");
  const known = (/** @type {Element} */ element) => anyNumber(nameOf(element, role)) === anyNumber(name) && (roleOf(element) || "button") === role;
  const found = (selector ? queryAll(selector) : queryAll(`${CONTROLS}, a, [onclick]`).filter(known)).filter(isVisible);
  const next = found.find(isUsable);
  return next ? facts(next) : null;
}

/**
 * Pagers often mark their last page by a class alone.
 * @param {Element} control
 */
export function isUsable(control) {
  return isVisible(control) && !isDisabled(control) && !closest(control, (element) => matches(element, ".disabled, .is-disabled"));
}
