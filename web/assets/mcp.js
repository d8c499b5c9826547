// A person's controls over MCP clients: the switch, the robot on each tab, and approval of writes.

import { call } from "./api.js";
import { act, html, icon, iconButton, nothing, submit, update, valueOf } from "./ui.js";

/**
 * @typedef {{host: string, client?: string}} Grant
 * @typedef {{id: string, client: string, action: import("./types").Write}} Approval
 * @typedef {{version: number, enabled: boolean, clients: {id: string, name: string}[], grants: Grant[], approvals: Approval[]}} State
 */

const RETRY_MS = 1500;
const HOST_NAMES = new Map([["loopback", "localhost"], ["*", "Any host"]]);

/** Unset unless MCP is served. @type {State | undefined} */
let state;
let following = new AbortController();
let wanted = false;
/** The client that the person has chosen to share tabs with. */
let chosen = "";

/**
 * Starts or stops following the controls. The service asks for approval here only while they are followed, so a
 * hidden page does not.
 * @param {boolean} on
 */
export async function followMCP(on) {
  wanted = on;
  following.abort();
  const { signal } = (following = new AbortController());
  if (!on) state = undefined;
  while (on && !document.hidden && !signal.aborted) {
    try {
      state = await call("GET", `mcp?version=${state?.version ?? 0}`, undefined, { signal });
      update();
    } catch {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}
document.addEventListener("visibilitychange", () => followMCP(wanted));

/** @param {string | undefined} id */
const clientName = (id) => state?.clients.find((client) => client.id === id)?.name ?? "An MCP client";

/** @param {Approval} approval */
function question({ id, client, action }) {
  const decide = (/** @type {boolean} */ approve) => act(() => call("POST", `mcp/approvals/${id}`, { approve }));
  return html`<section class="card stack mcp-approval" role="alert">
    <h2>${clientName(client)} wants to make changes on ${action.host}</h2>
    <p>It would begin with: ${action.description}</p>
    ${action.form?.length ? html`<dl>${action.form.map(({ name, value }) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>` : nothing}
    <div class="row end"><button @click=${decide(false)}>Decline</button><button class="primary" @click=${decide(true)}>Allow</button></div>
  </section>`;
}

/** The oldest write that waits for a person, for any screen. */
export const mcpApproval = () => (state?.approvals.length ? question(state.approvals[0]) : nothing);

/**
 * Makes the robot toggle for the tabs of one browser.
 * @param {import("./types").Browser} browser
 */
export const robot = (browser) => (/** @type {import("./types").Tab} */ tab) => {
  if (!state) return nothing;
  const { clients } = state;
  const client = clients.length > 1 ? (clients.find(({ id }) => id === chosen) ?? clients[0]).id : "";
  const toggle = () => call("PUT", `browsers/${browser.id}/tabs/${tab.number}/robot`, { enabled: tab.private, client });
  return html`<button type="button" class="quiet square robot" aria-pressed=${!tab.private} aria-label="MCP may use tab ${tab.number}"
    title=${tab.private ? "Closed to MCP clients" : `Open to an MCP client${browser.kind === "person" ? ", until it leaves this site" : ""}`} @click=${act(toggle)}>${icon("robot")}</button>`;
};

/** @param {Grant} grant */
function granted({ host, client = "" }) {
  const name = HOST_NAMES.get(host) ?? host;
  const revoke = () => call("DELETE", `mcp/grants/${encodeURIComponent(host)}?client=${client}`);
  return html`<li><span class="what" title=${name}>${name} ${client && html`<small>for ${clientName(client)}</small>`}</span>${iconButton("close", `Revoke ${name}`, revoke)}</li>`;
}

const allow = submit(async ({ host }, form) => {
  await call("POST", "mcp/grants", { host });
  form.reset();
});

/** @param {State["clients"]} clients */
function connected(clients) {
  if (clients.length === 0) return html`<p>None is connected. Give yours the address <code>${new URL("mcp", location.href).href}</code></p>`;
  if (clients.length === 1) return html`<p>${clients[0].name} is connected. It can use only the tabs whose robot is on.</p>`;
  return html`<label class="field"><span>${clients.length} are connected. Share your own tabs with</span>
    <select @change=${(/** @type {Event} */ event) => (chosen = valueOf(event))}>
      ${clients.map(({ id, name }) => html`<option value=${id} .selected=${id === chosen}>${name}</option>`)}
    </select></label>`;
}

/** The switch, the clients and the grants. */
export function mcpPanel() {
  if (!state) return nothing;
  const { enabled, clients, grants } = state;
  return html`<section class="card stack mcp" aria-label="MCP">
    <div class="row"><h2>MCP clients</h2>
      <button role="switch" aria-checked=${enabled} aria-label="MCP tools" @click=${act(() => call("PUT", "mcp", { enabled: !enabled }))}></button></div>
    ${enabled ? connected(clients) : html`<p>Switched off: every call is refused.</p>`}
    <h2>Where they may click and type</h2>
    ${grants.length ? html`<ul>${grants.map(granted)}</ul>` : html`<p>Nowhere without asking you.</p>`}
    <form class="row" @submit=${allow}><input name="host" aria-label="Host" placeholder="example.com" autocomplete="off" required><button>Add</button></form>
  </section>`;
}
