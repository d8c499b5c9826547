// A run's trace. It can be large, so it is fetched only once a step that it lacks is looked at.

import { call } from "./api.js";
import { messageOf, update } from "./ui.js";

export class Trace {
  error = "";
  /** @type {Map<number, import("./types").TracedStep>} */
  #steps = new Map();
  /** The steps that have been sought, and whether that is over. @type {Map<number, boolean>} */
  #sought = new Map();
  #path;

  /** @param {string} path of the run */
  constructor(path) {
    this.#path = path;
  }

  /**
   * Returns a step that has ended: undefined while it is being fetched, and null if the trace has none.
   * @param {number} number
   */
  step(number) {
    if (!this.#steps.has(number) && !this.#sought.has(number)) this.#fetch(number);
    return this.#steps.get(number) ?? (this.#sought.get(number) ? null : undefined);
  }

  /** Forgets a failure, so that the next drawing tries again. */
  retry() {
    this.error = "";
    this.#sought.clear();
  }

  /** @param {number} number */
  async #fetch(number) {
    this.#sought.set(number, false);
    try {
      for (const step of (await call("GET", `${this.#path}/artifacts/TRACE`)).steps) this.#steps.set(step.step, step);
    } catch (error) {
      this.error = messageOf(error);
    }
    this.#sought.set(number, true);
    update();
  }
}
