// An errand reads or writes all that one origin has stored. It runs in a blank document of that origin: the top one,
// or a frame for what the origin keeps apart under another site.

import { readDatabases, writeDatabase } from "./databases.js";

/**
 * @typedef {{frame?: string, write?: string, limit: number}} Errand
 * @typedef {{data?: string, tooLarge?: boolean, error?: string}} Outcome data is empty if nothing is stored
 */

/** A frame shares its process with a page's own, which a dialog or a script may hold. */
const framePatience = 15_000;

class TooLarge extends Error {}

/** @param {number} limit */
async function read(limit) {
  const keys = Array.from({ length: localStorage.length }, (_, i) => localStorage.key(i) ?? "");
  const local = keys.map((key) => [key, localStorage.getItem(key)]);
  const databases = await readDatabases((record) => {
    if ((limit -= JSON.stringify(record).length) < 0) throw new TooLarge();
  });
  return local.length + databases.length > 0 ? JSON.stringify({ local, databases }) : "";
}

/** @param {string} data */
async function write(data) {
  const { local, databases } = JSON.parse(data);
  for (const [key, value] of local) localStorage.setItem(key, value);
  await Promise.all(databases.map(writeDatabase));
  return "";
}

/**
 * @param {Errand} errand
 * @returns {Promise<Outcome>}
 */
function runHere(errand) {
  return (errand.write ? write(errand.write) : read(errand.limit)).then(
    (data) => ({ data }),
    (error) => ({ error: String(error), tooLarge: error instanceof TooLarge }),
  );
}

/**
 * @param {Errand} errand
 * @returns {Promise<Outcome>}
 */
function runInFrame(errand) {
  return new Promise((resolve) => {
    const frame = Object.assign(document.createElement("iframe"), { src: errand.frame });
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = (answer) => resolve(answer.data);
    frame.onload = () => frame.contentWindow?.postMessage(errand, "*", [port2]);
    setTimeout(resolve, framePatience, { error: "its frame did not answer" });
    (document.documentElement ?? document).append(frame);
  });
}

/** @param {Errand[]} errands */
export function run(errands) {
  return Promise.all(errands.map((errand) => (errand.frame ? runInFrame(errand) : runHere(errand))));
}

onmessage = async ({ data, ports }) => ports[0].postMessage(await runHere(data));
