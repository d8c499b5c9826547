// The Browse pane: browsers with no task.

import { call, poll } from "./api.js";
import { mcpPanel, robot } from "./mcp.js";
import { Stage } from "./stage.js";
import { confirmed, empty, html, icon, iconButton, loading, nothing, problem, say, submit } from "./ui.js";

/** @typedef {import("./types").Browser} Browser */

/** @param {string} profile to begin with, or "" */
export async function openBrowser(profile) {
  location.hash = `#/browse/${(await call("POST", "browsers", { profile })).id}`;
}

/** @type {import("./types").Page} */
export function browse({ id, signal }) {
  /** @type {import("./api.js").Resource<{browsers: Browser[]}>} */
  const list = poll(() => "browsers", signal);
  /** @type {import("./api.js").Resource<{profiles: import("./types").Profile[] | null}>} */
  const saved = poll(() => "profiles", signal, 60_000);
  /** @type {{id: string, stage: Stage, leaving: AbortController} | undefined} */
  let watched;

  /** @param {Browser | undefined} browser */
  function watch(browser) {
    if (watched?.id === browser?.id) return;
    watched?.leaving.abort();
    watched = browser && { id: browser.id, stage: new Stage(`browsers/${browser.id}/input`), leaving: new AbortController() };
    watched?.stage.watch(`operator/browsers/${watched.id}/live`, AbortSignal.any([signal, watched.leaving.signal]));
  }

  /** @param {Browser} browser */
  async function close(browser) {
    await call("DELETE", `browsers/${browser.id}`);
    await list.refresh();
  }

  /** @param {Browser} browser */
  const save = (browser) => submit(async (values) => {
    const profile = values.profile.trim();
    const taken = profile !== browser.profile && saved.value?.profiles?.some(({ name }) => name === profile);
    if (taken && !(await confirmed(`There is a profile named “${profile}”. Replace it with this browser's login?`, "Replace"))) return;
    await watched?.stage.delivered();
    await call("POST", `browsers/${browser.id}/profile`, { profile });
    say(`Saved. A run that names the profile “${profile}” begins signed in.`);
    await saved.refresh();
  });

  const opener = (look = "") => html`<form class="stack opener" @submit=${submit(({ profile = "" }) => openBrowser(profile))}>
    ${saved.value?.profiles?.length ? html`<select name="profile" aria-label="Profile to begin with"><option value="">No profile</option>
      ${saved.value.profiles.map(({ name }) => html`<option value=${name}>${name}</option>`)}</select>` : nothing}
    <button class=${look}>${icon("plus")}Open a browser</button>
  </form>`;

  /** @param {Browser | undefined} browser */
  function pane(browser) {
    if (browser && watched) return watched.stage.draw({ usable: true, tabExtra: robot(browser) });
    if (!list.value) return list.error ? nothing : loading();
    return html`<div class="card">${empty("globe", "A browser with no task",
      "Sign in to a site by hand, and save the login as a profile. Runs that name the profile then begin signed in.", opener("primary"))}</div>`;
  }

  return () => {
    const browsers = list.value?.browsers ?? [];
    const current = browsers.find((browser) => browser.id === id) ?? browsers.at(-1);
    watch(current);
    return html`<div class="browse">
      <div class="stack side">
        <h1>Browse</h1>
        ${current && html`<section class="card stack" aria-label="Browsers">
          <ul class="browsers">${browsers.map((browser) => html`<li class=${browser === current ? "active" : ""}>
            <a href="#/browse/${browser.id}" aria-current=${browser === current}>${icon("globe")}<span class="what">${browser.name}</span></a>
            ${iconButton("close", `Close ${browser.name}`, () => close(browser))}</li>`)}</ul>
          ${opener()}
        </section>`}
        ${current?.kind === "person" ? html`<form class="card stack" @submit=${save(current)}>
          <label class="field"><span>Save this login as a profile</span>
            <input name="profile" required maxlength="255" autocomplete="off" placeholder="Its name" value=${current.profile ?? ""}>
            <small>Its cookies and storage are sealed on the server. A browser closes after 15 minutes without input.</small></label>
          <button class="primary">Save profile</button>
        </form>` : nothing}
        ${mcpPanel()}
      </div>
      <div class="stack">${problem(list.error)}${pane(current)}</div>
    </div>`;
  };
}
