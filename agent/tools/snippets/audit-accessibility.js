/**
 * Runs axe-core on the document or on one element.
 * @param {Element} [within]
 * @returns {Promise<Section>}
 */
export default async function (within) {
  const { violations, passes, incomplete } = await axe.run(within ?? document, {
    resultTypes: ["violations"],
    elementRef: true,
    selectors: false,
    iframes: false,
    preload: false,
  });
  const checks = violations.map(({ id, impact, help, nodes }) => ({
    rule: id,
    impact,
    message: help,
    failed: nodes.map(({ element, any, all, none }) => ({ element, detail: [...all, ...none, ...any][0]?.message ?? "" })),
  }));
  const notes = incomplete.length > 0 ? [`For a person to judge: ${incomplete.map(({ id }) => id).join(", ")}`] : [];
  return { checks, notes, passed: passes.filter(({ id }) => !checks.some(({ rule }) => rule === id)).length };
}
