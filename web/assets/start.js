import { follow } from "./follow.js";

const form = document.forms[0];
const token = /** @type {HTMLInputElement} */ (document.querySelector("#token"));
const problem = /** @type {HTMLElement} */ (document.querySelector("[role=alert]"));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));

/** @type {EventSource | undefined} */
let source;

/**
 * Makes a call that answers with a run, and follows that run.
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function show(path, options) {
  try {
    const response = await fetch(path, { ...options, headers: token.value ? { Authorization: `Bearer ${token.value}` } : {} });
    const run = await response.json();
    problem.textContent = run.error?.message ?? "";
    if (!response.ok) return;
    history.replaceState(null, "", `#/runs/${run.run_id}`);
    source?.close();
    source = follow(run.events_url, main);
  } catch (error) {
    problem.textContent = `The service did not answer: ${error}`;
  }
}

function showNamedRun() {
  const [, id] = /^#\/runs\/([\w-]+)$/.exec(location.hash) ?? [];
  if (id) show(`operator/runs/${id}`);
}

form.onsubmit = (event) => {
  event.preventDefault();
  show("operator/runs", { method: "POST", body: new FormData(form) });
};
token.onchange = window.onhashchange = showNamedRun;
showNamedRun();
