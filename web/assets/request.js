// The request that a person is writing, and its fields as drawn from the API's schema.

import { act, html, iconButton, nothing, valueOf } from "./ui.js";

/**
 * What has been entered, by field; `browser.locale` names a member. It lives in this page's memory and nowhere else.
 * Values stay as they were typed, since the service reads "25", lists by lines, and JSON as text.
 * @type {Record<string, unknown>}
 */
export const draft = {};

/** Fields that may hold a credential. */
const CREDENTIALS = ["api_key", "secrets", "webhook_secret", "browser.http_auth", "browser.proxy"];

const entered = () => Object.entries(draft).filter(([, value]) => value !== "" && value !== undefined);

/** @param {[string, unknown][]} fields */
function nested(fields) {
  /** @type {Record<string, any>} */
  const body = {};
  for (const [name, value] of fields) {
    const [outer, inner] = name.split(".");
    body[outer] = inner ? { ...body[outer], [inner]: value } : value;
  }
  return body;
}

export const request = () => nested(entered());

/**
 * Replaces the draft with an earlier request, and returns the withheld fields that are still lacking.
 * They stay as they were entered if the draft was that very task.
 * @param {Record<string, unknown>} earlier
 * @param {string[]} withheld
 */
export function refill({ browser = {}, ...earlier }, withheld) {
  const kept = String(draft.task).trim() === earlier.task ? entered().filter(([name]) => withheld.includes(name)) : [];
  const members = Object.entries(/** @type {object} */ (browser)).map(([name, value]) => [`browser.${name}`, value]);
  for (const name of Object.keys(draft)) delete draft[name];
  for (const [name, value] of [...Object.entries(earlier), ...members]) draft[name] = name === "tools" ? value : asTyped(value);
  Object.assign(draft, Object.fromEntries(kept));
  return withheld.filter((name) => !kept.some(([other]) => other === name));
}

/** @param {unknown} value */
const asTyped = (value) => (Array.isArray(value) ? value.join("\n") : typeof value === "object" ? JSON.stringify(value) : value);

/** @param {string} name */
export const isSet = (name) => entered().some(([other]) => other === name);

/**
 * Writes the request as a command, less its credentials.
 * @param {import("./types").Offer} offer
 */
export function asCurl({ tenant }) {
  const quoted = (/** @type {string} */ text) => `'${text.replaceAll("'", "'\\''")}'`;
  const body = nested(entered().filter(([name]) => !CREDENTIALS.includes(name)));
  return [
    `curl -N ${quoted(new URL("operator/stream", document.baseURI).href)}`,
    ...(tenant ? ['-H "Authorization: Bearer $PORTHOLE_TOKEN"'] : []),
    "-H 'Content-Type: application/json'",
    `-d ${quoted(JSON.stringify(body, null, 2))}`,
  ].join(" \\\n  ");
}

/**
 * @param {string} name
 * @param {import("./types").Schema} schema
 */
export function field(name, schema) {
  const label = html`<span><code>${name}</code></span>`;
  const help = html`<small>${schema.description}</small>`;
  if (name === "files" && draft.files) return html`<div class="field">${label}${chosenFiles()}${help}</div>`;
  if (schema.type !== "boolean") return html`<label class="field">${label}${control(name, schema)}${help}</label>`;
  const usual = schema.default === true;
  const toggle = act((event) => (draft[name] = /** @type {HTMLInputElement} */ (event.target).checked === usual ? undefined : !usual));
  return html`<label class="choice"><input type="checkbox" name=${name} .checked=${draft[name] ?? usual} @change=${toggle}>${label}${help}</label>`;
}

/**
 * @param {string} name
 * @param {import("./types").Schema} schema
 */
function control(name, schema) {
  const keep = act((event) => (draft[name] = valueOf(event)));
  const value = draft[name] ?? "";
  if (name === "files") return html`<input type="file" name=${name} multiple @change=${act(readFiles)}>`;
  if (schema.enum) {
    return html`<select name=${name} @change=${keep}>${schema.enum.map((option) =>
      html`<option value=${option === schema.default ? "" : option} ?selected=${option === value}>${option}</option>`)}</select>`;
  }
  const form = { object: "JSON", array: "One on each line" }[schema.type ?? ""];
  if ((form && name !== "browser.viewport") || name === "restrictions") {
    return html`<textarea name=${name} rows="2" spellcheck="false" autocomplete="off" placeholder=${form ?? ""} .value=${value} @input=${keep}></textarea>`;
  }
  return html`<input name=${name} type=${CREDENTIALS.includes(name) ? "password" : "text"} list=${name === "profile" ? "profile-choices" : nothing}
    autocomplete="off" spellcheck="false" placeholder=${schema.default ?? ""} .value=${value} @input=${keep}>`;
}

/** The files stay in the draft when the screen is left, and a new picker cannot show them, so they are listed. */
const chosenFiles = () => html`<span class="row">
  <span class="what">${/** @type {{name: string}[]} */ (draft.files).map(({ name }) => name).join(", ")}</span>
  ${iconButton("close", "Remove the files", () => delete draft.files)}</span>`;

/** @param {Event} event */
async function readFiles(event) {
  const chosen = [.../** @type {HTMLInputElement} */ (event.target).files ?? []];
  const files = await Promise.all(chosen.map((file) => new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content_base64: reader.result });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  })));
  draft.files = files.length > 0 ? files : undefined;
}

/** @param {import("./types").Offer["tools"]} tools */
export function toolPicker(tools) {
  const usual = tools.filter((tool) => tool.default).map((tool) => tool.name);
  const chosen = /** @type {string[] | undefined} */ (draft.tools)?.flatMap((name) => (name === "default" ? usual : name)) ?? usual;
  const toggle = (/** @type {string} */ name) => act(() => {
    const next = chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name];
    // An empty list would mean the default set.
    draft.tools = next.length === 0 ? ["finish"] : next.toSorted().join() === usual.toSorted().join() ? undefined : next;
  });
  return html`<div class="fields tools">${tools.toSorted((a, b) => +b.default - +a.default).map((tool) => html`<label class="choice">
    <input type="checkbox" .checked=${chosen.includes(tool.name)} ?disabled=${!tool.allowed} @change=${toggle(tool.name)}>
    <span><code>${tool.name}</code>${tool.sensitive ? html`<span class="tag">sensitive</span>` : nothing}</span>
    <small title=${tool.description}>${tool.allowed ? tool.description : "The server must allow it, with --allow-tools"}</small>
  </label>`)}</div>`;
}
