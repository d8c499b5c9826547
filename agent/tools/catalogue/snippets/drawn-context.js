/**
 * Names the context of a canvas that shows something, and so must have one. For a blank canvas it returns "".
 * @param {HTMLCanvasElement} canvas
 */
export default function (canvas) {
  const longestSide = 2048;
  const [width, height] = [Math.min(canvas.width, longestSide), Math.min(canvas.height, longestSide)];
  if (width * height === 0) return "";
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(width, height).getContext("2d"));
  pen.drawImage(canvas, 0, 0, width, height);
  try {
    if (!new Uint32Array(pen.getImageData(0, 0, width, height).data.buffer).some(Boolean)) return "";
  } catch {
    // It holds another origin's picture, so it has been drawn on.
  }
  try {
    return ["2d", "bitmaprenderer", "webgl2", "webgl", "webgpu"].find((kind) => canvas.getContext(kind)) ?? "";
  } catch {
    return "that of an OffscreenCanvas";
  }
}
