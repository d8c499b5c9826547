// Runs in the page's own world, to learn what an isolated one cannot: which timers, frames and answers the page waits for.
// It speaks with settle/causes.js by events on `performance`, which both worlds share and document.open() leaves alone.

import { debouncing, dispatch, hurry, noteQuestion, noteTask, noteTimer, open, recallPolls, release, watch, watchingAction } from "./ledger.js";
import { afterCall, afterMethod, afterNew, beforeCallback, callingThrough, duringMethod } from "./wrap.js";

const { CustomEvent, performance } = window;

window.setTimeout = afterCall(setTimeout, (id, args) => noteTimer(id, args, false));
window.setInterval = afterCall(setInterval, (id, args) => noteTimer(id, args, true));
window.clearTimeout = afterCall(clearTimeout, (_, [id]) => release(id));
window.clearInterval = afterCall(clearInterval, (_, [id]) => release(id));

let frame = false;
window.requestAnimationFrame = afterCall(requestAnimationFrame, () => (frame = true));

// Chromium may put off one idle callback and run the next, so that one of ours proves nothing about the page's.
/** @type {Set<number>} */
const idlers = new Set();
const whenIdle = afterCall(beforeCallback(requestIdleCallback, (id) => idlers.delete(id)), (id) => idlers.add(id));
window.requestIdleCallback = whenIdle;
window.cancelIdleCallback = afterCall(cancelIdleCallback, (_, [id]) => idlers.delete(id));

// A page that was there first may have taken the name.
if (Object.prototype.toString.call(window.scheduler) === "[object Scheduler]") {
  afterMethod(scheduler, "postTask", (_, [callback, options]) => {
    noteTask(callback, options?.delay);
    if (options?.priority === "background") whenIdle(() => {}); // nothing else comes after all such tasks
  });
}

// A page that was there before this script may have made some already.
let observesLayout = document.readyState !== "loading";
window.IntersectionObserver = afterNew(IntersectionObserver, () => (observesLayout = true));
window.ResizeObserver = afterNew(callingThrough(ResizeObserver, debouncing), () => (observesLayout = true));

/**
 * @param {EventTarget} target
 * @param {string[]} types the events of which one is the answer
 * @param {() => void} answered
 */
function answeredBy(target, types, answered) {
  for (const type of types) target.addEventListener(type, answered, { once: true });
}

window.Worker = afterNew(Worker, (worker) => {
  let answers = true; // one that only listens is waited for once
  worker.addEventListener("message", () => (answers = true));
  const ask = () => {
    if (answers && watchingAction()) answeredBy(worker, ["message", "error"], noteQuestion("worker", () => (answers = false)));
  };
  afterMethod(worker, "postMessage", ask);
  ask(); // one that an action starts may speak first
});

window.FileReader = afterNew(FileReader, (reader) => {
  for (const name of ["readAsArrayBuffer", "readAsDataURL", "readAsText"]) {
    afterMethod(reader, name, () => answeredBy(reader, ["loadend"], noteQuestion("file")));
  }
});

afterMethod(indexedDB, "open", (/** @type {IDBOpenDBRequest} */ request) => {
  answeredBy(request, ["success", "error", "blocked"], noteQuestion("database"));
  request.addEventListener("success", () => {
    afterMethod(request.result, "transaction", (work) => answeredBy(work, ["complete", "abort"], noteQuestion("database")));
  });
});

if (isSecureContext) {
  for (const name of ["decrypt", "deriveBits", "deriveKey", "digest", "encrypt", "generateKey", "sign", "verify"]) {
    duringMethod(crypto.subtle, name, () => noteQuestion("cryptography"));
  }
  for (const name of ["read", "readText", "write", "writeText"]) duringMethod(navigator.clipboard, name, () => noteQuestion("clipboard"));
}

performance.addEventListener("porthole-watch", (event) => {
  watch(/** @type {CustomEvent} */ (event).detail);
  frame = false;
  idlers.clear();
});
performance.addEventListener("porthole-hurry", hurry);
performance.addEventListener("porthole-recall", recallPolls);
performance.addEventListener("porthole-causes-asked", () => {
  dispatch(new CustomEvent("porthole-causes", { detail: { frame, idleTurn: idlers.size > 0, observesLayout, timers: open() } }));
  frame = false;
});
