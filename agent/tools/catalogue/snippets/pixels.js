/**
 * Returns an image, a canvas or a video's frame as a PNG's data URL, if the page may read it.
 * @param {Element} element
 * @param {number} mostPixels
 * @returns {Promise<{png?: string, foreign?: string, plain?: boolean}>}
 */
export default async function (element, mostPixels) {
  const patience = 5000;
  let width, height;
  if (element instanceof HTMLImageElement) {
    if (!element.complete) element.scrollIntoView({ block: "nearest", behavior: "instant" }); // a lazy one loads only in view
    await Promise.race([element.decode().catch(() => {}), new Promise((giveUp) => setTimeout(giveUp, patience))]);
    if (!element.naturalWidth) throw new Error(element.complete ? "its picture did not load" : "its picture has not loaded yet");
    [width, height] = [element.naturalWidth, element.naturalHeight];
  } else if (element instanceof HTMLVideoElement) {
    [width, height] = [element.videoWidth, element.videoHeight];
  } else if (element instanceof HTMLCanvasElement) {
    [width, height] = [element.width, element.height];
  } else {
    return {};
  }
  if (width * height === 0) throw new Error("it has no picture");

  const scale = Math.min(Math.sqrt(mostPixels / (width * height)), 1);
  const copy = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  const pen = /** @type {CanvasRenderingContext2D} */ (copy.getContext("2d", { willReadFrequently: true }));
  pen.drawImage(element, 0, 0, copy.width, copy.height);
  try {
    const pixels = element instanceof HTMLCanvasElement && new Uint32Array(pen.getImageData(0, 0, copy.width, copy.height).data.buffer);
    return { png: copy.toDataURL(), plain: pixels && pixels.every((pixel) => pixel === pixels[0]) };
  } catch {
    return { foreign: element instanceof HTMLImageElement ? element.currentSrc : "" };
  }
}
