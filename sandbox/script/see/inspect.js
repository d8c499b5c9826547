// All there is to say about one element, and the places of the controls on screen.

import { readStrays } from "./outline.js";
import { documentID } from "./refs.js";
import { isDisabled, roleOf } from "./roles.js";
import { visibleText } from "./text.js";
import { contains, elementAt, focused } from "./tree.js";
import { isPassword, MASK, statesOf, valueOf } from "./values.js";
import { boxOf, faceOf, isVisible, scopeOf, showsIn, viewport } from "./visibility.js";
import { Walk } from "./walk.js";

const STYLES = ["display", "position", "color", "background-color", "font-family", "font-size", "font-weight", "opacity", "overflow", "cursor", "z-index"];

/** @param {Element} element */
export function inspect(element) {
  const style = getComputedStyle(element);
  const scope = scopeOf(element);
  const face = faceOf(element);
  const visible = isVisible(face);
  const secret = isPassword(element);
  return {
    tag: element.localName,
    visible,
    onScreen: visible && showsIn(boxOf(face), viewport()),
    enabled: !isDisabled(element),
    focused: focused() === element,
    states: statesOf(element),
    text: scope ? visibleText(scope) : "",
    value: valueOf(element, roleOf(element)),
    link: element instanceof HTMLAnchorElement ? element.href : "",
    attributes: [...element.attributes].map(({ name, value }) => [name, secret && name === "value" ? MASK : value]),
    styles: STYLES.map((name) => [name, style.getPropertyValue(name)]),
  };
}

/** Returns the boxes of the controls and frames that are on screen and not covered. */
export function marks() {
  const [mostElements, mostMarks] = [6000, 300];
  const walk = new Walk({ above: 0, below: 0 }, mostElements).read(document.documentElement);
  readStrays(walk);
  const marked = walk.finish().flatMap((line) => {
    const source = walk.lines.sources.get(line);
    return line.id && line.kind !== "panel" && source instanceof Element ? [{ line, face: faceOf(source) }] : [];
  });
  const boxes = marked.slice(0, mostMarks).flatMap(({ line, face }) => {
    const { x, y, width, height } = boxOf(face);
    const top = elementAt(x + width / 2, (Math.max(y, 0) + Math.min(y + height, innerHeight)) / 2);
    const reached = top !== null && (contains(face, top) || contains(top, face));
    return reached ? [{ id: line.id, frame: line.kind === "frame", box: { x, y, width, height } }] : [];
  });
  return { document: documentID, boxes };
}

/** Returns the width of what a screenshot of the viewport shows, scroll bar included. */
export function viewportWidth() {
  return innerWidth / (visualViewport?.scale ?? 1);
}
