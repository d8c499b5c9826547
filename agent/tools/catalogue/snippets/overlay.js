/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * Replaces the drawing that lies over the page, or with null removes it, and returns the viewport's size.
 * It is pixels in an inert element, so that no view reads it and no pointer meets it.
 * @param {{boxes: Box[], label: string, colour: string, guides: boolean, distances: boolean} | null} drawing
 */
export default function (drawing) {
  const [width, height] = [innerWidth, innerHeight];
  document.querySelector(":root > porthole-overlay")?.remove();
  if (!drawing) return { width, height };

  const canvas = Object.assign(document.createElement("canvas"), { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  const colour = CSS.supports("color", drawing.colour) ? drawing.colour : "#d6006c";
  const { boxes } = drawing;
  const box = boxes[1] ?? boxes[0];
  const [left, top, right, bottom] = [box.x, box.y, box.x + box.width, box.y + box.height];
  const [middleX, middleY] = [(left + right) / 2, (top + bottom) / 2];

  /** @type {(x1: number, y1: number, x2: number, y2: number) => void} */
  const line = (x1, y1, x2, y2) => pen.stroke(new Path2D(`M${x1} ${y1}L${x2} ${y2}`));
  /** @type {(words: string, centreX: number, centreY: number) => void} */
  const label = (words, centreX, centreY) => {
    const [wide, tall] = [pen.measureText(words).width + 8, 18];
    const [x, y] = [Math.max(0, Math.min(centreX - wide / 2, width - wide)), Math.max(0, Math.min(centreY - tall / 2, height - tall))];
    pen.fillStyle = "#1b1b1f";
    pen.fillRect(x, y, wide, tall);
    pen.fillStyle = "white";
    pen.fillText(words, x + 4, y + 13);
  };

  Object.assign(pen, { font: "12px sans-serif", strokeStyle: colour, lineWidth: 2 });
  if (boxes.length === 1) {
    pen.strokeRect(left - 1, top - 1, box.width + 2, box.height + 2);
  } else {
    const tints = ["#f6b26b99", "#ffe59999", "#93c47d99", "#6fa8dc99"]; // margin, border, padding, content
    boxes.forEach(({ x, y, width, height }, i) => {
      pen.clearRect(x, y, width, height);
      pen.fillStyle = tints[i];
      pen.fillRect(x, y, width, height);
    });
  }
  pen.lineWidth = 1;
  pen.setLineDash([4, 3]);
  if (drawing.guides) {
    for (const x of [left, right]) line(x, 0, x, height);
    for (const y of [top, bottom]) line(0, y, width, y);
  }
  if (drawing.distances) {
    for (const [x1, y1, x2, y2] of [[middleX, 0, middleX, top], [right, middleY, width, middleY], [middleX, bottom, middleX, height], [0, middleY, left, middleY]]) {
      const length = x2 - x1 + y2 - y1;
      if (length > 0) line(x1, y1, x2, y2);
      if (length > 24) label(String(Math.round(length)), (x1 + x2) / 2, (y1 + y2) / 2);
    }
  }
  label(drawing.label, middleX, bottom + 28 < height ? bottom + 14 : top - 14);

  const host = Object.assign(document.createElement("porthole-overlay"), { inert: true, popover: "manual", ariaHidden: "true" });
  const place = `position: absolute; left: ${scrollX}px; top: ${scrollY}px; width: ${document.documentElement.clientWidth}px; height: ${height}px`;
  host.style.cssText = `all: initial; display: block; overflow: clip; pointer-events: none; ${place}`;
  canvas.style.cssText = `display: block; width: ${width}px; height: ${height}px`;
  host.attachShadow({ mode: "closed" }).append(canvas);
  document.documentElement.appendChild(host).showPopover(); // which puts it over dialogs too
  return { width, height };
}
