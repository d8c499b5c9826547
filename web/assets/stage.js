// A live browser in the page: its tabs, its address and its picture, which a person may be allowed to use.

import { listen } from "./api.js";
import { site } from "./format.js";
import { Hands } from "./hands.js";
import { act, html, icon, iconButton, nothing, submit, update } from "./ui.js";

/** @typedef {import("./types").Tab} Tab */

export class Stage {
  /** Unset until the service has said. @type {import("./types").BrowserWindow | undefined} */
  window;
  /** Whether any frame has been drawn. */
  pictured = false;
  #canvas = Object.assign(document.createElement("canvas"), { role: "img", ariaLabel: "The page as it is now" });
  #address = Object.assign(document.createElement("input"), {
    name: "address", ariaLabel: "Address", placeholder: "Type an address", autocomplete: "off", spellcheck: false,
  });
  /** @type {{jpeg: string, width: number, height: number} | undefined} */
  #waiting;
  #decoding = false;
  #hands;

  /** @param {string} inputPath where a person's input goes */
  constructor(inputPath) {
    this.#hands = new Hands(inputPath, this.#canvas, () => this.tab?.number);
    this.#address.onfocus = () => this.#address.select();
  }

  get tab() {
    return this.window?.tabs.find((tab) => tab.active);
  }

  get #url() {
    return this.tab?.url.replace(/^about:blank$/, "") ?? "";
  }

  /** Resolves when all that the person has done has reached the browser. */
  async delivered() {
    await this.#hands.delivery;
  }

  /**
   * Shows a live stream until the signal ends.
   * @param {string} address
   * @param {AbortSignal} signal
   */
  watch(address, signal) {
    listen(address, signal, ({ window, frame }) => {
      if (frame) return this.#show(frame);
      const typing = document.activeElement === this.#address && this.#address.value !== this.#url;
      this.window = window;
      if (!typing) this.#address.value = this.#url;
      update();
    });
  }

  /** Draws the newest frame, and skips any that came while another was decoded. @param {{jpeg: string, width: number, height: number}} frame */
  async #show(frame) {
    this.#waiting = frame;
    if (this.#decoding) return;
    for (this.#decoding = true; this.#waiting; ) {
      const { jpeg, width, height } = this.#waiting;
      this.#waiting = undefined;
      const picture = Object.assign(new Image(), { src: `data:image/jpeg;base64,${jpeg}` });
      await picture.decode().then(() => {
        Object.assign(this.#canvas, { width, height });
        this.#canvas.getContext("2d")?.drawImage(picture, 0, 0, width, height);
      }, () => {}); // a broken frame leaves the one before
      if (!this.pictured) update();
      this.pictured = true;
    }
    this.#decoding = false;
  }

  /**
   * @param {object} options
   * @param {boolean} options.usable whether the person may use it
   * @param {unknown} [options.aside] controls to put beside the address
   * @param {(tab: Tab) => unknown} [options.tabExtra] controls to put on each tab
   */
  draw({ usable, aside, tabExtra }) {
    const command = (/** @type {string} */ type, more = {}) => this.#hands.command({ type, ...more });
    const { tabs = [], dialog } = this.window ?? {};
    this.#address.readOnly = !usable;
    const go = (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      if (!usable || !this.#address.value.trim()) return;
      this.#hands.keyboard.focus();
      act(() => command("navigate", { text: this.#address.value }))(event);
    };
    const name = (/** @type {Tab} */ tab) => (tab.url === "about:blank" ? "New tab" : tab.title || site(tab.url));
    return html`<section class="stage ${usable ? "usable" : ""}" aria-label="Browser">
      ${usable || tabs.length > 1 ? html`<div class="tabs">
        ${tabs.map((tab) => html`<div class="tab ${tab.active ? "active" : ""}">
          <button aria-current=${tab.active} ?disabled=${!usable} @click=${act(() => command("select_tab", { tab: tab.number }))}>${name(tab)}</button>
          ${tabExtra?.(tab)}
          ${usable ? iconButton("close", `Close ${name(tab)}`, () => command("close_tab", { tab: tab.number })) : nothing}
        </div>`)}
        ${usable ? iconButton("plus", "New tab", () => command("new_tab").then(() => this.#address.focus())) : nothing}
      </div>` : nothing}
      <div class="toolbar">
        ${usable ? html`${iconButton("back", "Back", () => command("back"))}${iconButton("forward", "Forward", () => command("forward"))}
          ${iconButton("reload", "Reload", () => command("reload"))}` : nothing}
        <form class="address" @submit=${go}>${icon("globe")}${this.#address}</form>
        ${aside}
      </div>
      <div class="screen">
        ${this.pictured ? this.#hands.draw(usable) : html`<p class="awaited">Waiting for the browser…</p>`}
        ${dialog && html`<form class="card page-dialog" aria-label="The page's question" @submit=${submit(({ text = "" }) => command("accept", { text }))}>
          <strong>The page asks</strong><p>${dialog.message}</p>
          ${usable ? html`${dialog.kind === "prompt" ? html`<input name="text" aria-label="Answer" autocomplete="off" value=${dialog.default}>` : nothing}
            <div class="row end"><button type="button" @click=${act(() => command("dismiss"))}>Cancel</button><button class="primary">OK</button></div>` : nothing}
        </form>`}
      </div>
    </section>`;
  }
}

/**
 * A picture or a video in the same frame as a live browser.
 * @param {string} address
 * @param {unknown} content
 * @param {unknown} [aside]
 */
export const still = (address, content, aside) => html`<section class="stage" aria-label="Browser">
  <div class="toolbar"><div class="address">${icon("globe")}<span>${address}</span></div>${aside}</div>
  <div class="screen">${content}</div>
</section>`;
