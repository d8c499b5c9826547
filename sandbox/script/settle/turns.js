// Waiting for turns of the page's event loop.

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

/** Messages between ports are queued as tasks only after a trip through the browser's pipes, which one of ours also makes. */
const channel = new MessageChannel();

/** Resolves once the tasks that are queued, and those that they queue, have run: a framework's deferred render is one. */
export async function tasksDone() {
  await new Promise((resolve) => {
    channel.port1.addEventListener("message", resolve, { once: true });
    channel.port1.start();
    channel.port2.postMessage(null);
  });
  await scheduler.postTask(() => {}, { priority: "background" });
}

/** Resolves in the next frame, after the callbacks that the page has asked for so far. */
export function nextFrame() {
  return new Promise((resolve) => requestAnimationFrame(resolve));
}

/** Resolves when the page is next idle, likewise. */
export function nextIdleTurn() {
  return new Promise((resolve) => requestIdleCallback(resolve));
}
