// All that is known of one step, and the run's waterfall and files.

import { bytes, deed, duration } from "./format.js";
import { total } from "./story.js";
import { act, html, icon, loading, nothing, problem, segments } from "./ui.js";

/** @typedef {import("./story.js").Step} Step */
/** @typedef {import("./types").TracedStep} TracedStep */

const PANELS = { calls: "Calls", shown: "Model saw", said: "Model said", waterfall: "Waterfall", files: "Files" };
/** @type {[keyof import("./types").Timings, string][]} */
const PHASES = [["model_ms", "Model"], ["waiting_ms", "Waiting"], ["browser_ms", "Browser"]];

/**
 * @param {import("./story.js").Story} story
 * @param {import("./trace.js").Trace} trace
 * @param {(step: number) => void} choose
 */
export function details(story, trace, choose) {
  let panel = "calls";

  /** @param {Step | undefined} step */
  function content(step) {
    if (panel === "waterfall") return waterfall(story.steps, step, choose);
    if (panel === "files") return files(story.done?.artifacts);
    if (!step) return note("Choose a step to see its calls, exactly what the model was shown and answered, and where its time went.");
    if (step.number === 0) return note("This came before the model's first turn.");
    if (!step.end && !story.done) return note("This step is still going.");
    const traced = trace.step(step.number);
    if (traced === undefined) return loading();
    if (!traced && trace.error) return html`${problem(trace.error)}<div><button @click=${act(() => trace.retry())}>Try again</button></div>`;
    if (!traced) return note("The run ended before this step was written to the trace.");
    const routine = traced.replayed ? "A routine took this step, and no model was asked." : traced.doubt && `The routine left this step to the model: ${traced.doubt}`;
    return html`${summary(step)}${routine ? note(routine) : nothing}${panel === "calls" ? calls(traced) : panel === "shown" ? shown(traced) : said(traced)}`;
  }

  return (/** @type {Step | undefined} */ step) => html`<section class="card flush details" aria-label="Details">
    ${segments("Details", PANELS, panel, (next) => (panel = next), "underlined")}
    <div class="panel">${content(step)}</div>
  </section>`;
}

/** @param {string} words */
const note = (words) => html`<p class="muted">${words}</p>`;

/**
 * @param {string} title
 * @param {string | undefined} text
 */
const block = (title, text) => (text ? html`<div class="block"><h3>${title}</h3><pre>${text}</pre></div>` : nothing);

/** @param {import("./types").Timings} timings */
const phases = (timings) => PHASES.map(([phase]) => html`<i class=${phase} .style=${`flex-grow: ${timings[phase]}`}></i>`);

/** @param {(phase: keyof import("./types").Timings) => number} spent */
const legend = (spent) => PHASES.map(([phase, name]) => html`<div><dt><i class="dot ${phase}"></i>${name}</dt><dd>${duration(spent(phase))}</dd></div>`);

/** @param {Step} step */
function summary({ number, end }) {
  const { timings, usage } = end ?? {};
  return html`<div class="row summary"><h2>Step ${number}</h2>
    ${timings && html`<span class="phases">${phases(timings)}</span>`}
    <dl class="facts">${timings && legend((phase) => timings[phase])}
      ${usage && html`<div><dt>Tokens</dt><dd>${usage.prompt_tokens} in${usage.cached_prompt_tokens ? ` (${usage.cached_prompt_tokens} cached)` : ""},
        ${usage.completion_tokens} out</dd></div>`}</dl></div>`;
}

/** @param {TracedStep} step */
function calls({ calls: made, error }) {
  if (!made?.length) return error ? problem(error) : note("The model called no tool.");
  return made.map((call, i) => {
    const { verb, detail } = deed(call);
    return html`<details class="call ${call.ok || call.skipped ? "" : "failed"}" ?open=${!call.ok && !call.skipped}>
      <summary><span class="index">${i + 1}</span><b>${verb}</b><span class="what">${call.target?.line ?? detail}</span>
        <span class="took">${call.skipped ? "skipped" : duration(call.duration_ms)}</span></summary>
      ${block(call.tool, JSON.stringify(call.arguments, null, 2))}${block("Result", call.result)}
    </details>`;
  });
}

/** @param {TracedStep} step */
const shown = (step) => html`
  ${note(step.shrunk ? "The history was shrunk for this turn. This is all of it." : step.system ? "This is all that it was given." : "This was added to the earlier turns.")}
  ${block("System", step.system)}${block("Tools", step.tools?.join(", "))}
  ${step.shown?.map(({ role, text, pictures }) => block(pictures ? `${role}, with pictures: ${pictures}` : role, text))}`;

/** @param {TracedStep} step */
const said = (step) => html`${problem(step.error ?? "")}${block("Reasoning", step.reasoning)}${block(step.model, step.said)}
  ${block("Calls", step.calls?.map((call) => `${call.tool} ${JSON.stringify(call.arguments)}`).join("\n"))}`;

/**
 * @param {Step[]} steps
 * @param {Step | undefined} chosen
 * @param {(step: number) => void} choose
 */
function waterfall(steps, chosen, choose) {
  const timed = steps.flatMap((step) => (step.end?.timings ? [{ step, timings: step.end.timings }] : []));
  const last = timed.at(-1);
  if (!last) return note("No step has ended yet.");
  const origin = timed[0].step.began;
  const percent = (/** @type {number} */ ms) => `${(100 * ms) / Math.max(last.step.began + total(last.timings) - origin, 1)}%`;
  return html`<dl class="facts">${legend((phase) => timed.reduce((sum, { timings }) => sum + timings[phase], 0))}</dl>
    <div class="waterfall">${timed.map(({ step, timings }) => html`<button aria-current=${step === chosen} @click=${() => choose(step.number)}>
      <span>Step ${step.number}</span>
      <span class="lane"><span class="phases" .style=${`margin-left: ${percent(step.began - origin)}; width: ${percent(total(timings))}`}>${phases(timings)}</span></span>
      <span class="took">${duration(total(timings))}</span></button>`)}</div>`;
}

/** @param {import("./types").Artifact[] | undefined} artifacts */
function files(artifacts) {
  if (!artifacts) return note("The run's files are listed when it ends.");
  const isPicture = (/** @type {{name: string}} */ { name }) => +name.startsWith("SCREENSHOT-");
  return html`<ul class="files">${artifacts.toSorted((a, b) => isPicture(a) - isPicture(b)).map(({ name, url, size }) =>
    html`<li><a href=${url} target="_blank" rel="noreferrer">${icon("file")}<span class="what">${name}</span><span class="took">${bytes(size)}</span></a></li>`)}</ul>`;
}
