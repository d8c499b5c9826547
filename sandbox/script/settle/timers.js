// The isolated world's side of timers.page.js.

let delays = "";
performance.addEventListener("porthole-timers", (event) => {
  delays = String(/** @type {CustomEvent} */ (event).detail);
});

/** Starts or stops noting the page's timers. @param {"action" | null} detail */
export function watchTimers(detail) {
  performance.dispatchEvent(new CustomEvent("porthole-watch", { detail }));
}

/** The delays of the timers that were set off and have not fired. */
export function awaitedTimers() {
  performance.dispatchEvent(new Event("porthole-timers-asked"));
  return delays.split(" ").filter(Boolean).map(Number);
}

/** Resolves when one of them fires or is cleared. */
export function timerEnded() {
  return new Promise((resolve) => performance.addEventListener("porthole-timer-ended", resolve, { once: true }));
}
