/**
 * Gives the document a style sheet under an id, or with no text takes it away.
 * A constructed sheet is not subject to the page's content security policy, and adds no element.
 * @param {string} id
 * @param {string} css
 */
export default function (id, css) {
  const world = /** @type {{injected?: Map<string, CSSStyleSheet>}} */ (/** @type {unknown} */ (globalThis));
  const sheets = world.injected instanceof Map ? world.injected : (world.injected = new Map());
  document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== sheets.get(id));
  if (!css) return;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  sheets.set(id, sheet);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
}
