/**
 * Scrolls the document to a place, if there is one, and returns where it is.
 * @param {{x: number, y: number} | null} place
 */
export default function (place) {
  if (place) scrollTo({ left: place.x, top: place.y, behavior: "instant" });
  return { x: scrollX, y: scrollY, title: String(document.title) };
}
