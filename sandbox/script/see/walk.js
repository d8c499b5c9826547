// The walk goes down the flat tree and turns what a person can see into lines.

import { beyond, eachInBand, outside, piecesOf } from "./band.js";
import { clickTarget, onlyRelays } from "./clickable.js";
import { clickableLine, controlLine, iconLine, ownLine } from "./controls.js";
import { suspect } from "./hosts.js";
import { legibleBox } from "./legibility.js";
import { Lines } from "./lines.js";
import { areasOf } from "./maps.js";
import { generated, nameOf } from "./names.js";
import { idOf } from "./refs.js";
import { CONTROL_ROLES, isEditor, roleOf, setOf } from "./roles.js";
import { cellTexts, Grid, headerOf } from "./rows.js";
import { charactersOf, isBlock, OPAQUE, UNREAD } from "./text.js";
import { childrenOf, matches, parentOf, shadowOf } from "./tree.js";
import { distance, enter, faceOf, isDrawn, isFaced, isWithheld, rootScope, scopeOf, scrolledAbove } from "./visibility.js";

/** @import {Band} from "./band.js" */
/** @import {Line} from "./lines.js" */
/** @import {Cell} from "./rows.js" */
/** @import {Scope} from "./visibility.js" */

const TABLES = setOf("table grid treegrid");
const CELLS = setOf("cell gridcell columnheader rowheader");
const NESTING = setOf("article complementary dialog alertdialog form group list main menu navigation region tabpanel table grid treegrid tree");

/** A name longer than this is cut in the view, so the text that it came from is kept. */
const LONGEST_NAME = 200;
const ICON_SIZE = 64;
/** As deep as the HTML parser nests elements. Much deeper would overflow the stack. */
const DEEPEST = 512;

/** @type {Band} */
export const EVERYWHERE = { above: Infinity, below: Infinity };

export class Walk {
  lines = new Lines();
  /** @type {Set<Element>} */
  visited = new Set();
  /** Elements some of whose children were skipped. @type {Set<Element>} */
  cut = new Set();
  /** @type {Element | null} */
  modal = null;
  /** Whether the walk met more elements than it may read. */
  exhausted = false;

  #band;
  #nesting = 0;
  #mostElements;
  /** @type {Grid<{text: string, id: number}>} */
  #grid = new Grid();
  /** The cells of the row being read. @type {Cell[] | null} */
  #cells = null;
  /** The first row of the table being read, or its head, which is read wherever it lies. @type {Element | null} */
  #header = null;
  /** @type {Set<Element>} */
  #delegating = new Set();

  /**
   * @param {Band} band
   * @param {number} mostElements
   */
  constructor(band, mostElements) {
    this.#band = band;
    this.#mostElements = mostElements;
  }

  /**
   * Reads a node from anywhere in the document.
   * @param {Node} node
   */
  read(node) {
    if (node === document.documentElement) this.#children(rootScope());
    else this.readRun([node]);
    this.lines.markBlockEdge();
    return this;
  }

  /**
   * Reads siblings as they run on from each other.
   * @param {Node[]} nodes
   */
  readRun(nodes) {
    const parent = nodes[0] && parentOf(nodes[0]);
    const scope = parent && scopeOf(parent);
    for (const node of nodes) if (scope) this.#visit(node, scope);
    return this;
  }

  /** Returns the lines, complete. */
  finish() {
    this.lines.endLine();
    return this.lines.all;
  }

