// The shell: sign-in, the bar at the top, and which screen the address names.

import { access, call, Refusal } from "./api.js";
import { browse } from "./browse.js";
import { manage } from "./manage.js";
import { followMCP, mcpApproval } from "./mcp.js";
import { run } from "./run.js";
import { runs } from "./runs.js";
import { start } from "./start.js";
import { act, empty, html, iconButton, loading, messageOf, mount, nothing, problem, submit, update } from "./ui.js";

/** The screens, by the first part of their address. @type {Record<string, {name: string, page: import("./types").Page}>} */
const SCREENS = {
  "": { name: "Start", page: start },
  runs: { name: "Runs", page: (context) => (context.id ? run : runs)(context) },
  browse: { name: "Browse", page: browse },
  manage: { name: "Manage", page: manage },
};

/** Set while the person is let in. @type {import("./types").Offer | undefined} */
let offer;
/** @type {() => unknown} */
let draw = loading;
let section = "";
let leaving = new AbortController();

/** @param {(signal: AbortSignal) => () => unknown} make */
function show(make) {
  leaving.abort();
  leaving = new AbortController();
  // An empty drawing comes between two screens, so that no field of one lives on in the next.
  const { signal } = leaving;
  const next = make(signal);
  draw = () => nothing;
  update(() => {
    if (!signal.aborted) draw = next;
    update();
  });
}

function route() {
  if (!offer) return;
  const [, first = "", id = ""] = location.hash.split("/");
  section = Object.hasOwn(SCREENS, first) ? first : "";
  document.title = `${SCREENS[section].name} · Porthole`;
  const context = { id: id.replace(/[^\w-]/g, ""), offer };
  show((signal) => SCREENS[section].page({ ...context, signal }));
}

async function enter() {
  try {
    if ((await call("GET", "sign-in")).needed) return askForToken();
    offer = await call("GET", "offer");
    followMCP(Boolean(offer?.mcp));
    route();
  } catch (error) {
    show(() => () => empty("alert", "Porthole cannot be reached", messageOf(error), html`<button @click=${act(enter)}>Try again</button>`));
  }
}

function askForToken() {
  offer = undefined;
  followMCP(false);
  let refused = "";
  const signIn = submit(async ({ token }) => {
    try {
      await call("POST", "sign-in", undefined, { headers: { Authorization: `Bearer ${token.replace(/[^!-~]/g, "")}` } });
      await enter();
    } catch (error) {
      refused = error instanceof Refusal && error.status === 401 ? "That is not one of this service's tokens. Give it without the tenant's name." : messageOf(error);
    }
  });
  show(() => () => html`<form class="card sign-in" @submit=${signIn}>
    <img src="assets/logo.svg" alt="" width="48" height="48">
    <h1>Sign in to Porthole</h1>
    <p>Use a token that the service was started with, or the one that it printed. This browser does not keep it.</p>
    <label class="field"><span>Token</span><input name="token" type="password" autocomplete="off" required autofocus></label>
    ${problem(refused)}
    <button class="primary">Sign in</button>
  </form>`);
}

async function signOut() {
  show(() => loading); // a poll that came after the sign-out would be refused
  followMCP(false);
  await call("POST", "sign-out").catch((error) => {
    enter();
    throw error;
  });
  location.reload(); // which forgets a key in the form too
}

const bar = (/** @type {import("./types").Offer} */ { tenant }) => html`<header class="bar">
  <a class="brand" href="#/" aria-label="Porthole"><img src="assets/logo.svg" alt="" width="24" height="24"><span>Porthole</span></a>
  <nav aria-label="Screens">${Object.entries(SCREENS).map(([path, { name }]) =>
    html`<a href="#/${path}" aria-current=${path === section ? "page" : nothing}>${name}</a>`)}</nav>
  ${tenant && html`<span class="tenant">${tenant}</span>${iconButton("out", "Sign out", signOut)}`}
</header>`;

access.addEventListener("signed-out", () => offer && askForToken());
addEventListener("hashchange", route);
mount(() => html`${offer && bar(offer)}<main>${draw()}${mcpApproval()}</main>`);
enter();
