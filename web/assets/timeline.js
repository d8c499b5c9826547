// The steps of a run, as they come.

import { deed, duration } from "./format.js";
import { total } from "./story.js";
import { act, html, icon, nothing, update } from "./ui.js";

/** How many of the latest steps are drawn until the person asks for the rest. */
const RECENT = 50;
/** A list that is scrolled this close to its end, in pixels, follows new steps. */
const NEAR_END = 40;

const ACTIVITIES = { queued: "Waiting for a free browser", paused: "Paused", waiting: "Waiting for you", running: "Working" };

export class Timeline {
  #whole = false;
  #following = true;
  #story;
  #choose;

  /**
   * @param {import("./story.js").Story} story
   * @param {(step: number) => void} choose
   */
  constructor(story, choose) {
    this.#story = story;
    this.#choose = choose;
  }

  /** Scrolls to the newest step, unless the person has scrolled away. */
  keepUp() {
    const list = document.querySelector(".steps");
    if (list && this.#following) list.scrollTop = list.scrollHeight;
  }

  /** @param {number} number */
  reveal(number) {
    this.#whole ||= number < this.#story.steps.length - RECENT;
    update(() => {
      const step = document.getElementById(`step-${number}`);
      if (document.activeElement?.closest(".steps")) step?.focus();
      else step?.scrollIntoView(/** @type {ScrollIntoViewOptions} */ ({ block: "nearest", container: "nearest" }));
    });
  }

  /** @param {number | undefined} chosen */
  draw(chosen) {
    const { steps, done, status } = this.#story;
    const all = steps.filter((step) => step.events.length > 0 || step.end);
    const shown = this.#whole ? all : all.slice(-RECENT);
    const scrolled = (/** @type {Event} */ { currentTarget }) => {
      const list = /** @type {Element} */ (currentTarget);
      this.#following = list.scrollHeight - list.scrollTop - list.clientHeight < NEAR_END;
    };
    const arrow = (/** @type {KeyboardEvent} */ event) => {
      const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      const next = by && all[all.findIndex((step) => `step-${step.number}` === document.activeElement?.id) + by];
      if (!next) return;
      event.preventDefault();
      this.#choose(next.number);
    };
    const tabStop = shown.some((step) => step.number === chosen) ? chosen : shown.at(-1)?.number;
    return html`<div class="steps" @scroll=${scrolled} @keydown=${arrow}>
      ${shown.length < all.length ? html`<button class="quiet earlier" @click=${act(() => (this.#whole = true))}>Show ${all.length - shown.length} earlier steps</button>` : nothing}
      ${shown.map((step) => html`<button class="step ${step.failed ? "failed" : ""}" id="step-${step.number}" aria-current=${step.number === chosen}
        tabindex=${step.number === tabStop ? 0 : -1} @click=${() => this.#choose(step.number)}>
        <span class="index">${step.number || icon("play")}</span>
        <span class="lines">${step.events.map(line)}</span>
        <span class="took">${step.end?.timings && duration(total(step.end.timings))}${step.end?.replayed ? html`<em>replayed</em>` : nothing}</span>
      </button>`)}
      ${done ? nothing : html`<p class="activity ${status}">${/** @type {Record<string, string>} */ (ACTIVITIES)[status]}</p>`}
      ${done && all.length === 0 ? html`<p class="muted earlier">The run ended before its first step.</p>` : nothing}
    </div>`;
  }
}

/** @param {import("./types").RunEvent} event */
function line(event) {
  switch (event.type) {
    case "thoughts":
      return html`<span class="thought">${event.thoughts}</span>`;
    case "url":
      return html`<span class="line" title=${event.url}>${icon("globe")}<span>${event.title || event.url}</span></span>`;
    case "error":
      return html`<span class="line error">${icon("alert")}<span>${event.errors}</span></span>`;
    case "action": {
      const { verb, detail } = deed(event);
      // A result that names the element says more than its reference does.
      const words = (event.ok && event.tool === "browser-interact" && /"[^"]+"(?= @e\d)/.exec(event.result)?.[0]) || detail;
      return html`<span class="line ${event.ok ? "ok" : "error"}">${icon(event.ok ? "check" : "close")}<span><b>${verb}</b> ${words}</span></span>`;
    }
    default:
      return nothing;
  }
}
