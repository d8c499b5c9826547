// What stands above a run's browser: its answer, or its question.

import { ago } from "./format.js";
import { act, copy, html, icon, iconButton, nothing, problem, submit } from "./ui.js";

/** @type {Record<string, string>} */
const ENDINGS = {
  "answered": "The task was not achieved", "max-steps": "Stopped at the limit of steps", "budget": "Stopped at its budget",
  "time": "Stopped at the time limit", "stuck": "Stopped going in circles", "error": "Stopped by an error", "cancelled": "Cancelled",
};

/** @param {import("./types").RunEvent} done */
export function outcome({ success, status, stopped_because, final_result, errors, output, unconfirmed_action: write }) {
  return html`<section class="card notice outcome ${success ? "completed" : status === "completed" ? "unfinished" : status}" aria-label="Outcome">
    ${icon(success ? "check" : "alert")}
    <div class="stack" tabindex="0">
      <h2>${success ? "Answer" : ENDINGS[stopped_because]}</h2>
      ${final_result && html`<p class="answer">${final_result}</p>`}
      ${errors && html`<p class="answer error">${errors}</p>`}
      ${write && problem(`This was begun, and its outcome is unknown: ${write.description}, on ${write.host}. Check the site before you run the task again.`)}
      ${output === undefined ? nothing : html`<pre>${JSON.stringify(output, null, 2)}</pre>`}
    </div>
    ${final_result && iconButton("copy", "Copy the answer", () => copy(final_result, "Copied."))}
  </section>`;
}

/**
 * @param {import("./types").Question} question
 * @param {(reply: object) => Promise<unknown>} send
 */
export function question({ id, kind, text, action, expires_at }, send) {
  const approval = kind === "approval";
  const reply = submit(async (values, form) => {
    await send({ question_id: id, text: values.text, approve: approval ? false : undefined });
    form.reset();
  });
  // Enter in the field for a reason refuses: only its own button approves.
  return html`<form class="card notice waiting" aria-label="Question" @submit=${reply}>
    ${icon("person")}
    <div class="stack">
      <h2>${approval ? "The agent needs your approval" : "The agent asks"}</h2>
      <p class="answer" role="alert">${text}</p>
      ${action?.form?.length ? html`<dl class="submission">${action.form.map(({ name, value }) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>` : nothing}
      <div class="row">
        <input name="text" autocomplete="off" ?required=${!approval} aria-label=${approval ? "Reason to refuse" : "Answer"}
          placeholder=${approval ? "A reason, if you refuse" : "Your answer"}>
        ${approval
          ? html`<button>Refuse</button><button type="button" class="primary" @click=${act(() => send({ question_id: id, approve: true }))}>Approve</button>`
          : html`<button class="primary">Answer</button>`}
      </div>
      <small class="muted">${action && `On ${action.url} · `}Expires ${ago(expires_at).replace("just now", "within a minute")}; no answer means no. Meanwhile you can use the page.</small>
    </div>
  </form>`;
}
