/**
 * Checks what any page should get right.
 * @returns {Section}
 */
export default function () {
  const all = (/** @type {string} */ selector) => [...document.querySelectorAll(selector)];
  const images = [...document.images].filter((image) => image.complete && image.currentSrc);
  const stretched = images.filter((image) => {
    const { naturalWidth, naturalHeight, width, height } = image;
    const judged = Math.min(naturalWidth, naturalHeight, width, height) >= 5 && getComputedStyle(image).objectFit === "fill";
    return judged && Math.abs(width * (naturalHeight / naturalWidth) - height) > 2 + height / 20;
  });
  const loads = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType("resource"));
  const refused = loads.filter((load) => load.responseStatus >= 400 && !load.name.endsWith("/favicon.ico"));
  const loaders = all("[src], link[href]");
  const refusedElements = refused.slice(0, 200).flatMap((load) => {
    const element = loaders.find((loader) => (Reflect.get(loader, "src") ?? Reflect.get(loader, "href")) === load.name);
    return element ? [{ element, detail: `status ${load.responseStatus}` }] : [];
  });
  const byID = Map.groupBy(all("[id]:not([id=''])"), (element) => element.getAttribute("id"));
  const declared = all("meta[charset], meta[http-equiv='content-type' i]").length > 0 || document.characterSet === "UTF-8";
  return {
    checks: [
      { rule: "is-on-https", impact: "serious", message: "The page is not served over HTTPS", failed: !isSecureContext },
      {
        rule: "mixed-content",
        impact: "serious",
        message: "A secure page loads or sends something over plain HTTP",
        failed: location.protocol === "https:" && all("[src^='http:'], link[rel=stylesheet][href^='http:'], form[action^='http:']"),
      },
      {
        rule: "failed-requests",
        impact: "serious",
        message: `Requests failed: ${refused.map((load) => `${load.responseStatus} ${load.name}`).join(", ")}`,
        failed: refused.length > 0 && (refusedElements.length === 0 || refusedElements),
      },
      { rule: "broken-images", impact: "serious", message: "Images did not load", failed: images.filter((image) => image.naturalWidth === 0) },
      { rule: "doctype", impact: "moderate", message: "With no <!doctype html> the page is laid out in quirks mode", failed: document.compatMode !== "CSS1Compat" },
      { rule: "charset", impact: "moderate", message: "No character encoding is declared", failed: !declared },
      { rule: "image-aspect-ratio", impact: "minor", message: "Images are stretched out of shape", failed: stretched },
      { rule: "duplicate-id", impact: "minor", message: "Elements repeat an id", failed: [...byID.values()].flatMap((same) => same.slice(1)) },
      { rule: "obsolete-elements", impact: "minor", message: "Elements are obsolete in HTML", failed: all("applet, blink, center, font, frameset, marquee") },
    ],
  };
}
