// Reads a page of search results, whatever its layout: they are the group of like links that has the most to say.

import { wordsOf } from "./lines.js";
import { matches } from "./tree.js";
import { EVERYWHERE, Walk } from "./walk.js";

/** @import {Line} from "./lines.js" */

/** @typedef {{title: string, url: string, snippet: string}} Result */
/** @typedef {{link: HTMLAnchorElement, line: Line, index: number}} Candidate */

const FURNITURE = "nav, footer, aside, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], body > header";
const HEADINGS = "h1, h2, h3, h4, [role=heading]";
const MOST_ELEMENTS = 10000;

/** @returns {Result[]} */
export function searchResults() {
  const walk = new Walk(EVERYWHERE, MOST_ELEMENTS).read(document.documentElement);
  const lines = walk.finish();
  const candidates = lines.flatMap((line, index) => {
    const link = walk.lines.sources.get(line);
    const leads = link instanceof HTMLAnchorElement && line.id && line.name && link.href.startsWith("http") && !link.closest(FURNITURE);
    return leads && !isSameSearch(link) ? [{ link, line, index }] : [];
  });
  const groups = [...Map.groupBy(candidates, ({ link }) => placeOf(link)).values()].map((group) => {
    const results = group.map((candidate, i) => resultOf(candidate, group[i + 1] ?? group[i - 1], group[i + 1], walk));
    return { results, weight: results.reduce((sum, result, i) => sum + weightOf(result, group[i]?.link), 0) };
  });
  return groups.filter(({ weight }) => weight > 0).sort((a, b) => b.weight - a.weight)[0]?.results ?? [];
}

/** @param {Node | undefined} node */
function hrefOf(node) {
  return node instanceof HTMLAnchorElement ? node.href : "";
}

/**
 * Reports whether a link only pages or refines the search.
 * @param {HTMLAnchorElement} link
 */
function isSameSearch(link) {
  return link.origin === location.origin && (link.pathname === location.pathname || link.pathname === "/");
}

/**
 * Describes where a link stands, in words that are the same for each result's title.
 * @param {Element} link
 */
function placeOf(link) {
  const heading = link.closest(HEADINGS) ?? link.querySelector(HEADINGS);
  if (heading) return heading.localName;
  const parent = link.parentElement;
  return [link.className, link.previousElementSibling?.localName === "a", parent?.localName, parent?.classList[0], parent?.parentElement?.localName].join(" ");
}

/**
 * @param {Result} result
 * @param {HTMLAnchorElement | undefined} link
 */
function weightOf({ title, snippet }, link) {
  const headed = link?.closest(HEADINGS) ?? link?.querySelector(HEADINGS);
  const isMenuEntry = !headed && !snippet && link?.origin === location.origin && !link.search && title.split(" ").length < 3;
  if (isMenuEntry) return 0;
  const isAddress = /^\S+\.\S+$|›/.test(title);
  return (Math.min(title.length, 60) + Math.min(snippet.length, 100) / 2) * (headed ? 3 : 1) * (isAddress ? 0.2 : 1);
}

/**
 * @param {Candidate} candidate
 * @param {Candidate | undefined} neighbour
 * @param {Candidate | undefined} next
 * @param {Walk} walk
 * @returns {Result}
 */
function resultOf({ link, line, index }, neighbour, next, { lines }) {
  const mostLines = 10;
  /** @type {Element} */
  let item = link;
  while (item.parentElement && (neighbour ? !item.parentElement.contains(neighbour.link) : !matches(item, "li, div, article, body"))) item = item.parentElement;
  const following = lines.all.slice(index + 1, Math.min(next?.index ?? Infinity, index + mostLines));
  const within = (/** @type {Element | null} */ outer) => following.filter((other) => outer?.contains(lines.sources.get(other) ?? null));
  const isProse = (/** @type {Line} */ other) => !other.id || hrefOf(lines.sources.get(other)) === link.href;
  const own = within(item).filter(isProse);
  const heading = link.querySelector(HEADINGS);
  const title = heading instanceof HTMLElement ? heading.innerText : (line.name ?? "");
  const nextTitle = next?.link.closest(`tr, ${HEADINGS}`);
  const beside = neighbour ? within(item.parentElement).filter((other) => !other.id && lines.sources.get(other) !== nextTitle) : [];
  const texts = (own.length > 0 ? own : beside).map(wordsOf);
  const snippet = texts.filter((text) => text !== title && !/^\S+\.\S+$|^\S+ ›|^\d+\.$/.test(text)).join(" ");
  // Baidu's links are opaque, but the result's box says where they lead.
  return { title, url: link.closest("[mu^=http]")?.getAttribute("mu") ?? link.href, snippet };
}
