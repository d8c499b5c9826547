/**
 * Returns a canvas's size, and where in its box its pixels are shown.
 * @param {Element} canvas
 * @param {boolean} forKeys give it the keyboard or, if it cannot have that, take the keyboard from any field
 */
export default function (canvas, forKeys) {
  if (!(canvas instanceof HTMLCanvasElement)) throw new Error(`it is a <${canvas.localName}>, not a canvas`);
  if (forKeys) {
    window.focus();
    if (canvas.hasAttribute("tabindex")) canvas.focus({ preventScroll: true });
    else if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  }
  const style = getComputedStyle(canvas);
  const inset = (/** @type {string} */ side) => parseFloat(style.getPropertyValue(`border-${side}-width`)) + parseFloat(style.getPropertyValue(`padding-${side}`));
  const { width, height } = canvas.getBoundingClientRect();
  const content = { x: inset("left"), y: inset("top"), width: width - inset("left") - inset("right"), height: height - inset("top") - inset("bottom") };
  return { width: canvas.width, height: canvas.height, content };
}
