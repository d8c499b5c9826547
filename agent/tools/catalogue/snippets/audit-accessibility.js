/**
 * Runs axe-core on the document or on one element. Its cost grows faster than a page, so a large one is checked in part.
 * @param {Element} [within]
 * @returns {Promise<Section>}
 */
export default async function (within) {
  const mostElements = 1000;
  const ofThePage = ["document-title", "html-has-lang", "html-lang-valid", "landmark-one-main", "page-has-heading-one"];
  const options = { resultTypes: ["violations"], elementRef: true, selectors: false, iframes: false, preload: false };
  const sizeOf = (/** @type {Element} */ element) => 1 + element.getElementsByTagName("*").length;

  let room = mostElements;
  /** @type {(element: Element) => Element[]} */
  const beginningOf = (element) => {
    if (room <= 0) return [];
    if (sizeOf(element) > room) return [...element.children].flatMap(beginningOf);
    room -= sizeOf(element);
    return [element];
  };

  const root = within ?? document.documentElement;
  const notes = [];
  const runs = [];
  if (sizeOf(root) <= mostElements) {
    runs.push(await axe.run(within ?? document, options));
  } else {
    notes.push(`Only the first ${mostElements} of ${sizeOf(root)} elements were checked: give a target for others`);
    // These two weigh each element against all others in the document.
    const rules = { region: { enabled: false }, "color-contrast": { enabled: sizeOf(document.documentElement) <= 10 * mostElements } };
    if (!rules["color-contrast"].enabled) notes.push("Colour contrast is not checked on a page this large");
    runs.push(await axe.run({ include: beginningOf(root) }, { ...options, rules }));
    if (!within) runs.push(await axe.run(document, { ...options, runOnly: ofThePage }));
  }

  const checks = runs
    .flatMap((run) => run.violations)
    .map(({ id, impact, help, nodes }) => ({
      rule: id,
      impact,
      message: help,
      failed: nodes.map(({ element, any, all, none }) => ({ element, detail: [...all, ...none, ...any][0]?.message ?? "" })),
    }));
  const undecided = runs.flatMap((run) => run.incomplete).map(({ id }) => id);
  if (undecided.length > 0) notes.push(`For a person to judge: ${undecided.join(", ")}`);
  return { checks, notes, passed: runs.flatMap((run) => run.passes).filter(({ id }) => !checks.some(({ rule }) => rule === id)).length };
}
