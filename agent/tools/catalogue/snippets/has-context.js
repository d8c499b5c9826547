/**
 * Reports whether one of some drawing contexts is a canvas's.
 * @param {Element} canvas
 * @param {{canvas: unknown}[]} contexts
 */
export default function (canvas, contexts) {
  return contexts.some((context) => context.canvas === canvas);
}
