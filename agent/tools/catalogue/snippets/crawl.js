/**
 * Reads what a crawl keeps of a page.
 * @param {number} longest characters of text
 * @param {number} most links
 * @param {string} selector what to read, or "" for the whole page
 */
export default function (longest, most, selector) {
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const parts = [...document.querySelectorAll(selector || "body")];
  const links = [...document.querySelectorAll("a[href]:not([download])")].map((link) => (link instanceof HTMLAnchorElement ? link.href : ""));
  return {
    title: String(document.title),
    status: load?.responseStatus ?? 0,
    text: parts.map((part) => (part instanceof HTMLElement ? part.innerText : part.textContent)).join("\n").slice(0, longest),
    links: [...new Set(links.filter((link) => /^https?:/.test(link) && link.length < 2000))].slice(0, most),
  };
}
