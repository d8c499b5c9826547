export { beginWatch, endWatch, inTurn, settle } from "./watch.js";
export { contentOrigin, expose, hasText, isShown, nextChange, title } from "./queries.js";
