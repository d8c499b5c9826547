// Drawing. Screens keep plain state and call update(); the whole page is then drawn again, and lit-html changes only
// what differs. Every value in a template is set as text or as an attribute, never as markup.

import { html, nothing, render, svg } from "../third_party/lit-html.js";
import { ICONS } from "./icons.js";

export { html, nothing, svg };

/** @type {() => unknown} */
let root = () => nothing;
/** What is to follow the drawing that is due. Null while none is. @type {Set<() => void> | null} */
let due = null;
let notice = "";
let noticeTimer = 0;

/** @param {() => unknown} draw the page's body */
export function mount(draw) {
  root = draw;
  update();
}

/**
 * Draws the page before the next frame.
 * @param {() => void} [then] runs once that is done
 */
export function update(then) {
  if (!due) requestAnimationFrame(paint);
  due ??= new Set();
  if (then) due.add(then);
}

function paint() {
  const following = due ?? [];
  due = null;
  render(html`${root()}<div class="toast" role="status">${notice && html`<p>${notice}</p>`}</div>`, document.body);
  for (const then of following) then();
}

/** @param {string} words to show for a few seconds */
export function say(words) {
  notice = words;
  clearTimeout(noticeTimer);
  if (words) noticeTimer = setTimeout(say, 3000 + 40 * words.length, "");
  update();
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error)).replace(/^[a-z]+(?= )/, capital);

/** @param {string} words */
export const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/**
 * Makes a listener that draws the page afterwards, and shows its failure.
 * @param {(event: Event) => unknown} work
 */
export const act = (work) => async (/** @type {Event} */ event) => {
  try {
    await work(event);
  } catch (error) {
    say(messageOf(error));
  }
  update();
};

/**
 * Makes a listener for a form, which is not sent again while the work goes on.
 * @param {(values: Record<string, string>, form: HTMLFormElement) => unknown} work
 */
export const submit = (work) =>
  act(async (event) => {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.currentTarget);
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await work(/** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form))), form);
    } finally {
      form.ariaBusy = null;
    }
  });

/** @param {Event} event of a field */
export const valueOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget).value;

/**
 * Asks before something that cannot be undone.
 * @param {string} question
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function confirmed(question, verb) {
  const dialog = document.documentElement.appendChild(document.createElement("dialog"));
  dialog.ariaLabel = verb;
  render(html`<form method="dialog"><p>${question}</p>
    <div class="row end"><button>Keep it</button><button class="danger" value="yes">${verb}</button></div></form>`, dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

/**
 * @param {string} text
 * @param {string} done what to say afterwards
 */
export async function copy(text, done) {
  if (!navigator.clipboard) throw new Error("Browsers let a page copy only over https or on localhost.");
  await navigator.clipboard.writeText(text);
  say(done);
}

/** @param {keyof typeof ICONS} name */
export const icon = (name) => html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

/**
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {(event: Event) => unknown} work
 */
export const iconButton = (name, label, work, disabled = false) =>
  html`<button type="button" class="quiet square" title=${label} aria-label=${label} ?disabled=${disabled} @click=${act(work)}>${icon(name)}</button>`;

/**
 * Fills a place that has nothing to show, and says why.
 * @param {keyof typeof ICONS} name
 * @param {string} title
 * @param {unknown} [words]
 * @param {unknown} [action]
 */
export const empty = (name, title, words, action) =>
  html`<div class="empty"><span class="emblem">${icon(name)}</span><h2>${title}</h2>${words && html`<p>${words}</p>`}${action}</div>`;

export const loading = () => html`<div class="skeleton" role="status" aria-label="Loading"><i></i><i></i><i></i><i></i></div>`;

/** @param {string} words */
export const problem = (words) => (words ? html`<p class="problem" role="alert">${icon("alert")}<span>${words}</span></p>` : nothing);

/**
 * A row of buttons of which one is chosen.
 * @param {string} label
 * @param {Record<string, string>} choices names by value
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export const segments = (label, choices, chosen, choose, look = "segments") =>
  html`<div class=${look} role="group" aria-label=${label}>${Object.entries(choices).map(([value, name]) =>
    html`<button type="button" aria-pressed=${value === chosen} @click=${act(() => choose(value))}>${name}</button>`)}</div>`;

/** @param {{status: string, success?: boolean}} run */
export function badge({ status, success }) {
  const shown = status === "completed" && success === false ? "unfinished" : status;
  return html`<span class="badge ${shown}">${capital(shown)}</span>`;
}
