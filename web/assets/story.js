// A run as its events tell it, gathered into steps.

import { listen } from "./api.js";
import { update } from "./ui.js";

/** @typedef {import("./types").RunEvent} RunEvent */

/**
 * @typedef {object} Step
 * @property {number} number 0 holds what came before the first turn
 * @property {number} began
 * @property {string} from the address at its beginning
 * @property {RunEvent[]} events its thoughts, actions, addresses and errors
 * @property {RunEvent} [end]
 * @property {boolean} [failed]
 */

/** How many events fill the timeline, and how long their pictures and trace get before the earlier events are asked for. */
const LAST_EVENTS = 250;
const FIRST_LOOK_MS = 200;

export class Story {
  /** Every step has the place of its number. @type {Step[]} */
  steps = [];
  status = "running";
  url = "";
  usage = { prompt_tokens: 0, completion_tokens: 0, cached_prompt_tokens: 0 };
  /** @type {RunEvent | undefined} */
  start;
  /** @type {RunEvent | undefined} */
  done;
  /** @type {import("./types").Question | undefined} */
  question;
  connected = true;
  #seq = 0;
  #ended = new AbortController();

  /**
   * Reads a run's events to their end.
   * @param {string} address
   * @param {AbortSignal} signal
   * @param {() => void} [drawn] runs after each drawing that an event causes
   */
  constructor(address, signal, drawn) {
    /** Ends with the run, or with the screen. */
    this.going = AbortSignal.any([signal, this.#ended.signal]);
    listen(address, this.going, (event) => {
      this.#add(event);
      update(drawn);
    }, (connected) => {
      this.connected = connected;
      update();
    });
  }

  /**
   * Reads a run. Of a long one that has ended, the last steps are drawn first, and the earlier ones come after that.
   * @param {import("./types").Run} run
   * @param {AbortSignal} signal
   * @param {() => void} drawn
   */
  static of({ run_id, seq, ended_at }, signal, drawn) {
    const address = `operator/runs/${run_id}/events`;
    if (!ended_at || seq <= LAST_EVENTS) return new Story(address, signal, drawn);
    const story = new Story(`${address}?last_event_id=${run_id}:${seq - LAST_EVENTS}`, signal, drawn);
    story.going.addEventListener("abort", () => setTimeout(() => {
      const whole = new Story(address, signal);
      whole.going.addEventListener("abort", () => {
        story.steps = whole.steps;
        update(drawn);
      });
    }, FIRST_LOOK_MS));
    return story;
  }

  /** @param {RunEvent} event */
  #add(event) {
    if (event.seq <= this.#seq) return; // the stream began again
    this.#seq = event.seq;
    if (event.type === "start") this.start = event;
    else if (event.type === "status" || event.type === "done") ({ status: this.status, question: this.question } = event);
    else this.#addToStep(event);
    this.url = event.url ?? this.url;
    if (event.type === "done") {
      this.done = event;
      this.usage = event.usage ?? this.usage;
      this.#ended.abort();
    }
  }

  /** @param {RunEvent} event */
  #addToStep(event) {
    const time = Date.parse(event.time);
    while (this.steps.length <= event.step) this.steps.push({ number: this.steps.length, began: time, from: this.url, events: [] });
    const step = this.steps[event.step];
    step.failed ||= event.type === "error";
    if (event.type !== "step") {
      // An action is reported when it ends, after the addresses that it led to. It reads better ahead of them.
      const began = time - event.duration_ms;
      const led = event.type === "action" ? step.events.findIndex((other) => other.type === "url" && Date.parse(other.time) >= began) : -1;
      step.events.splice(led < 0 ? step.events.length : led, 0, event);
      return;
    }
    step.end = event;
    if (event.timings) step.began = time - total(event.timings);
    this.usage.prompt_tokens += event.usage?.prompt_tokens ?? 0;
    this.usage.completion_tokens += event.usage?.completion_tokens ?? 0;
  }

  /** Returns the latest screenshot as of a step's end. */
  pictureAfter(number = Infinity) {
    return this.steps.findLast((step) => step.number <= number && step.end?.screenshot)?.end?.screenshot;
  }
}

/** @param {import("./types").Timings} timings */
export const total = (timings) => timings.model_ms + timings.browser_ms + timings.waiting_ms;
