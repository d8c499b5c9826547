/**
 * Returns the widths around an element's content, from the top and clockwise, and how it is laid out.
 * @param {Element} element
 */
export default function (element) {
  const style = getComputedStyle(element);
  const sides = (/** @type {string} */ pattern) => ["top", "right", "bottom", "left"].map((side) => parseFloat(style.getPropertyValue(pattern.replace("*", side))) || 0);
  const flow = ["display", "position", "box-sizing"].map((name) => `${name}: ${style.getPropertyValue(name)}`).join("; ");
  return { margin: sides("margin-*"), border: sides("border-*-width"), padding: sides("padding-*"), radius: style.borderRadius, flow };
}
