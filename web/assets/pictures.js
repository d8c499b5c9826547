// A step's screenshots, with the targets of its calls marked.

import { still } from "./stage.js";
import { empty, html, nothing, svg, update } from "./ui.js";

/** @typedef {import("./story.js").Step} Step */

export class Pictures {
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
  }

  /**
   * A screenshot is taken after its step's calls, so their targets are marked on the one before.
   * @param {Step | undefined} step
   * @param {boolean} before
   * @param {unknown} aside
   */
  draw(step, before, aside) {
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
}

/**
 * @param {import("./types").Box} box
 * @param {number} number of the call in its step
 */
const mark = ({ x, y, width, height }, number) => svg`<g transform="translate(${x - 4} ${y - 4})">
  <rect width=${width + 8} height=${height + 8} rx="8" /><g transform="translate(${x < 40 ? width + 26 : -18} ${height / 2 + 4})"><circle r="14" /><text y="6">${number}</text></g></g>`;
