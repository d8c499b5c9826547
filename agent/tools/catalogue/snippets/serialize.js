/**
 * Turns what an expression gave into JSON. A function is called first, and a promise awaited.
 * What JSON has no form for is described, so that nothing comes back as an empty object.
 * @param {number} longest
 * @param {unknown} value
 * @param {unknown[]} args for a function
 * @returns {Promise<string>} "" for undefined
 */
export default async function (longest, value, ...args) {
  /** @type {object[]} */
  const ancestors = [];
  let room = longest;

  /** @param {any} item @returns {unknown} */
  function plain(item) {
    room -= typeof item === "string" ? item.length : 1;
    if (room < 0) throw new RangeError(`the value is larger than ${longest} characters: return a part of it`);
    if (typeof item === "number") return Number.isFinite(item) ? item : String(item);
    if (["bigint", "symbol", "function"].includes(typeof item)) return String(item);
    if (typeof item !== "object" || item === null) return item;
    if (ancestors.includes(item)) return "[circular]";
    if (item === item.window) return "[window]";
    if (item instanceof Error || item instanceof RegExp) return String(item);
    if (globalThis.Node && item instanceof Node) return plain(item instanceof Element ? item.outerHTML : (item.nodeValue ?? item.nodeName));
    ancestors.push(item);
    const result = members(item instanceof ArrayBuffer ? new Uint8Array(item) : item);
    ancestors.pop();
    return result;
  }

  /** @param {any} item */
  function members(item) {
    if (typeof item.toJSON === "function") return plain(item.toJSON());
    if (item instanceof Map) return Object.fromEntries([...item].map(([key, member]) => [String(key), plain(member)]));
    if (Symbol.iterator in item) return Array.from(item, plain);
    /** @type {[string, unknown][]} */
    const entries = [];
    // The members of the browser's own objects, such as screen, are getters of their prototypes.
    for (const key in item) if (Object.hasOwn(item, key) || typeof item[key] !== "function") entries.push([key, plain(item[key])]);
    return Object.fromEntries(entries);
  }

  return JSON.stringify(plain(await (typeof value === "function" ? value(...args) : value))) ?? "";
}
