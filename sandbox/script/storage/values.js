// What IndexedDB can hold, as JSON. Text, finite numbers, truth values and null stand for themselves; anything else is
// an array that begins with its kind.

/** @param {Uint8Array} bytes */
function toText(bytes) {
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(binary);
}

/** @param {string} text */
const toBytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

/**
 * Rejects for a value that cannot leave the browser: one that holds itself, or a key that may not be exported.
 * @param {any} value
 * @param {unknown[]} around the objects that hold it
 * @returns {Promise<unknown>}
 */
export async function pack(value, around = []) {
  if (value === undefined) return ["undefined"];
  if (typeof value === "bigint") return ["bigint", String(value)];
  if (typeof value === "number" && !Number.isFinite(value)) return ["number", String(value)];
  if (typeof value !== "object" || value === null) return value;
  if (around.includes(value)) throw new Error("a value holds itself");

  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  /** @param {Iterable<unknown>} parts */
  const of = async (parts) => {
    const packed = [/** @type {unknown} */ (kind)];
    for (const part of parts) packed.push(await pack(part, [...around, value]));
    return packed;
  };
  if (ArrayBuffer.isView(value)) return [kind, toText(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))];
  switch (kind) {
    case "Array":
    case "Set":
    case "Map":
      return of(value);
    case "Object":
      return of(Object.entries(value));
    case "Date":
      return of([value.getTime()]);
    case "RegExp":
      return of([value.source, value.flags]);
    case "ArrayBuffer":
      return [kind, toText(new Uint8Array(value))];
    case "Blob":
    case "File":
      return of([await value.arrayBuffer(), value.type, value.name, value.lastModified]);
    case "CryptoKey":
      return of([await crypto.subtle.exportKey("jwk", value), value.algorithm, value.usages]);
  }
  throw new Error(`a ${kind} cannot be saved`);
}

/**
 * @param {any} packed
 * @returns {Promise<any>}
 */
export async function unpack(packed) {
  if (!Array.isArray(packed)) return packed;
  const kind = packed[0];
  const parts = await Promise.all(packed.slice(1).map(unpack));
  const [first, second, third, fourth] = parts;
  switch (kind) {
    case "undefined":
      return undefined;
    case "bigint":
      return BigInt(first);
    case "number":
      return Number(first);
    case "Array":
      return parts;
    case "Set":
      return new Set(parts);
    case "Map":
      return new Map(parts);
    case "Object":
      return Object.fromEntries(parts);
    case "Date":
      return new Date(first);
    case "RegExp":
      return new RegExp(first, second);
    case "ArrayBuffer":
      return toBytes(first).buffer;
    case "Blob":
      return new Blob([first], { type: second });
    case "File":
      return new File([first], third, { type: second, lastModified: fourth });
    case "CryptoKey":
      return crypto.subtle.importKey("jwk", first, second, true, third);
  }
  return new (Reflect.get(globalThis, kind))(toBytes(first).buffer); // a typed array or a DataView
}
