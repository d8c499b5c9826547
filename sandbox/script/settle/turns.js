// Waiting for turns of the page's event loop, and learning which of them the page has asked for.

/** Whether callbacks run at all. Where a sandbox forbids scripts, not even ours do. */
export function scripted() {
  return !matchMedia("(scripting: none)").matches;
}

/**
 * Waits for a promise, but no longer than the given milliseconds.
 * @param {Promise<unknown>} promise
 * @param {number} patience
 * @returns {Promise<boolean>} whether it came in time
 */
export function within(promise, patience) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, patience, false);
    const came = () => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(came, came);
  });
}

/** Resolves once the tasks that are queued, and those that they queue, have run: a framework's deferred render is one. */
export async function tasksDone() {
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  port1.close();
  await /** @type {any} */ (globalThis).scheduler.postTask(() => {}, { priority: "background" });
}

/**
 * Callbacks that a page asks for by a function such as requestAnimationFrame.
 * Their ids count up across worlds, so a gap between two of ours shows that the page asked for one.
 */
class Callbacks {
  #last = 0;
  #asked = false;
  #request;
  #cancel;

  /** @param {(callback: () => void) => number} request @param {(id: number) => void} cancel */
  constructor(request, cancel) {
    this.#request = request;
    this.#cancel = cancel;
  }

  /** @param {() => void} callback */
  #ask(callback) {
    const id = this.#request(callback);
    this.#asked ||= id > this.#last + 1;
    this.#last = id;
    return id;
  }

  /** Whether the page has asked for one since this was last called. */
  wanted() {
    this.#cancel(this.#ask(() => {}));
    const asked = this.#asked;
    this.#asked = false;
    return asked;
  }

  /** Resolves after those that the page has asked for so far. @returns {Promise<void>} */
  next() {
    return new Promise((resolve) => this.#ask(() => resolve()));
  }
}

export const frames = new Callbacks(
  (callback) => requestAnimationFrame(callback),
  (id) => cancelAnimationFrame(id),
);

export const idleTurns = new Callbacks(
  (callback) => requestIdleCallback(callback),
  (id) => cancelIdleCallback(id),
);
