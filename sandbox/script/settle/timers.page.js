// Notes the short timers that a page sets in answer to an action, which an isolated world cannot see.
// It notes messages to workers and work in IndexedDB too, as timers that end with the answer. No prototype is touched.
// The timer functions get transparent proxies; callbacks, delays and results pass through untouched.
// It speaks with timers.js by events on `performance`, which both worlds share and document.open() leaves alone.
(() => {
  /**
   * How long a timer may be, and how much time timers that come round again may take in all, in milliseconds.
   * A clock or a poll that starts with the page is common, so a load is the less patient.
   */
  const LIMITS = { action: { delay: 1000, repeats: 500 }, load: { delay: 999, repeats: 40 } };
  /** What a repeat costs at least, as nested timers are clamped to it. */
  const CLAMP = 4;
  const MAX_KINDS = 500;

  const { setTimeout: set, clearTimeout: clear, performance, CustomEvent, Event } = window;
  const { apply } = Reflect;
  const source = Function.prototype.toString;
  const now = performance.now.bind(performance);
  const dispatch = performance.dispatchEvent.bind(performance);

  /** @type {keyof typeof LIMITS | null} */
  let watching = "load";
  /** @type {Map<number, {delay: number, shadow: number}>} Awaited timers by id, each with the one of ours that follows it. */
  const awaited = new Map();
  /** @type {Map<string, number>} Kinds of timer that have fired in this watch, with the time their repeats took. */
  const fired = new Map();
  /** @type {Map<string, {count: number, at: number}>} Kinds of timer that the page sets unprompted. */
  const unprompted = new Map();

  /** @param {string} kind @param {number} count */
  function noteUnprompted(kind, count) {
    if (unprompted.size > MAX_KINDS) unprompted.clear();
    unprompted.set(kind, { count: (unprompted.get(kind)?.count ?? 0) + count, at: now() });
  }

  /** Whether a timer of this kind follows from the action. @param {string} kind @param {number} delay */
  function follows(kind, delay) {
    if (!watching) {
      noteUnprompted(kind, 1);
      return false;
    }
    const habit = unprompted.get(kind);
    const answersInput = window.event?.isTrusted && window.event instanceof UIEvent;
    if (habit && habit.count > 1 && now() - habit.at < delay + 1000 && !answersInput) {
      habit.at = now();
      return false;
    }
    const spent = fired.get(kind);
    if (spent === undefined) return true;
    const total = spent + Math.max(delay, CLAMP);
    fired.set(kind, total);
    if (total > LIMITS[watching].repeats) noteUnprompted(kind, 2);
    return total <= LIMITS[watching].repeats;
  }

  /** @param {number} id @param {string} kind @param {number} delay @param {boolean} repeats */
  function track(id, kind, delay, repeats) {
    if (!follows(kind, delay)) return;
    const shadow = set(() => {
      if (!fired.has(kind)) fired.set(kind, 0);
      release(id);
      if (repeats) track(id, kind, delay, true);
    }, delay);
    awaited.set(id, { delay, shadow });
  }

  /** @param {number} id */
  function release(id) {
    const timer = awaited.get(id);
    if (!timer) return;
    clear(timer.shadow);
    awaited.delete(id);
    dispatch(new Event("porthole-timer-ended"));
  }

  /** @template {Function} F @param {F} native @param {boolean} repeats @returns {F} */
  const noting = (native, repeats) =>
    new Proxy(native, {
      apply(target, self, args) {
        const id = apply(target, self, args);
        const [callback, wanted] = args;
        const delay = typeof wanted === "object" ? 0 : Math.max(wanted | 0, 0);
        if (delay <= LIMITS[watching ?? "action"].delay && !(repeats && watching !== "action")) {
          const code = typeof callback === "function" ? apply(source, callback, []) : `${callback}`;
          track(id, `${delay} ${code.length} ${code.slice(0, 100)}`, delay, repeats);
        }
        return id;
      },
    });

  /** @template {Function} F @param {F} native @returns {F} */
  const releasing = (native) =>
    new Proxy(native, {
      apply(target, self, args) {
        release(args[0]);
        return apply(target, self, args);
      },
    });

  window.setTimeout = noting(window.setTimeout, false);
  window.setInterval = noting(window.setInterval, true);
  window.clearTimeout = releasing(window.clearTimeout);
  window.clearInterval = releasing(window.clearInterval);

  /** Ids of awaited answers count down, and so are never a timer's. */
  let lastAnswer = 0;

  /**
   * Awaits one of some events, for as long as the longest timer.
   * @param {EventTarget} target
   * @param {string[]} types
   * @param {string} kind
   * @param {() => void} [onSilence]
   */
  function expect(target, types, kind, onSilence) {
    if (!watching) return;
    const id = --lastAnswer;
    const { delay } = LIMITS[watching];
    if (!follows(kind, 0)) return;
    const shadow = set(() => (release(id), onSilence?.()), delay);
    awaited.set(id, { delay, shadow });
    for (const type of types) target.addEventListener(type, () => release(id), { once: true });
  }

  /**
   * Gives one object a method of its own, which calls the inherited one and shows the result.
   * @param {object} object
   * @param {string} name
   * @param {(result: any) => void} then
   */
  function follow(object, name, then) {
    const value = new Proxy(Reflect.get(object, name), {
      apply(_, self, args) {
        const result = apply(Object.getPrototypeOf(object)[name], self, args);
        then(result);
        return result;
      },
    });
    Object.defineProperty(object, name, { value, writable: true, configurable: true });
  }

  window.Worker = new Proxy(window.Worker, {
    construct(target, args, kind) {
      const worker = /** @type {Worker} */ (Reflect.construct(target, args, kind));
      let answers = true; // one that only listens is waited for once
      worker.addEventListener("message", () => (answers = true));
      follow(worker, "postMessage", () => answers && watching === "action" && expect(worker, ["message", "error"], "worker", () => (answers = false)));
      return worker;
    },
  });
  follow(indexedDB, "open", (/** @type {IDBOpenDBRequest} */ request) => {
    expect(request, ["success", "error", "blocked"], "database");
    request.addEventListener("success", () => follow(request.result, "transaction", (work) => expect(work, ["complete", "abort"], "database")));
  });

  performance.addEventListener("porthole-watch", (event) => {
    watching = /** @type {CustomEvent} */ (event).detail;
    for (const { shadow } of awaited.values()) clear(shadow);
    awaited.clear();
    fired.clear();
  });
  performance.addEventListener("porthole-timers-asked", () => {
    let delays = "";
    for (const { delay } of awaited.values()) delays += `${delay} `;
    dispatch(new CustomEvent("porthole-timers", { detail: delays }));
  });
})();
