/** Returns how long the document took to reach each stage of its load, as lines. */
export default function () {
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const stages = {
    TimeToFirstByte: visit?.responseStart,
    FirstContentfulPaint: performance.getEntriesByName("first-contentful-paint", "paint")[0]?.startTime,
    DOMContentLoaded: visit?.domContentLoadedEventEnd,
    Load: visit?.loadEventEnd,
  };
  return Object.entries(stages).map(([stage, time]) => `${stage}: ${time ? `${time.toFixed(1)} ms` : "not reached"}`);
}
