// A table's rows as lines: the cells side by side, then the controls that are in them.

import { wordsOf } from "./lines.js";

/** @import {Line} from "./lines.js" */

/** @typedef {{element: Element, lines: Line[], id: number}} Cell */

/** A cell with more text than this, or with a structure of its own, lays out a page and holds no datum. */
const LONGEST_CELL = 400;
const MOST_COLUMNS = 200;

/**
 * Returns how many columns and rows a cell covers. A row span of 0 reaches to the end of its section.
 * @param {Element} cell
 */
export function spanOf(cell) {
  const native = cell instanceof HTMLTableCellElement;
  const columns = native ? cell.colSpan : Number(cell.ariaColSpan) || 1;
  const rows = native ? cell.rowSpan || Infinity : Number(cell.ariaRowSpan) || 1;
  return { columns: Math.min(columns, MOST_COLUMNS), rows };
}

/**
 * Places each row's cells in their columns, around the cells that reach down from the rows above.
 * @template T
 */
export class Grid {
  /** For each column, the cell that covers it and for how many more rows. @type {{value: T, rows: number}[]} */
  #above = [];
  /** @type {Element | null} */
  #section = null;

  /**
   * @param {Element} row
   * @param {{element: Element, value: T}[]} cells
   * @returns {(T | undefined)[]} the value in each column; a spanning cell's is in all that it covers
   */
  place(row, cells) {
    if (row.parentElement !== this.#section) this.#above = [];
    this.#section = row.parentElement;
    let column = 0;
    for (const { element, value } of cells) {
      const { columns, rows } = spanOf(element);
      while (this.#above[column]?.rows) column++;
      for (let i = 0; i < columns; i++) this.#above[column++] = { value, rows };
    }
    const width = this.#above.findLastIndex((cover) => cover?.rows > 0) + 1;
    return Array.from(this.#above.slice(0, width), (cover) => (cover?.rows > 0 && cover.rows-- ? cover.value : undefined));
  }
}

/**
 * Returns the text and the number of each of a row's cells, or null if the row is only layout.
 * @param {Element} row
 * @param {Cell[]} cells
 * @param {Grid<{text: string, id: number}>} grid
 */
export function cellTexts(row, cells, grid) {
  const texts = cells.map(({ element, lines, id }) => ({ element, value: { text: cellText(lines), id } }));
  const columns = grid.place(row, texts);
  const structured = cells.some(({ lines }) => lines.some(({ kind, role }) => (kind !== "text" && kind !== "node") || role === "heading"));
  if (structured || columns.length < 2 || texts.some(({ value }) => value.text.length > LONGEST_CELL)) return null;
  const firsts = columns.map((cell, i) => (cell === columns[i - 1] ? undefined : cell));
  return { cells: firsts.map((cell) => cell?.text ?? ""), ids: firsts.some((cell) => cell?.id) ? firsts.map((cell) => cell?.id ?? 0) : [] };
}

/**
 * Returns a cell's text with the captions of its links and buttons. A field or an icon has its own line and no caption.
 * @param {Line[]} lines
 */
function cellText(lines) {
  const captioned = lines.filter((line) => !line.id || (!line.guessed && (line.role === "link" || line.role === "button")));
  return [...new Set(captioned.map(wordsOf))].filter(Boolean).join(" ");
}

/**
 * Returns a table's head, or its first row if that is made of header cells.
 * @param {Element} table
 */
export function headerOf(table) {
  if (!(table instanceof HTMLTableElement)) return null;
  const first = table.tHead ?? table.querySelector("tr");
  return first && (first === table.tHead || !first.querySelector("td")) ? first : null;
}
