export { beginWatch, endWatch, settle } from "./watch.js";
export { contentOrigin, hasText, isShown, title } from "./queries.js";
