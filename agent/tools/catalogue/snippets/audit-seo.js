/**
 * Checks what search engines need of a page.
 * @returns {Section}
 */
export default function () {
  const all = (/** @type {string} */ selector) => [...document.querySelectorAll(selector)];
  const lacks = (/** @type {string} */ name) => !document.querySelector(`meta[name=${name} i]`)?.getAttribute("content")?.trim();
  const vague = /^(click here|click this|here|this|go|start|more|read more|learn more|link)$/i;
  const [visit] = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType("navigation"));
  const status = visit?.responseStatus ?? 0;
  return {
    checks: [
      { rule: "http-status-code", impact: "critical", message: `The page came with status ${status}`, failed: status >= 400 },
      {
        rule: "is-crawlable",
        impact: "critical",
        message: "The page asks not to be indexed",
        failed: all("meta:is([name=robots i], [name=googlebot i]):is([content*=noindex i], [content=none i])"),
      },
      { rule: "document-title", impact: "serious", message: "The page has no title", failed: !String(document.title).trim() },
      { rule: "meta-description", impact: "moderate", message: "The page has no meta description", failed: lacks("description") },
      { rule: "viewport", impact: "moderate", message: "The page has no meta viewport, so phones shrink it", failed: lacks("viewport") },
      { rule: "heading", impact: "minor", message: "The page has no h1", failed: all("h1").length === 0 },
      { rule: "image-alt", impact: "moderate", message: "Images have no alt text", failed: all("img:not([alt], [role=presentation], [role=none])") },
      { rule: "link-text", impact: "minor", message: "Links do not say where they lead", failed: all("a[href]").filter((link) => vague.test(link.textContent.trim())) },
      { rule: "crawlable-anchors", impact: "minor", message: "Links have no address to follow", failed: all("a[href^='javascript:' i], a[onclick]:not([href])") },
      {
        rule: "canonical",
        impact: "moderate",
        message: "The canonical link is not one absolute address",
        failed: all("link[rel=canonical]").filter((link, i) => i > 0 || !URL.canParse(link.getAttribute("href") ?? "")),
      },
    ],
  };
}
