// The account of the short timers that a page has set in answer to an action, and of the answers that it waits for.

/**
 * How long a timer may be, and how much time timers that come round again may take in all, in milliseconds.
 * A clock or a poll that starts with the page is common, so a load is the less patient.
 */
const LIMITS = { action: { delay: 1000, repeats: 500 }, load: { delay: 999, repeats: 40 } };
/** What a repeat costs at least, as nested timers are clamped to it. */
const CLAMP = 4;
/** The longest timer that may be polling for something else. */
const POLL = 250;
const MAX_ORIGINS = 500;
/** A function that has been given this many different delays works them out, as a clock or a poll with jitter does. */
const VARIED = 3;

// Taken before the page's scripts run, which may replace any of them.
const { setTimeout: set, clearTimeout: clear, performance, Event } = window;
const { apply } = Reflect;
const source = Function.prototype.toString;
const now = performance.now.bind(performance);
export const dispatch = performance.dispatchEvent.bind(performance);

/**
 * @typedef {object} Awaited
 * @property {import("../settle/causes.js").Timer["kind"]} kind
 * @property {number} delay
 * @property {number} ticked
 * @property {boolean} [spent] it has come round for too long to be waited for
 * @property {number} shadow the timer of ours that follows it
 * @property {() => void} [ended] what that calls
 * @property {() => void} [fire] does now what the page's timer would do later, and clears that
 */

/** @type {keyof typeof LIMITS | null} */
let watching = "load";
/** @type {Map<number, Awaited>} By the id of the page's timer. Tasks and answers count down from -1. */
const awaited = new Map();
let lastOwnId = 0;
/** @type {"timeout" | "debounce"} */
let timeoutKind = "timeout";
/** @type {Map<string, number>} By their origin, which is a delay and a callback: timers that have fired in this watch, with the time their repeats took. */
const fired = new Map();
/** @type {Map<string, {count: number, at: number}>} Likewise, timers that the page sets unprompted. */
const unprompted = new Map();
/** @type {WeakMap<Function, Set<number>>} The first delays that each function was given. */
const delays = new WeakMap();

/** Opens a new account, or only closes the last. @param {"action" | null} what */
export function watch(what) {
  watching = what;
  for (const { shadow } of awaited.values()) clear(shadow);
  awaited.clear();
  fired.clear();
}

/** Whether an action is being watched, and not a load or nothing. */
export function watchingAction() {
  return watching === "action";
}

/** Lists what is still open. */
export function open() {
  return [...awaited.values()].filter(({ spent }) => !spent).map(({ kind, delay, ticked }) => ({ kind, delay, ticked }));
}

/** Waits for one more round of the timers that were given up on, since they may be polling for what has just come. */
export function recallPolls() {
  for (const timer of awaited.values()) {
    if (timer.spent && timer.kind === "interval") { // its shadow may have fallen behind, and be about to end
      clear(timer.shadow);
      timer.shadow = set(/** @type {() => void} */ (timer.ended), timer.delay);
    }
    timer.spent = false;
  }
}

/** Calls a page's answer to a change of size. A timeout that it sets only waits for the changes to stop. @param {() => void} call */
export function debouncing(call) {
  timeoutKind = "debounce";
  try {
    call();
  } finally {
    timeoutKind = "timeout";
  }
}

/** Fires the timeouts now, in their order and each in a task of its own. */
export function hurry() {
  for (const [id, timer] of [...awaited].sort(([, a], [, b]) => a.delay - b.delay)) {
    if (timer.fire) set(() => awaited.has(id) && timer.fire?.());
  }
}

/**
 * Notes a timer that the page has just set.
 * @param {number} id
 * @param {any[]} args those of setTimeout or setInterval
 * @param {boolean} repeats
 */
export function noteTimer(id, [callback, wanted, ...args], repeats) {
  const delay = typeof wanted === "object" ? 0 : Math.max(wanted | 0, 0);
  if (delay > LIMITS[watching ?? "action"].delay || (repeats && watching !== "action")) return;
  const callable = typeof callback === "function";
  const code = callable ? apply(source, callback, []) : `${callback}`;
  const origin = `${callable && varies(callback, delay) ? "varied" : delay} ${code.length} ${code.slice(0, 100)}`;
  let ticked = 0;

  const ended = () => {
    ticked += Math.max(delay, CLAMP);
    if (!fired.has(origin)) fired.set(origin, 0);
    release(id);
    if (repeats) track();
  };
  const fire = () => {
    clear(id);
    ended();
    apply(callback, window, args);
  };
  const track = () => {
    const spent = !follows(origin, delay);
    if (spent && !(watchingAction() && delay <= POLL && (repeats || fired.has(origin)))) return;
    const timer = { delay, ticked, spent, ended, shadow: set(ended, delay) };
    awaited.set(id, repeats ? { ...timer, kind: "interval" } : { ...timer, kind: timeoutKind, fire: callable && !spent ? fire : undefined });
  };
  track();
}

/**
 * Notes a task that the page has just posted. It counts as a timer of code in a string, which cannot be hurried either.
 * @param {unknown} callback
 * @param {unknown} delay
 */
export function noteTask(callback, delay) {
  if (typeof callback === "function") noteTimer(--lastOwnId, [apply(source, callback, []), delay], false);
}

/**
 * Notes that the page waits for an answer, for as long as the longest timer. It returns the function that tells of it.
 * @param {string} origin
 * @param {() => void} [onSilence]
 */
export function noteQuestion(origin, onSilence) {
  const id = --lastOwnId;
  if (watching && follows(origin, 0)) {
    const { delay } = LIMITS[watching];
    awaited.set(id, { kind: "answer", delay, ticked: 0, shadow: set(() => (release(id), onSilence?.()), delay) });
  }
  return () => release(id);
}

/** Strikes a timer out. @param {number} id */
export function release(id) {
  const timer = awaited.get(id);
  if (!timer) return;
  clear(timer.shadow);
  awaited.delete(id);
  dispatch(new Event("porthole-cause-ended"));
}

/** Notes a function's delay, and reports whether it has had too many to be known by one. @param {Function} callback @param {number} delay */
function varies(callback, delay) {
  const given = delays.get(callback) ?? new Set();
  if (given.size < VARIED) delays.set(callback, given.add(delay));
  return given.size === VARIED;
}

/** Whether a timer of this origin follows from the action. @param {string} origin @param {number} delay */
function follows(origin, delay) {
  if (!watching) {
    noteUnprompted(origin, 1);
    return false;
  }
  const habit = unprompted.get(origin);
  const answersInput = window.event?.isTrusted && window.event instanceof UIEvent;
  if (habit && habit.count > 1 && now() - habit.at < delay + 1000 && !answersInput) {
    habit.at = now();
    return false;
  }
  const spent = fired.get(origin);
  if (spent === undefined) return true;
  const total = spent + Math.max(delay, CLAMP);
  fired.set(origin, total);
  if (total > LIMITS[watching].repeats) noteUnprompted(origin, 2);
  return total <= LIMITS[watching].repeats;
}

/** @param {string} origin @param {number} count */
function noteUnprompted(origin, count) {
  if (unprompted.size > MAX_ORIGINS) unprompted.clear();
  unprompted.set(origin, { count: (unprompted.get(origin)?.count ?? 0) + count, at: now() });
}
