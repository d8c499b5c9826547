/**
 * Reads the Web Vitals of this visit so far, which the browser has kept since the page began, and what weighs on them.
 * @returns {Promise<Section>}
 */
export default async function () {
  const titles = {
    LCP: "Largest Contentful Paint",
    CLS: "Cumulative Layout Shift",
    INP: "Interaction to Next Paint",
    FCP: "First Contentful Paint",
    TTFB: "Time to First Byte",
  };
  const [mostElements, mostBytes, patience] = [1400, 2_600_000, 1000];
  const seen = webVitals.seen ?? new Map();
  if (!webVitals.seen) {
    webVitals.seen = seen;
    for (const name of Object.keys(titles)) webVitals[`on${name}`]?.((vital) => seen.set(name, vital), { reportAllChanges: true });
  }
  // The library reports after a frame or two, and never for a page that paints nothing.
  const pause = () => new Promise((resume) => requestIdleCallback(resume, { timeout: 50 }));
  const expected = document.body?.firstChild && self === top ? ["LCP", "CLS", "FCP"] : [];
  const deadline = performance.now() + patience;
  do await pause().then(pause);
  while (expected.some((name) => !seen.has(name)) && performance.now() < deadline);

  const notes = [];
  /** @type {Check[]} */
  const checks = [];
  for (const [name, title] of Object.entries(titles)) {
    /** @type {Vital | undefined} */
    const vital = seen.get(name);
    if (!vital) {
      notes.push(`${name} (${title}): not measured${name === "INP" ? "; it needs a click or a key" : ""}`);
      continue;
    }
    const value = name === "CLS" ? vital.value.toFixed(3) : `${Math.round(vital.value)} ms`;
    notes.push(`${name} (${title}): ${value}, ${vital.rating}`);
    const nodes = vital.entries.flatMap((entry) => [entry.element, entry.target, ...(entry.sources ?? []).map(({ node }) => node)]);
    const elements = [...new Set(nodes.map((node) => (node instanceof Element ? node : node?.parentElement)))].filter((element) => element != null);
    const failed = vital.rating !== "good" && (elements.length === 0 || elements);
    checks.push({ rule: name, impact: vital.rating === "poor" ? "serious" : "moderate", message: `${title} is ${value}`, failed });
  }

  const loads = /** @type {PerformanceResourceTiming[]} */ (["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type)));
  const bytes = loads.reduce((sum, load) => sum + load.encodedBodySize, 0);
  const elements = document.getElementsByTagName("*").length;
  notes.push(`Requests: ${loads.length}, of ${Math.round(bytes / 1000)} kB as far as their servers tell. Elements: ${elements}`);
  const oversized = [...document.images]
    .filter((image) => image.width > 0 && image.naturalWidth > 2 * devicePixelRatio * image.width + 100)
    .map((element) => ({ element, detail: `${element.naturalWidth} pixels wide, shown at ${element.width}` }));
  const blocking = [...document.querySelectorAll("head script[src]:not([async], [defer], [type=module])")];
  checks.push(
    { rule: "dom-size", impact: "minor", message: `The document has over ${mostElements} elements`, failed: elements > mostElements },
    { rule: "total-byte-weight", impact: "moderate", message: `The page loads over ${mostBytes / 1e6} MB`, failed: bytes > mostBytes },
    { rule: "render-blocking-scripts", impact: "moderate", message: "Scripts hold up the first paint; give them defer or async", failed: blocking },
    { rule: "oversized-images", impact: "minor", message: "Images are much larger than they are shown", failed: oversized },
  );
  return { checks, notes };
}
