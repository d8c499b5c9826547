export { beginWatch, endWatch, settle } from "./watch.js";
export { contentOrigin, hasText, isShown, nextChange, title } from "./queries.js";
