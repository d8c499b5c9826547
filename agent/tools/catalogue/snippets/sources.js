/**
 * Lists what the document is made of. A source with no text is to be read from its address.
 * @param {"html" | "styles" | "scripts" | "images"} kind
 * @param {string} [wanted] a part of the address
 * @returns {{url: string, text?: string, facts?: unknown}[]}
 */
export default function (kind, wanted = "") {
  const [mostCharacters, mostSources] = [8e6, 1000];
  /** @type {<T extends {url: string}>(sources: T[]) => T[]} */
  const chosen = (sources) => sources.filter(({ url }) => url.includes(wanted)).slice(0, mostSources);

  if (kind === "html") {
    const copy = document.implementation.createHTMLDocument().importNode(document.documentElement, true);
    for (const field of copy.querySelectorAll("input[type=password i]")) field.removeAttribute("value");
    const html = (document.doctype ? `<!DOCTYPE ${document.doctype.name}>\n` : "") + copy.outerHTML;
    return [{ url: document.URL, text: html.length > mostCharacters ? `${html.slice(0, mostCharacters)}\n(the rest is left out)` : html }];
  }

  if (kind === "images") {
    return chosen([...document.images].map((image) => ({ url: image.currentSrc || image.src, image }))).map(({ url, image }) => {
      const state = !image.complete ? "not loaded yet" : image.naturalWidth ? `${image.naturalWidth}x${image.naturalHeight}` : "broken";
      const alt = image.hasAttribute("alt") ? `alt=${JSON.stringify(image.alt)}` : "no alt";
      return { url, text: `${state}, shown at ${image.width}x${image.height}, ${alt}`, facts: porthole.facts(image) };
    });
  }

  if (kind === "scripts") {
    const tags = [...document.scripts].map((script) => ({ url: script.src, text: script.src ? "" : script.text }));
    const loads = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType("resource"));
    const imported = loads.filter(({ initiatorType, name }) => initiatorType === "script" && !tags.some(({ url }) => url === name));
    return chosen([...tags, ...imported.map(({ name }) => ({ url: name }))]);
  }

  /** @type {(sheet: CSSStyleSheet) => {url: string, text?: string}[]} */
  const withImports = (sheet) => {
    /** @type {CSSRule[]} */
    let rules = [];
    try {
      rules = [...sheet.cssRules];
    } catch {
      // Another origin's rules are closed to scripts, but its text can still be read from its address.
    }
    const imports = rules.flatMap((rule) => (rule instanceof CSSImportRule && rule.styleSheet ? withImports(rule.styleSheet) : []));
    const text = sheet.href ? "" : sheet.ownerNode?.textContent || rules.map((rule) => rule.cssText).join("\n");
    return [...imports, { url: sheet.href ?? "", text }];
  };
  return chosen([...document.styleSheets, ...document.adoptedStyleSheets].flatMap(withImports));
}
