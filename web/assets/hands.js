// A person's mouse and keyboard, carried to a browser in the order in which they were used.

import { call } from "./api.js";
import { html, messageOf, nothing, say } from "./ui.js";

/** @typedef {import("./types").Input} Input */

const BUTTONS = ["left", "middle", "right"];
const LARGEST_BATCH = 200;
const LINE_PIXELS = 40;
/** Two presses of Escape this close together give the keyboard back to the dashboard. */
const ESCAPE_MS = 600;

/** @param {MouseEvent | KeyboardEvent} event */
const modifiersOf = (event) => +event.altKey + 2 * +event.ctrlKey + 4 * +event.metaKey + 8 * +event.shiftKey;

export class Hands {
  /** An unseen field, since only a field is given pastes, composed text and a phone's keyboard. */
  keyboard = Object.assign(document.createElement("textarea"), {
    className: "keyboard", ariaLabel: "Keyboard of the page. Press Escape twice to leave it", autocomplete: "off", autocapitalize: "off", spellcheck: false,
  });
  /** Set until all input so far has arrived. @type {Promise<void> | undefined} */
  delivery;
  /** @type {Input[]} */
  #queue = [];
  #usable = false;
  #escaped = -Infinity;
  #path;
  #canvas;
  #tab;

  /**
   * @param {string} path
   * @param {HTMLCanvasElement} canvas as large as the page that it shows
   * @param {() => number | undefined} tab the number of the one that is shown
   */
  constructor(path, canvas, tab) {
    this.#path = path;
    this.#canvas = canvas;
    this.#tab = tab;
    canvas.onmousedown = (event) => this.#press(event);
    canvas.onmousemove = (event) => event.buttons || this.#point("mouse_move", event);
    canvas.oncontextmenu = (event) => this.#usable && event.preventDefault();
    canvas.addEventListener("wheel", (event) => {
      const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
      this.#point("wheel", event, { delta_x: event.deltaX * scale, delta_y: event.deltaY * scale });
    }, { passive: false });
    this.#followFinger();

    this.keyboard.onkeydown = this.keyboard.onkeyup = (event) => this.#key(event);
    this.keyboard.oninput = (event) => /** @type {InputEvent} */ (event).isComposing || this.#passText();
    this.keyboard.addEventListener("compositionend", () => this.#passText());
  }

  /** @param {boolean} usable */
  draw(usable) {
    this.#usable = usable;
    return html`${this.#canvas}${usable ? html`${this.keyboard}<p class="hint">Keys go to the page · <kbd>Esc</kbd> twice to leave</p>` : nothing}`;
  }

  /**
   * Sends what may take long, such as opening an address, without holding up the mouse.
   * @param {Input} input
   */
  command(input) {
    return call("POST", this.#path, { inputs: [{ tab: this.#tab(), ...input }] });
  }

  /** A drag is followed beyond the picture's edge, or its button would stay down. @param {MouseEvent} down */
  #press(down) {
    if (!this.#usable) return;
    const held = new AbortController();
    const button = BUTTONS[down.button];
    this.keyboard.focus({ preventScroll: true });
    this.#point("mouse_down", down, { button, clicks: down.detail });
    addEventListener("mousemove", (move) => this.#point("mouse_move", move, { button }), held);
    addEventListener("mouseup", (up) => {
      held.abort();
      this.#point("mouse_up", up, { button, clicks: down.detail });
    }, held);
  }

  /** A tap arrives as a mouse's press. A swipe scrolls the page. */
  #followFinger() {
    this.#canvas.onpointermove = (event) => {
      const scale = -this.#canvas.width / this.#canvas.clientWidth;
      if (event.pointerType === "touch") this.#point("wheel", event, { buttons: 0, delta_x: event.movementX * scale, delta_y: event.movementY * scale });
    };
  }

  /**
   * @param {string} type
   * @param {MouseEvent} event
   */
  #point(type, event, more = {}) {
    if (!this.#usable) return;
    event.preventDefault();
    const { width, height } = this.#canvas;
    const box = this.#canvas.getBoundingClientRect();
    const scale = Math.max(width / box.width, height / box.height); // the picture is centred in its box
    const x = width / 2 + (event.clientX - box.left - box.width / 2) * scale;
    const y = height / 2 + (event.clientY - box.top - box.height / 2) * scale;
    if (type === "mouse_move" && this.#queue.at(-1)?.type === type) this.#queue.pop();
    this.#send({ type, x, y, buttons: event.buttons, modifiers: modifiersOf(event), ...more });
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const { key, code, keyCode } = event;
    const shortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    const pasting = (shortcut && key.toLowerCase() === "v") || (event.shiftKey && key === "Insert");
    if (pasting || event.isComposing || ["Dead", "Process", "Unidentified"].includes(key)) return; // these arrive as text
    event.preventDefault();
    const down = event.type === "keydown";
    if (down && key === "Escape") {
      if (event.timeStamp - this.#escaped < ESCAPE_MS) return this.#canvas.closest(".stage")?.querySelector("input")?.focus();
      this.#escaped = event.timeStamp;
    }
    const text = down && !shortcut && [...key].length === 1 ? key : "";
    // Whatever made a character, such as AltGr, must not turn it into a shortcut.
    this.#send({ type: down ? "key_down" : "key_up", key, code, key_code: keyCode, text, modifiers: text ? 8 * +event.shiftKey : modifiersOf(event) });
  }

  #passText() {
    if (this.keyboard.value) this.#send({ type: "text", text: this.keyboard.value });
    this.keyboard.value = "";
  }

  /** @param {Input} input */
  #send(input) {
    this.#queue.push({ ...input, tab: this.#tab() });
    this.delivery ??= this.#deliver();
  }

  /** One call is under way at a time, and takes all that has gathered. */
  async #deliver() {
    while (this.#queue.length > 0) {
      await call("POST", this.#path, { inputs: this.#queue.splice(0, LARGEST_BATCH) }).catch((error) => {
        this.#queue = [];
        say(messageOf(error));
      });
    }
    this.delivery = undefined;
  }
}
