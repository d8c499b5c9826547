// What the service keeps for runs: profiles, routines and secrets.

import { call, poll } from "./api.js";
import { openBrowser } from "./browse.js";
import { ago, bytes, count, deed } from "./format.js";
import { confirmed, empty, html, iconButton, loading, nothing, problem, say, submit } from "./ui.js";

/** The parts of the screen. Each is made with the signal that ends it, and returns what draws it. */
const SECTIONS = [profiles, routines, secrets];

/** @type {import("./types").Page} */
export function manage({ signal }) {
  const sections = SECTIONS.map((make) => make(signal));
  return () => html`<div class="page narrow"><h1>Manage</h1>${sections.map((draw) => draw())}</div>`;
}

/**
 * A table of named things, each of which can be deleted.
 * @template {{name: string, updated_at: string}} T
 * @param {AbortSignal} signal
 * @param {object} about
 * @param {string} about.path under /operator/, which is also the list's name in the reply
 * @param {string} about.title
 * @param {unknown} about.lead
 * @param {unknown} about.none what stands in for an empty table
 * @param {Record<string, (item: T) => unknown>} about.columns
 * @param {(item: T) => unknown} [about.actions]
 * @param {(refresh: () => Promise<void>) => unknown} [about.footer]
 */
function shelf(signal, { path, title, lead, none, columns, actions, footer }) {
  /** @type {import("./api.js").Resource<Record<string, T[] | null>>} */
  const list = poll(() => path, signal, 5000);

  /** @param {string} name */
  async function erase(name) {
    if (!(await confirmed(`Delete “${name}” for good?`, "Delete"))) return;
    await call("DELETE", `${path}/${encodeURIComponent(name)}`);
    await list.refresh();
  }

  const table = (/** @type {T[]} */ items) => html`<table>
    <thead><tr><th>Name</th>${Object.keys(columns).map((name) => html`<th>${name}</th>`)}
      <th class="number">Updated</th><th><span class="unseen">Actions</span></th></tr></thead>
    <tbody>${items.map((item) => html`<tr>
      <td class="main">${item.name}</td>${Object.values(columns).map((cell) => html`<td class="site">${cell(item)}</td>`)}
      <td class="number">${ago(item.updated_at)}</td>
      <td class="actions">${actions?.(item)}${iconButton("trash", `Delete ${item.name}`, () => erase(item.name))}</td>
    </tr>`)}</tbody>
  </table>`;

  return () => {
    const items = list.value?.[path];
    return html`<section class="stack shelf" aria-label=${title}>
      <div><h2>${title}</h2><p class="muted">${lead}</p></div>
      ${problem(list.error)}
      <div class="card flush">${items?.length ? table(items) : list.value ? none : list.error ? nothing : loading()}${footer?.(list.refresh)}</div>
    </section>`;
  };
}

/** @param {AbortSignal} signal */
function profiles(signal) {
  return shelf(signal, {
    path: "profiles",
    title: "Profiles",
    lead: html`Saved logins. A run begins with one by naming it in <code>profile</code>.`,
    none: empty("person", "No profiles yet", "Sign in to a site by hand, and save the login.", html`<a class="button" href="#/browse">Go to Browse</a>`),
    columns: { Size: (/** @type {import("./types").Profile} */ profile) => bytes(profile.size) },
    actions: ({ name }) => iconButton("globe", `Open ${name} in Browse`, () => openBrowser(name)),
  });
}

/** @param {AbortSignal} signal */
function routines(signal) {
  /** The one whose steps are shown. @type {import("./types").Routine | undefined} */
  let read;
  const steps = (/** @type {import("./types").Routine} */ { name, task, steps: calls }) => html`<div class="stack adder">
    <div class="row"><h3 class="what">${name}</h3>${iconButton("close", "Hide the steps", () => (read = undefined))}</div>
    <p class="answer muted">${task}</p>
    <ol class="stack routine">${calls?.map((step) => html`<li class="row"><span class="index">${step.turn}</span><b>${deed(step).verb}</b>
      <span class="answer">${deed(step).detail}</span>${step.replayable ? nothing : html`<span class="tag">asks the model</span>`}</li>`)}</ol>
  </div>`;
  return shelf(signal, {
    path: "routines",
    title: "Routines",
    lead: html`A request that names a <code>routine</code> is learnt once, and then replayed without the model wherever the page is as it was.`,
    none: empty("again", "No routines yet"),
    columns: {
      "Site": (/** @type {import("./types").Routine} */ routine) => (routine.damaged ? "Damaged; to be learnt again" : routine.site),
      "Runs": (routine) => count(routine.runs),
      "Saved": (routine) => `${count(routine.calls_saved)} model ${routine.calls_saved === 1 ? "call" : "calls"}, ${count(routine.tokens_saved)} tokens`,
    },
    actions: ({ name }) => iconButton("list", `Show the steps of ${name}`, async () => (read = await call("GET", `routines/${encodeURIComponent(name)}`))),
    footer: () => read && steps(read),
  });
}

/** @param {AbortSignal} signal */
function secrets(signal) {
  const keep = (/** @type {() => Promise<void>} */ refresh) => submit(async ({ name, kind, value, domains }, form) => {
    await call("PUT", `secrets/${encodeURIComponent(name.trim())}`, { [kind]: value, domains });
    form.reset();
    say("Kept. It cannot be read back.");
    await refresh();
  });
  return shelf(signal, {
    path: "secrets",
    title: "Secrets",
    lead: html`The agent types these without ever seeing them. A request names one as <code>"secrets": {"PASSWORD": {"ref": "name"}}</code>.`,
    none: empty("key", "No secrets yet"),
    columns: {
      Kind: (/** @type {import("./types").Secret} */ secret) => (secret.kind === "totp" ? "TOTP seed" : "Text"),
      Domains: (secret) => secret.domains?.join(", ") || "The request's",
    },
    footer: (refresh) => html`<form class="fields adder" @submit=${keep(refresh)}>
      <label class="field"><span>Name</span><input name="name" required autocomplete="off" placeholder="shop-password"></label>
      <label class="field"><span>Domains where it may be typed</span><input name="domains" autocomplete="off" placeholder="shop.example.com"></label>
      <label class="field"><span>Kind</span><select name="kind"><option value="value">Text</option><option value="totp">TOTP seed</option></select></label>
      <label class="field"><span>Value</span><input name="value" type="password" required autocomplete="new-password"></label>
      <div class="row end"><button class="primary">Keep the secret</button></div>
    </form>`,
  });
}