  /**
   * @param {Node} node
   * @param {Scope} parent
   */
  #visit(node, parent) {
    if (isWithheld(node, parent)) return;
    if (node instanceof Text) return this.#text(node, parent);
    if (!(node instanceof Element) || UNREAD.has(node.localName)) return;
    if (node.localName === "br") return void this.lines.endLine();
    if (this.visited.size >= this.#mostElements) {
      this.exhausted = true;
      return this.#skip(node, parent, 1, Math.max(1, this.lines.all.at(-1)?.far ?? 0));
    }
    const scope = enter(node, parent);
    const sized = scope !== null && scope.box.height > 0 && scope.display !== "contents";
    const far = sized && this.#band !== EVERYWHERE ? outside(node, scope.box, parent, this.#band) : 0;
    if (far !== 0) return this.#skip(node, parent, 1, far);
    this.visited.add(node);
    if (matches(node, "input, select, textarea") && !(scope && isDrawn(scope))) return this.#veiled(node, parent);
    if (!scope) return node.firstElementChild?.role === "combobox" ? this.#veiled(node.firstElementChild, parent) : undefined;
    if (isGutter(node)) return;

    const block = isBlock(scope);
    if (block) this.lines.markBlockEdge();
    if (++this.#nesting <= DEEPEST) this.#element(scope, parent);
    else this.#skip(node, parent, 1, 0);
    this.#nesting--;
    if (block) this.lines.markBlockEdge();
  }

