// Image maps. An area has no box of its own: it is a part of the picture that uses its map.

/**
 * Returns the areas of a picture's map that can be clicked.
 * @param {Element} element
 */
export function areasOf(element) {
  if (!(element instanceof HTMLImageElement) || !element.useMap) return [];
  const name = CSS.escape(element.useMap.slice(1));
  const map = rootOf(element).querySelector(`map[name="${name}"], map[id="${name}"]`);
  return [...(map?.querySelectorAll("area:is([href], [onclick])") ?? [])];
}

/**
 * Returns the picture that an area is a part of, or any other element as it is.
 * @param {Element} element
 * @returns {Element}
 */
export function pictureOf(element) {
  if (!(element instanceof HTMLAreaElement)) return element;
  const pictures = [...rootOf(element).querySelectorAll("img[usemap]")];
  return pictures.find((picture) => picture.checkVisibility() && areasOf(picture).includes(element)) ?? element;
}

/**
 * Returns the box around an area's shape: https://html.spec.whatwg.org/#image-map-processing-model
 * @param {HTMLAreaElement} area
 */
export function boxOfArea(area) {
  const picture = pictureOf(area).getBoundingClientRect();
  const numbers = (area.coords.match(/-?[\d.]+/g) ?? []).map(Number);
  if (/^default$/i.test(area.shape) || numbers.length < 3) return picture;
  const [x = 0, y = 0, radius = 0] = numbers;
  const corners = /^circ/i.test(area.shape) ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const [xs, ys] = [corners.filter((_, i) => i % 2 === 0), corners.filter((_, i) => i % 2 === 1)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return new DOMRect(picture.left + left, picture.top + top, Math.max(...xs) - left, Math.max(...ys) - top);
}

/** @param {Element} element */
function rootOf(element) {
  return /** @type {ParentNode} */ (/** @type {unknown} */ (element.getRootNode()));
}
