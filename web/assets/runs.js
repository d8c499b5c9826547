// The list of runs.

import { poll } from "./api.js";
import { again, cancel, hasEnded, remove } from "./commands.js";
import { ago, charge, elapsed, site, tokens } from "./format.js";
import { act, badge, capital, empty, html, iconButton, loading, nothing, problem, segments, valueOf } from "./ui.js";

const PAGE_SIZE = "25";
const STATUSES = Object.fromEntries(
  ["", "running", "waiting", "paused", "queued", "completed", "failed", "cancelled"].map((status) => [status, capital(status || "all")]),
);

/** @type {import("./types").Page} */
export function runs({ signal }) {
  const filter = { status: "", thread_id: "" };
  /** The cursors of the pages that lead to this one. @type {string[]} */
  let trail = [];
  /** @type {import("./api.js").Resource<{runs: import("./types").Run[], next_cursor?: string}>} */
  const list = poll(() => `runs?${new URLSearchParams({ ...filter, limit: PAGE_SIZE, cursor: trail.at(-1) ?? "" })}`, signal);
  const turn = (/** @type {string[]} */ to, /** @type {Partial<typeof filter>} */ change = {}) => {
    trail = to;
    Object.assign(filter, change);
    return list.refresh();
  };

  const row = (/** @type {import("./types").Run} */ run) => html`<tr>
    <td>${badge(run)}</td>
    <td class="main"><a href="#/runs/${run.run_id}">${run.task}</a></td>
    <td class="site">${site(run.url)}</td>
    <td class="number optional">${run.steps ?? run.step}</td>
    <td class="number optional">${tokens(run.usage)}</td>
    <td class="number optional">${charge(run.charge)}</td>
    <td class="number optional">${elapsed(run.created_at, run.ended_at)}</td>
    <td class="number"><time title=${new Date(run.created_at).toLocaleString()}>${ago(run.created_at)}</time></td>
    <td class="actions">
      ${iconButton(hasEnded(run) ? "again" : "stop", hasEnded(run) ? "Run again" : "Cancel", () => (hasEnded(run) ? again(run) : cancel(run).then(list.refresh)))}
      ${iconButton("trash", "Delete", () => remove(run).then(list.refresh))}
    </td>
  </tr>`;

  function table() {
    if (!list.value) return list.error ? nothing : loading();
    if (list.value.runs.length > 0) {
      return html`<table>
        <thead><tr><th>Status</th><th>Task</th><th>Site</th>
          ${["Steps", "Tokens", "Charge", "Time"].map((name) => html`<th class="number optional">${name}</th>`)}
          <th class="number">Started</th><th><span class="unseen">Actions</span></th></tr></thead>
        <tbody>${list.value.runs.map(row)}</tbody>
      </table>`;
    }
    if (filter.status || filter.thread_id || trail.length > 0) return empty("list", "No run matches", "Try another status or thread.");
    return empty("list", "No runs yet", "Runs appear here as they start, whether from this page, a workflow or the command line.",
      html`<a class="button primary" href="#/">Start a run</a>`);
  }

  return () => {
    const next = list.value?.next_cursor;
    return html`<div class="page">
      <h1>Runs</h1>
      <div class="row filters">
        ${segments("Status", STATUSES, filter.status, (status) => turn([], { status }))}
        <input type="search" name="thread" aria-label="Thread" placeholder="Filter by thread_id" @input=${act((event) => turn([], { thread_id: valueOf(event).trim() }))}>
      </div>
      ${problem(list.error)}
      <div class="card flush">${table()}</div>
      ${next || trail.length > 0 ? html`<div class="row end">
        <button ?disabled=${trail.length === 0} @click=${act(() => turn(trail.slice(0, -1)))}>Newer</button>
        <button ?disabled=${!next} @click=${act(() => next === trail.at(-1) || turn([...trail, next ?? ""]))}>Older</button>
      </div>` : nothing}
    </div>`;
  };
}
