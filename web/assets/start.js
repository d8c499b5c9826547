// The form that starts a run.

import { call, poll, Refusal } from "./api.js";
import { asCurl, draft, field, isSet, request, toolPicker } from "./request.js";
import { act, copy, html, icon, loading, messageOf, nothing, problem, submit, update, valueOf } from "./ui.js";

/** @typedef {import("./types").Schema} Schema */

/** The folded fields, by subject. Any other field of the API's schema goes under the last. */
const GROUPS = {
  "Pages and logins": /^(start_url|allowed_domains|restrictions|profile|save_profile|secrets|files)$/,
  "Limits": /^(max_|timeout$)/,
  "Model and answer": /^(base_url|fallback_model|llm_|use_vision|output_schema)/,
  "People": /^(interactive|approve_|reply_)/,
  "Browser": /^(browser|enable_recording|keep_open|continue_from)/,
  "Workflow": /./,
};
/** Fields that have a place of their own, or no meaning here. */
const UNFOLDED = ["task", "model", "api_key", "tools", "detach", "copilotModel"];

/** @param {string} path of a call that starts a run */
export async function launch(path, /** @type {unknown} */ body = undefined) {
  location.hash = `#/runs/${(await call("POST", path, body)).run_id}`;
}

/** @type {import("./types").Page} */
export function start({ signal, offer }) {
  /** @type {Record<string, Schema> | undefined} */
  let schema;
  /** @type {Record<string, string[]>} */
  let models = {};
  let refused = "";
  /** @type {import("./api.js").Resource<{profiles: import("./types").Profile[] | null}>} */
  const saved = poll(() => "profiles", signal, 60_000);
  const read = (/** @type {string} */ address) => fetch(address).then((response) => response.json());
  Promise.all([read("openapi.json"), read("assets/models.json")])
    .then(([api, names]) => ([schema, models] = [api.components.schemas.Request.properties, names]), (error) => (refused = messageOf(error)))
    .finally(update);

  const send = submit(async (_, form) => {
    try {
      await launch("runs", request());
    } catch (error) {
      refused = messageOf(error);
      if (error instanceof Refusal) reveal(form.elements.namedItem(error.field) ?? form.elements.namedItem(error.field.split(/[.[]/)[0]));
    }
  });

  /** @param {string} model */
  function needs(model) {
    const provider = offer.providers.find(({ name }) => name === model.split("/")[0]);
    if (model === offer.model ? offer.ready : provider?.served) return provider?.variable ? "Uses the server's key" : "Needs no key";
    if (provider?.variable) return `Needs ${provider.variable}`;
    return provider?.name === "custom" ? "Needs base_url, under Model and answer" : "";
  }

  const suggestions = () => [...new Set([offer.model, ...offer.providers.flatMap(({ name }) => (models[name] ?? []).map((model) => `${name}/${model}`))])];

  return () => html`<div class="page narrow">
    <h1>What should the browser do?</h1>
    <p class="lead">Say it in plain words. You can watch each step, and take over at any time.</p>
    <form class="card task-form" @submit=${send} @keydown=${sendOnShortcut}>
      <textarea name="task" aria-label="Task" rows="4" required .value=${draft.task ?? ""} @input=${keep("task")}
        placeholder="Find the three newest releases on https://go.dev/dl and list their dates"></textarea>
      <div class="fields">
        <label class="field"><span>Model</span>
          <input name="model" list="models" placeholder=${offer.model} autocomplete="off" spellcheck="false" .value=${draft.model ?? ""} @input=${keep("model")}>
          <small>${needs(String(draft.model || offer.model).trim())}</small></label>
        <label class="field"><span>API key</span>
          <input name="api_key" type="password" autocomplete="off" .value=${draft.api_key ?? ""} @input=${keep("api_key")}>
          <small>Sent with the request, and never stored in this browser</small></label>
      </div>
      <datalist id="models">${suggestions().map((model) => html`<option value=${model} label=${needs(model)}></option>`)}</datalist>
      <datalist id="profile-choices">${saved.value?.profiles?.map(({ name }) => html`<option value=${name}></option>`)}</datalist>
      <div class="folds">${schema ? folds(schema, offer) : refused ? nothing : loading()}</div>
      ${problem(refused)}
      <div class="row end">
        <button type="button" @click=${act(() => copy(asCurl(offer), "Copied, without any key or secret."))}>${icon("copy")}Copy as curl</button>
        <button class="primary">${icon("play")}Start the run</button>
      </div>
    </form>
    ${offer.demo ? html`<form class="card demo" @submit=${submit(() => launch("demo"))}>
      <div><h2>No key at hand?</h2><p>Watch a real browser buy a lantern from a bundled shop. A script stands in for the model.</p></div>
      <button class=${offer.ready ? "" : "primary"}>Run the demo</button>
    </form>` : nothing}
  </div>`;
}

/** @param {string} name */
const keep = (name) => act((event) => (draft[name] = valueOf(event)));

/** @param {KeyboardEvent} event */
function sendOnShortcut(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) /** @type {HTMLFormElement} */ (event.currentTarget).requestSubmit();
}

/** @param {unknown} control that a refusal names */
function reveal(control) {
  if (!(control instanceof HTMLElement)) return;
  control.closest("details")?.setAttribute("open", "");
  control.focus();
}

/**
 * @param {Record<string, Schema>} schema
 * @param {import("./types").Offer} offer
 */
function folds(schema, offer) {
  const fields = Object.entries(schema).filter(([name]) => !UNFOLDED.includes(name)).flatMap(([name, shape]) =>
    name === "browser" ? Object.entries(shape.properties ?? {}).map(([member, inner]) => ({ name: `${name}.${member}`, shape: inner })) : [{ name, shape }]);
  const grouped = Object.groupBy(fields, ({ name }) => Object.entries(GROUPS).find(([, names]) => names.test(name))?.[0] ?? "");
  const fold = (/** @type {string} */ title, /** @type {string[]} */ names, /** @type {unknown} */ content) => {
    const set = names.filter(isSet).length;
    return html`<details><summary>${title}${set ? html`<span class="count">${set} set</span>` : nothing}</summary>${content}</details>`;
  };
  return [
    ...Object.keys(GROUPS).map((title) => {
      const members = grouped[title] ?? [];
      return fold(title, members.map(({ name }) => name), html`<div class="fields">${members.map(({ name, shape }) => field(name, shape))}</div>`);
    }),
    fold("Tools", ["tools"], toolPicker(offer.tools)),
  ];
}
