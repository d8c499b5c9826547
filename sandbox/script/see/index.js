// Reads the page: what a person would see in it and could do with it. It changes nothing.

export { factsAt, focusedFacts, resolveNumber, resolveSelector } from "./facts.js";
export { takeSuspects } from "./hosts.js";
export { outline, outlineOf } from "./outline.js";
export { elementOf, withElement } from "./refs.js";
export { adoptRoots } from "./tree.js";