  /**
   * @param {Text} node
   * @param {Scope} scope
   */
  #text(node, scope) {
    let data = charactersOf(node, scope);
    const keepsBreaks = data.includes("\n") && scope.style.whiteSpaceCollapse !== "collapse";
    if (!/\S/.test(data)) return keepsBreaks ? void this.lines.endLine() : this.lines.addSpace();
    const whole = legibleBox(node, scope);
    if (!whole) return;
    if (scope.style.textDecorationLine.includes("line-through")) data = data.replace(/\S(.*\S)?/s, "~~$&~~");
    for (const { text, box } of piecesOf(data, whole)) {
      const far = distance(box, scope);
      if (beyond(far, this.#band)) this.#skip(node, scope, 0, far);
      else if (!keepsBreaks) this.lines.addText(text, box, far, node);
      else {
        for (const [i, part] of text.split("\n").entries()) {
          if (i > 0) this.lines.endLine();
          this.lines.addText(part, box, far, node);
        }
      }
    }
  }

  /**
   * Notes that things were left unread, as one gap with any that were just before them.
   * @param {Node} first
   * @param {Scope} parent
   * @param {number} count
   * @param {number} far
   */
  #skip(first, parent, count, far) {
    if (first === this.#header) return;
    this.cut.add(parent.element);
    const kind = first instanceof Element ? roleOf(first) : "";
    const role = kind === "row" || kind === "listitem" ? kind : "";
    const last = this.lines.all[this.lines.endLine() - 1];
    if (last?.kind === "gap" && Math.sign(last.far) === Math.sign(far) && last.role === role) last.count = Number(last.count) + count;
    else this.lines.add({ kind: "gap", role, count, far }, first);
    this.#grid = new Grid();
  }

  /** @param {Scope} scope */
  #children(scope) {
    const { element, style } = scope;
    if (OPAQUE.has(element.localName) || style.contentVisibility === "hidden") return;
    if (element instanceof SVGSVGElement && Math.max(scope.box.width, scope.box.height) <= ICON_SIZE && !element.querySelector("text")) return;
    if (!shadowOf(element)) suspect(element, scope.box);
    const banded = this.#band !== EVERYWHERE;
    const listed = banded && matches(element.firstElementChild, "tr, li, [role=row], [role=listitem]") && !shadowOf(element);
    const nodes = listed ? element.children : childrenOf(element);
    const visit = (/** @type {Node} */ node) => void (node === this.#header || this.#visit(node, scope));
    if (nodes.length === 0) this.#generated(scope);
    else if (banded) eachInBand(nodes, scope, this.#band, visit, (first, count, far) => this.#skip(first, scope, count, far));
    else for (const node of nodes) visit(node);
  }

  /**
   * Reads what a style sheet writes into an empty element.
   * @param {Scope} scope
   */
  #generated(scope) {
    const { element, box } = scope;
    const text = box.width > 0 ? generated(element, "::before") + generated(element, "::after") : "";
    if (/[\p{L}\p{N}\p{S}]/u.test(text) && isDrawn(scope)) this.lines.addText(text, box, distance(box, scope), element);
  }

  /**
   * @param {Scope} scope
   * @param {Scope} parent
   */
  #element(scope, parent) {
    const { element } = scope;
    const role = roleOf(element);
    const far = distance(scope.box, scope.style.position === "fixed" && !scope.scrolls ? scope : parent);
    const nests = Number(NESTING.has(role));
    this.lines.depth += nests;
    if (role === "row") this.#row(scope, far);
    else if (CELLS.has(role) && this.#cells) this.#cell(scope, far, this.#cells);
    else if (TABLES.has(role)) this.#table(scope, far);
    else if (role === "dialog" || role === "alertdialog") this.#dialog(scope, far);
    else this.#leaf(scope, role, far);
    for (const area of areasOf(element)) if (isDrawn(scope)) this.lines.add({ ...controlLine(area, "link"), far }, area);
    this.lines.depth -= nests;
  }

  /**
   * Reads an element that gives no structure to the lines inside it.
   * @param {Scope} scope
   * @param {string} role
   * @param {number} far
   */
  #leaf(scope, role, far) {
    const { element } = scope;
    if (element instanceof HTMLLabelElement && element.control) return this.#label(scope, element.control, far);
    const fields = ownLine(scope, role, (own) => this.#isClickable(own));
    if (!fields) return this.#content(scope, far);
    const line = this.lines.add({ ...fields, far }, element);
    if (isEditor(element)) return;
    const start = this.lines.endLine();
    this.#content(scope, far);
    const name = line.name ?? "";
    const roleless = line.id && !CONTROL_ROLES.has(role);
    if (roleless && onlyRelays(scope, this.lines.all.slice(start))) return void this.lines.all.splice(start - 1, 1);
    if (name.length <= LONGEST_NAME) this.lines.dropRepeats(start, name + (line.details?.join() ?? ""));
    // Of two nested elements that listen for the same click, the inner one is surer to get it.
    const inner = this.lines.all[start];
    if (roleless && inner?.id && inner.name === name) this.lines.all.splice(start - 1, 1);
  }

  /** @param {Scope} scope */
  #isClickable(scope) {
    const { element, parent } = scope;
    const target = clickTarget(scope, parent !== null && this.#delegating.has(parent.element));
    if (target === "items") this.#delegating.add(element);
    return target === "itself";
  }

  /**
   * Reads an element's children, as a panel if they scroll.
   * @param {Scope} scope
   * @param {number} far
   */
  #content(scope, far) {
    const { element, style } = scope;
    if (!scope.scrolls || OPAQUE.has(element.localName) || element.localName === "pre") return this.#children(scope);
    const above = Math.round(scrolledAbove(element, style));
    const left = Math.round(Math.abs(element.scrollLeft));
    const below = Math.max(0, element.scrollHeight - element.clientHeight - above);
    const right = Math.max(0, element.scrollWidth - element.clientWidth - left);
    const name = element.ariaLabel ?? "";
    this.#group({ kind: "panel", role: "panel", name, id: idOf(element), scroll: { above, below, left, right }, far }, element, () => this.#children(scope));
  }

