// Reads and writes the IndexedDB databases of this document's origin.

import { pack, unpack } from "./values.js";

/**
 * @typedef {{name: string, keyPath: string | string[], unique: boolean, multiEntry: boolean}} Index
 * @typedef {{name: string, keyPath: string | string[] | null, autoIncrement: boolean, indexes: Index[], records: unknown[]}} Store
 * @typedef {{name: string, version: number, stores: Store[]}} Database
 */

/** Records are read in batches, so that a huge store is given up before it fills the memory. */
const batch = 100;

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * @param {(record: unknown) => void} count hears of each record, and throws when there are too many
 * @returns {Promise<Database[]>}
 */
export async function readDatabases(count) {
  const databases = [];
  for (const { name = "" } of await indexedDB.databases()) {
    const database = await result(indexedDB.open(name));
    try {
      const stores = [];
      for (const store of database.objectStoreNames) stores.push(await readStore(database, store, count));
      databases.push({ name, version: database.version, stores });
    } finally {
      database.close();
    }
  }
  return databases;
}

/**
 * @param {IDBDatabase} database
 * @param {string} name
 * @param {(record: unknown) => void} count
 * @returns {Promise<Store>}
 */
async function readStore(database, name, count) {
  const open = () => database.transaction(name).objectStore(name);
  const store = open();
  const indexes = [...store.indexNames].map((name) => {
    const { keyPath, unique, multiEntry } = store.index(name);
    return { name, keyPath, unique, multiEntry };
  });
  const records = [];
  for (let rest = null; ; ) {
    const now = open();
    /** @type {[IDBValidKey[], unknown[]]} */
    const [keys, values] = await Promise.all([result(now.getAllKeys(rest, batch)), result(now.getAll(rest, batch))]);
    for (const [i, key] of keys.entries()) {
      const record = await pack([key, values[i]]).catch(() => null); // one that cannot leave the browser is left out
      if (record) count(record);
      if (record) records.push(record);
    }
    if (keys.length < batch) return { name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, records };
    rest = IDBKeyRange.lowerBound(keys.at(-1), true);
  }
}

/**
 * Makes a database that does not exist yet.
 * @param {Database} saved
 */
export async function writeDatabase({ name, version, stores }) {
  // A transaction ends at the first wait, so all is unpacked before it.
  const records = await Promise.all(stores.map((store) => Promise.all(store.records.map(unpack))));
  const opening = indexedDB.open(name, version);
  opening.onupgradeneeded = () => {
    for (const [i, { name, keyPath, autoIncrement, indexes }] of stores.entries()) {
      const store = opening.result.createObjectStore(name, { keyPath, autoIncrement });
      for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
      for (const [key, value] of records[i]) store.put(value, keyPath === null ? key : undefined);
    }
  };
  (await result(opening)).close();
}
