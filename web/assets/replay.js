// What a run's browser showed: a step's screenshots, and the video.

import { still } from "./stage.js";
import { empty, html, nothing, svg, update } from "./ui.js";

/** @typedef {import("./story.js").Step} Step */

export class Replay {
  #video = Object.assign(document.createElement("video"), { controls: true, muted: true, playsInline: true, ariaLabel: "Video of the run" });
  #part = 0;
  /** The size of the screenshot that was loaded last. */
  #size = { width: 0, height: 0 };
  #story;
  #trace;

  /**
   * @param {import("./story.js").Story} story
   * @param {import("./trace.js").Trace} trace
   */
  constructor(story, trace) {
    this.#story = story;
    this.#trace = trace;
    this.#video.ondurationchange = this.#video.ontimeupdate = this.#video.onerror = () => update();
  }

  get videos() {
    return this.#story.done?.artifacts.filter(({ kind }) => kind === "recording") ?? [];
  }

  /**
   * Returns when a step's calls began, in the video's seconds. That runs on the wall clock from the browser's opening,
   * which was before the first event of a step and at least the video's length before the run's end.
   * @param {Step} step
   */
  #timeOf(step) {
    const { steps, done } = this.#story;
    const length = Number.isFinite(this.#video.duration) ? 1000 * this.#video.duration : 0;
    const origin = Math.min(steps[0].began, done ? Date.parse(done.time) - length : Infinity);
    return Math.max(step.began + (step.end?.timings?.model_ms ?? 0) - origin, 0) / 1000;
  }

  /** @param {Step} step */
  seek(step) {
    if (this.#part === 0) this.#video.currentTime = this.#timeOf(step);
  }

  /**
   * A screenshot is taken after its step's calls, so their targets are marked on the one before.
   * @param {Step | undefined} step
   * @param {boolean} before
   * @param {unknown} aside
   */
  picture(step, before, aside) {
    const earlier = step && before ? this.#story.pictureAfter(step.number - 1) : undefined;
    const source = earlier ?? (step && this.#story.pictureAfter(step.number));
    if (!step || !source) {
      const why = "One is taken after each step, unless the request switches enable_recording off.";
      return still(this.#story.url, empty("picture", "No screenshot", why), aside);
    }
    const stayed = !step.events.some(({ type }) => type === "url");
    const calls = before && step.end && (earlier || stayed) ? this.#trace.step(step.number)?.calls : [];
    const { width, height } = this.#size;
    const loaded = (/** @type {Event} */ event) => {
      const { naturalWidth, naturalHeight } = /** @type {HTMLImageElement} */ (event.target);
      this.#size = { width: naturalWidth, height: naturalHeight };
      update();
    };
    return still((earlier ? step.from : (step.end ?? step.events.at(-1))?.url) ?? "", html`
      <img src=${source} alt="The page ${earlier ? "before" : "after"} step ${step.number}" @load=${loaded}>
      <svg class="marks" viewBox=${width ? `0 0 ${width} ${height}` : nothing} aria-hidden="true">${calls?.map(({ target }, i) => target?.box && mark(target.box, i + 1))}</svg>
      ${before && !earlier ? html`<p class="hint">No screenshot comes before the first step. This is the page after it.</p>` : nothing}`, aside);
  }

  /**
   * @param {Step | undefined} chosen
   * @param {(step: number) => void} choose
   * @param {unknown} aside
   */
  video(chosen, choose, aside) {
    const video = this.#video;
    const { url } = this.videos[this.#part];
    if (video.getAttribute("src") !== url) video.src = url;
    const steps = this.#part === 0 && video.duration ? this.#story.steps.slice(1) : [];
    const playing = video.paused ? chosen : steps.findLast((step) => this.#timeOf(step) <= video.currentTime);
    const broken = empty("alert", "This browser cannot play the video", "It is AV1 in MP4. Save it from Files, and open it in another player.");
    const nextPart = () => {
      this.#part = (this.#part + 1) % this.videos.length;
      update();
    };
    return html`${still(playing?.from ?? "", video.error ? broken : video, aside)}
      <div class="row">
        <div class="reel" aria-hidden="true">${steps.map((step) => html`<span class="${step === playing ? "playing" : ""} ${step.failed ? "failed" : ""}"
          title="Step ${step.number}" .style=${`left: ${100 * Math.min(this.#timeOf(step) / video.duration, 1)}%`} @click=${() => choose(step.number)}></span>`)}</div>
        ${this.videos.length > 1 ? html`<button @click=${nextPart}>Part ${this.#part + 1} of ${this.videos.length}</button>` : nothing}
      </div>`;
  }
}

/**
 * @param {import("./types").Box} box
 * @param {number} number of the call in its step
 */
const mark = ({ x, y, width, height }, number) => svg`<g transform="translate(${x - 4} ${y - 4})">
  <rect width=${width + 8} height=${height + 8} rx="8" /><g transform="translate(${x < 40 ? width + 26 : -18} ${height / 2 + 4})"><circle r="14" /><text y="6">${number}</text></g></g>`;