  /**
   * Reads lines between an opening line and its end.
   * @param {Omit<Line, "depth">} opening
   * @param {Element} element
   * @param {() => void} read
   */
  #group(opening, element, read) {
    const start = this.lines.endLine();
    this.lines.add(opening, element);
    read();
    if (this.lines.endLine() === start + 1) this.lines.takeFrom(start);
    else this.lines.add({ kind: "end", role: opening.role, far: opening.far }, element);
  }

  /**
   * Reads a field that cannot be seen itself, if a widget is drawn for it.
   * @param {Element} field
   * @param {Scope} parent
   */
  #veiled(field, parent) {
    const face = faceOf(field);
    if (face === field || face instanceof HTMLLabelElement && isFaced(field)) return;
    this.lines.add({ ...controlLine(field, roleOf(field)), far: distance(face.getBoundingClientRect(), parent) }, field);
  }

  /**
   * A label speaks through its control's name. It stands in for a control that is hidden behind it.
   * @param {Scope} scope
   * @param {HTMLElement} control
   * @param {number} far
   */
  #label(scope, control, far) {
    const role = roleOf(control);
    const standsIn = isFaced(control) && faceOf(control) === scope.element;
    if (standsIn) this.lines.add({ ...controlLine(control, role), far }, control);
    const start = this.lines.endLine();
    this.#content(scope, far);
    const name = nameOf(control, role);
    const listed = standsIn || (control.offsetWidth > 2 && control.checkVisibility({ visibilityProperty: true }));
    if (listed && name.length <= LONGEST_NAME) this.lines.dropRepeats(start, name);
  }

  /**
   * @param {Scope} scope
   * @param {number} far
   */
  #dialog(scope, far) {
    const { element } = scope;
    if (matches(element, ":modal")) this.modal = element;
    const states = matches(element, ":modal, [aria-modal=true]") ? ["modal"] : [];
    this.#group({ kind: "node", role: "dialog", name: nameOf(element), states, far }, element, () => this.#content(scope, far));
  }

  /**
   * Reads a table, with its header even when that has been scrolled far away.
   * @param {Scope} scope
   * @param {number} far
   */
  #table(scope, far) {
    const { element } = scope;
    const outer = { grid: this.#grid, cells: this.#cells, header: this.#header };
    this.#grid = new Grid();
    this.#cells = null;
    const header = headerOf(element);
    if (header && distance(header.getBoundingClientRect(), scope) < 0) {
      const band = this.#band;
      const start = this.lines.endLine();
      this.#band = EVERYWHERE;
      this.read(header);
      for (const line of this.lines.all.slice(start)) line.far = Math.round(far);
      [this.#band, this.#header] = [band, header];
    }
    this.#content(scope, far);
    [this.#grid, this.#cells, this.#header] = [outer.grid, outer.cells, outer.header];
  }

  /**
   * @param {Scope} scope
   * @param {number} far
   */
  #row(scope, far) {
    const { element } = scope;
    const outer = this.#cells;
    const start = this.lines.endLine();
    /** @type {Cell[]} */
    const cells = (this.#cells = []);
    this.#children(scope);
    this.#cells = outer;
    const loose = this.lines.takeFrom(start);
    const texts = cellTexts(element, cells, this.#grid);
    if (texts?.cells.some(Boolean)) this.lines.add({ kind: "row", ...texts, far }, element);
    if (((!texts?.ids.some(Boolean) && this.#isClickable(scope)) || element.ariaSelected === "true") && isDrawn(scope)) {
      this.lines.add({ ...clickableLine(scope), far }, element);
    }
    for (const line of [...cells.flatMap((cell) => cell.lines), ...loose]) {
      if (!texts || line.id || loose.includes(line)) this.lines.all.push(line);
    }
  }

  /**
   * @param {Scope} scope
   * @param {number} far
   * @param {Cell[]} cells
   */
  #cell(scope, far, cells) {
    const start = this.lines.endLine();
    this.#cells = null;
    // Every cell of a data grid takes clicks, so its reference goes in the row, where a line for each would drown it.
    const inRow = scope.element.role === "gridcell" && scope.style.cursor !== "pointer" && scope.element.hasAttribute("tabindex");
    if (inRow) this.#content(scope, far);
    else this.#leaf(scope, "", far);
    const icon = this.lines.endLine() === start && iconLine(scope.element);
    if (icon) this.lines.add({ ...icon, far }, scope.element);
    this.#cells = cells;
    cells.push({ element: scope.element, lines: this.lines.takeFrom(start), id: inRow ? idOf(scope.element) : 0 });
  }
}

/**
 * Reports whether an element is the margin of line numbers beside code.
 * @param {Element} element
 */
function isGutter(element) {
  return element.ariaHidden === "true" && matches(element, "[class*=gutter], [class*=line-num]");
}
