/**
 * Turns one category's checks into its findings, with the first elements of each.
 * @param {Section} section
 * @param {number} limit
 */
export default function ({ checks, notes = [], passed = 0 }, limit) {
  const gravity = ["critical", "serious", "moderate", "minor"];
  /** @param {Element} element */
  const tagOf = (element) => {
    const telling = ["id", "class", "type", "name", "href", "src"].filter((name) => element.hasAttribute(name));
    return `<${[element.localName, ...telling.map((name) => `${name}="${element.getAttribute(name)}"`)].join(" ")}>`;
  };
  const findings = checks
    .filter(({ failed }) => (Array.isArray(failed) ? failed.length > 0 : failed))
    .sort((a, b) => gravity.indexOf(a.impact) - gravity.indexOf(b.impact))
    .map(({ failed, ...finding }) => {
      const culprits = Array.isArray(failed) ? failed : [];
      const elements = culprits.slice(0, limit).map((culprit) => {
        const { element, detail } = culprit instanceof Element ? { element: culprit, detail: "" } : culprit;
        return { facts: porthole.facts(element), tag: tagOf(element), detail };
      });
      return { ...finding, count: culprits.length, elements };
    });
  return { notes, findings, passed: passed + checks.length - findings.length };
}
