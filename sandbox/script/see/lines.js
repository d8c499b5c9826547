// The outline as data. The service redacts, cuts, quotes and numbers it: nothing here is final text.

import { tidy } from "./names.js";

/**
 * @typedef {object} Line
 * @property {"text" | "node" | "row" | "frame" | "panel" | "end" | "gap"} kind
 * @property {number} far pixels of scrolling to bring it on screen: negative above, positive below
 * @property {number} depth how many landmarks, lists, tables and frames it is in
 * @property {string} [text]
 * @property {string[]} [cells]
 * @property {number[]} [ids] the number of each cell that can be acted on, else 0
 * @property {boolean} [guessed] whether the name is only a hint from the markup
 * @property {string} [role] for an end, what ends; for a gap, what was skipped
 * @property {string} [name]
 * @property {number} [id] the element's number, if it can be acted on
 * @property {string[]} [states]
 * @property {[string, string][]} [details] value, placeholder and the like
 * @property {string[]} [options]
 * @property {number} [count] of a select's options, or of the things that a gap skipped
 * @property {Scroll} [scroll]
 */

/** @typedef {{above: number, below: number, left: number, right: number}} Scroll pixels of content beyond each edge */

/** Collects lines, joining runs of text that a person reads as one. */
export class Lines {
  /** @type {Line[]} */
  all = [];
  /** The node that each line came from. @type {Map<Line, Node>} */
  sources = new Map();
  depth = 0;

  /** The text line that may still grow. @type {{line: Line, text: string, box: DOMRect} | null} */
  #open = null;
  #atBlockEdge = false;

  /**
   * @param {Omit<Line, "depth">} fields
   * @param {Node} source
   * @returns {Line}
   */
  add(fields, source) {
    this.endLine();
    const line = { ...fields, far: Math.round(fields.far), depth: this.depth };
    this.all.push(line);
    this.sources.set(line, source);
    return line;
  }

  /**
   * @param {string} text
   * @param {DOMRect} box
   * @param {number} far
   * @param {Node} source
   */
  addText(text, box, far, source) {
    const longest = 1500;
    const open = this.#open;
    const beside = open !== null && isBeside(open.box, box);
    if (open && (beside || !this.#atBlockEdge) && (open.text.length < longest || !open.text.endsWith(" "))) {
      open.text += (beside && (this.#atBlockEdge || box.left - open.box.right > 2) ? " " : "") + text;
      open.box = box;
    } else {
      this.#open = { line: this.add({ kind: "text", far }, source), text, box };
    }
    this.#atBlockEdge = false;
  }

  addSpace() {
    if (this.#open) this.#open.text += " ";
  }

  /** Marks the edge of a block. Text after it starts a new line unless it is drawn beside the text before. */
  markBlockEdge() {
    this.#atBlockEdge = true;
  }

  /** Ends the current line of text and returns the index that the next line will have. */
  endLine() {
    if (this.#open) {
      this.#open.line.text = tidy(this.#open.text);
      if (!this.#open.line.text) this.all.pop();
      this.#open = null;
    }
    return this.all.length;
  }

  /**
   * Removes and returns the lines from an index on.
   * @param {number} start
   */
  takeFrom(start) {
    this.endLine();
    return this.all.splice(start);
  }

  /**
   * Removes the words from an index on that only repeat what another line says.
   * @param {number} start
   * @param {string} said
   */
  dropRepeats(start, said) {
    const known = lettersOf(said);
    const isNews = (/** @type {Line} */ line) => line.id || !["text", "node"].includes(line.kind) || !known.includes(lettersOf(wordsOf(line)));
    this.all.push(...this.takeFrom(start).filter(isNews));
  }
}

/**
 * @param {DOMRect} before
 * @param {DOMRect} after
 */
function isBeside(before, after) {
  const [lower, higher] = [Math.min(before.height, after.height), Math.max(before.height, after.height)];
  const shared = Math.min(before.bottom, after.bottom) - Math.max(before.top, after.top);
  return after.left >= before.right - 1 && shared > lower / 2 && higher < lower * 1.9;
}

/** @param {string} text */
function lettersOf(text) {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
}

/**
 * Returns what a line says, without its role or state.
 * @param {Line} line
 */
export function wordsOf(line) {
  return line.text ?? line.cells?.filter(Boolean).join(" ") ?? line.name ?? "";
}
