// A run's video, which follows its steps. It comes in parts if the browser's size changed; they play as one.

import { still } from "./stage.js";
import { act, empty, html, nothing, update } from "./ui.js";

/** @typedef {import("./story.js").Step} Step */

/** @param {HTMLVideoElement[]} parts */
const lengthOf = (parts) => parts.reduce((sum, { duration }) => sum + (Number.isFinite(duration) ? duration : 0), 0);

export class Video {
  /** Made when the video is first shown, so that nothing is fetched before. @type {HTMLVideoElement[]} */
  #parts = [];
  #shown = 0;
  /** The step that was chosen last, which is sought again as the parts' lengths become known. @type {Step | undefined} */
  #sought;
  #story;

  /** @param {import("./story.js").Story} story */
  constructor(story) {
    this.#story = story;
  }

  get files() {
    return this.#story.done?.artifacts.filter(({ kind }) => kind === "recording") ?? [];
  }

  /** @param {Step | undefined} step */
  seek(step) {
    this.#sought = step;
    if (!step || this.#parts.length === 0) return;
    const time = this.#timeOf(step);
    const index = this.#parts.findLastIndex((part, i) => i === 0 || (part.duration > 0 && this.#startOf(i) <= time));
    this.#show(index, time - this.#startOf(index));
  }

  /**
   * @param {Step | undefined} chosen
   * @param {(step: number) => void} choose
   * @param {unknown} aside
   */
  draw(chosen, choose, aside) {
    if (this.#parts.length === 0) this.#parts = this.files.map(({ url }, index) => this.#load(url, index));
    const part = this.#parts[this.#shown];
    const length = lengthOf(this.#parts);
    const steps = length ? this.#story.steps.slice(1) : [];
    const playing = part.paused ? chosen : steps.findLast((step) => this.#timeOf(step) <= this.#startOf(this.#shown) + part.currentTime);
    const broken = empty("alert", "This browser cannot play the video", "It is AV1 in MP4. Save it from Files, and open it in another player.");
    const count = this.#parts.length;
    return html`${still(playing?.from ?? "", part.error ? broken : part, aside)}
      <div class="row">
        <div class="reel" aria-hidden="true">${steps.map((step) => html`<span class="${step === playing ? "playing" : ""} ${step.failed ? "failed" : ""}"
          title="Step ${step.number}" .style=${`left: ${100 * Math.min(this.#timeOf(step) / length, 1)}%`} @click=${() => choose(step.number)}></span>`)}</div>
        ${count > 1 ? html`<button @click=${act(() => this.#show((this.#shown + 1) % count, 0))}>Part ${this.#shown + 1} of ${count}</button>` : nothing}
      </div>`;
  }

  /**
   * @param {string} src
   * @param {number} index
   */
  #load(src, index) {
    const part = Object.assign(document.createElement("video"), { src, preload: "metadata", controls: true, muted: true, playsInline: true, ariaLabel: "Video of the run" });
    part.ontimeupdate = part.onerror = () => update();
    part.onplay = () => (this.#sought = undefined);
    part.ondurationchange = act(() => this.seek(this.#sought));
    part.onended = () => {
      const next = this.#parts[index + 1];
      if (!next || index !== this.#shown || this.#sought) return;
      this.#show(index + 1, 0);
      update(() => next.play().catch(() => {})); // a person may pause it first
    };
    return part;
  }

  /**
   * @param {number} index
   * @param {number} time within that part
   */
  #show(index, time) {
    this.#shown = index;
    this.#parts[index].currentTime = time;
  }

  /** @param {number} index */
  #startOf(index) {
    return lengthOf(this.#parts.slice(0, index));
  }

  /**
   * Returns when a step's calls began, in the video's seconds. That runs on the wall clock from the browser's opening,
   * which was before the first event of a step and at least the video's length before the run's end.
   * @param {Step} step
   */
  #timeOf(step) {
    const { steps, done } = this.#story;
    const origin = Math.min(steps[0].began, done ? Date.parse(done.time) - 1000 * lengthOf(this.#parts) : Infinity);
    return Math.max(step.began + (step.end?.timings?.model_ms ?? 0) - origin, 0) / 1000;
  }
}
