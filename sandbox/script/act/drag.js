// Where a drag should end, and whether it moved anything.

import { contains, parentOf } from "../see/tree.js";

/** How far from an item's middle a drop lands, as a share of its size. Sorted lists choose a side by the half. */
const PAST_MIDDLE = 0.3;

/**
 * Returns where to let go of something that is dragged onto an element. What is dragged may well cover that point.
 * @param {Element} element
 * @param {{x: number, y: number}} from
 * @param {"before" | "after" | ""} side
 * @param {boolean} scroll whether to bring the element into view
 * @returns {import("./aim.js").Aim}
 */
export function dropPoint(element, from, side, scroll) {
  if (!element.isConnected) return { obstacle: "gone" };
  const start = middleOf(element);
  const inView = document.elementsFromPoint(start.x, start.y).some((hit) => contains(element, hit) || hit === parentOf(element));
  const scrolled = scroll && !inView;
  if (scrolled) element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const point = middleOf(element);
  const neighbour = [element.previousElementSibling, element.nextElementSibling].find((other) => other?.localName === element.localName);
  if (neighbour || side) {
    const beside = neighbour ? middleOf(neighbour) : point;
    const [axis, size] = /** @type {["x" | "y", "width" | "height"]} */ (
      Math.abs(beside.x - point.x) > Math.abs(beside.y - point.y) ? ["x", "width"] : ["y", "height"]
    );
    const forward = side ? side === "after" : start[axis] > from[axis];
    const length = element.getBoundingClientRect()[size];
    point[axis] += (forward ? 1 : -1) * (side ? length : Math.min(length, 60)) * PAST_MIDDLE;
  }
  return { ...point, scrolled };
}

/** @param {Element} element */
function middleOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2 };
}

/**
 * Returns a text that changes when an element moves in the page or takes another value, but not when it is scrolled.
 * @param {Element} element
 */
export function standingOf(element) {
  let { x, y } = middleOf(element);
  for (let ancestor = parentOf(element); ancestor; ancestor = parentOf(ancestor)) {
    x += ancestor.scrollLeft;
    y += ancestor.scrollTop;
  }
  const value = element instanceof HTMLInputElement && element.type === "range" ? element.value : element.ariaValueNow;
  return [Math.round(x), Math.round(y), value, element.getBoundingClientRect().width, element.textContent?.slice(0, 80)].join();
}
