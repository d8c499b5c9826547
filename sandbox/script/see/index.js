// Reads the page: what a person would see in it and could do with it. It changes nothing.

export { facts, factsAt, focusedFacts, resolveNumber, resolveSelector, textAround } from "./facts.js";
export { find } from "./find.js";
export { withSuspects } from "./hosts.js";
export { inspect, marks, viewportWidth } from "./inspect.js";
export { adoptInternals, opaqueElements } from "./internals.js";
export { sourceMarkup, visibleMarkup } from "./markup.js";
export { outline, outlineOf } from "./outline.js";
export { isUsable, nextControl, records, recordsAt } from "./records.js";
export { elementOf, withElement } from "./refs.js";
export { searchResults } from "./results.js";
export { adoptRoots } from "./tree.js";
export { isVisible } from "./visibility.js";
export { recordsStirred, scrollRecords } from "./virtual.js";
