/**
 * Changes a document's storage as asked, and returns the items that were asked about.
 * @param {"local" | "session"} area
 * @param {string} action
 * @param {string} key "" for all
 * @param {string} value
 * @returns {[string, string][]} as they were before a removal, and otherwise as they are
 */
export default function (area, action, key, value) {
  const store = area === "session" ? sessionStorage : localStorage;
  if (action === "set") store.setItem(key, value);
  const keys = Array.from({ length: store.length }, (_, i) => store.key(i) ?? "").filter((name) => !key || name === key);
  const items = keys.sort().map((name) => /** @type {[string, string]} */ ([name, store.getItem(name) ?? ""]));
  if (action === "remove") for (const name of keys) store.removeItem(name);
  return items;
}
