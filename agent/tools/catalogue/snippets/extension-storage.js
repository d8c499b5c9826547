/**
 * Changes an area of an extension's storage as asked, and returns what it then holds under the keys.
 * @param {string} area
 * @param {string} action
 * @param {string[] | null} keys null for all
 * @param {object} items to set
 */
export default async function (area, action, keys, items) {
  const store = Reflect.get(globalThis, "chrome")?.storage?.[area];
  if (!store) throw new Error('the extension has no storage: its manifest lacks the permission "storage"');
  if (action === "set") await store.set(items);
  if (action === "remove") await store.remove(keys);
  if (action === "clear") await store.clear();
  return JSON.stringify(await store.get(keys));
}
