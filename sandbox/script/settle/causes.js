// The isolated world's side of causes/causes.page.js.

/**
 * @typedef {object} Causes
 * @property {boolean} frame whether the page has asked for a frame since the last look
 * @property {boolean} idleTurn whether an idle callback that it asked for in this watch has yet to run
 * @property {boolean} observesLayout whether it has an observer that hears of a change only with the next frame
 * @property {Timer[]} timers what was set off and has not ended
 */

/**
 * @typedef {object} Timer
 * @property {"timeout" | "debounce" | "interval" | "answer"} kind
 * @property {number} delay
 * @property {number} ticked the milliseconds that its ticks so far stand for, which is less than its age if it missed some
 */

/** @type {Causes} */
let told = { frame: false, idleTurn: false, observesLayout: false, timers: [] };
performance.addEventListener("porthole-causes", (event) => (told = /** @type {CustomEvent} */ (event).detail));

/** Starts or stops noting what the page sets off. @param {"action" | null} detail */
export function watchCauses(detail) {
  performance.dispatchEvent(new CustomEvent("porthole-watch", { detail }));
}

/** Returns what the page is waiting for. */
export function openCauses() {
  performance.dispatchEvent(new Event("porthole-causes-asked"));
  return told;
}

/** Resolves when one of the timers fires or is cleared. */
export function timerEnded() {
  return new Promise((resolve) => performance.addEventListener("porthole-cause-ended", resolve, { once: true }));
}

/** Has the polls that have outlasted their time count as open for one more round. */
export function recallPolls() {
  performance.dispatchEvent(new Event("porthole-recall"));
}

/** Has the timeouts fire now. */
export function hurryTimers() {
  performance.dispatchEvent(new Event("porthole-hurry"));
}
