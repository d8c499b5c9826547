// One run: its browser beside its timeline, and all that is known of the chosen step.

import { call, Refusal } from "./api.js";
import { again, cancel, remove } from "./commands.js";
import { details } from "./details.js";
import { charge, elapsed, tokens } from "./format.js";
import { outcome, question } from "./notices.js";
import { Pictures } from "./pictures.js";
import { Stage } from "./stage.js";
import { Story } from "./story.js";
import { Timeline } from "./timeline.js";
import { Trace } from "./trace.js";
import { act, badge, copy, empty, html, icon, iconButton, loading, messageOf, nothing, problem, say, segments, submit, update } from "./ui.js";
import { Video } from "./video.js";

/** @type {import("./types").Page} */
export function run({ id, signal }) {
  /** @type {() => unknown} */
  let draw = () => html`<div class="page">${loading()}</div>`;
  call("GET", `runs/${id}`).then(
    (found) => (draw = screen(found, signal)),
    (error) => {
      const gone = error instanceof Refusal && error.status === 404;
      draw = () => empty("alert", gone ? "There is no such run" : "The run cannot be read",
        gone ? "It was deleted, is past its retention, or belongs to another tenant." : messageOf(error), html`<a class="button" href="#/runs">All runs</a>`);
    },
  ).finally(update);
  return () => draw();
}

/**
 * @param {import("./types").Run} run as it stood when the screen was opened
 * @param {AbortSignal} signal
 */
function screen(run, signal) {
  const path = `runs/${run.run_id}`;
  const story = Story.of(run, signal, () => timeline.keepUp());
  const trace = new Trace(path);
  const stage = new Stage(`${path}/input`);
  const pictures = new Pictures(story, trace);
  const video = new Video(story);
  const timeline = new Timeline(story, choose);
  const drawDetails = details(story, trace, choose);
  /** The step that the person has chosen. @type {number | undefined} */
  let chosen;
  /** What the stage shows: live, before, after or video. Empty leaves it to the run's state. */
  let view = "";

  if (!run.ended_at) stage.watch(`operator/${path}/live`, story.going);
  const clock = setInterval(update, 1000);
  story.going.addEventListener("abort", () => clearInterval(clock));

  /** @param {number} number */
  function choose(number) {
    chosen = number;
    if (view === "" || view === "live") view = "before";
    video.seek(story.steps[number]);
    timeline.reveal(number);
  }

  /** @param {string} next */
  function look(next) {
    view = next;
    if (next === "live") chosen = undefined;
  }

  async function takeOver() {
    look("live");
    await call("POST", `${path}/pause`);
  }

  async function handBack() {
    await stage.delivered();
    await call("POST", `${path}/resume`);
  }

  const guide = submit(async ({ text }, form) => {
    await call("POST", `${path}/reply`, { text });
    form.reset();
    say("The model reads it before its next action.");
  });

  function controls() {
    const share = iconButton("link", "Copy a link to the read-only live view", () => copy(run.view_url, "Copied. It opens this run alone, read-only, for a day."));
    if (story.done || run.ended_at) {
      return html`${share}${iconButton("trash", "Delete", async () => (await remove(run)) && (location.hash = "#/runs"))}
        <button @click=${act(() => again(run))}>${icon("again")}Run again</button>`;
    }
    const paused = story.status === "paused";
    return html`${share}<button @click=${act(() => cancel(run))}>${icon("stop")}Cancel</button>
      ${paused || story.status === "running" ? html`<button class="primary" @click=${act(paused ? handBack : takeOver)}>
        ${icon(paused ? "play" : "pointer")}${paused ? "Resume" : "Take over"}</button>` : nothing}`;
  }

  /** @param {import("./story.js").Step | undefined} step */
  function browser(step) {
    const { done, status } = story;
    const views = { ...(done ? {} : { live: "Live" }), before: "Before", after: "After", ...(video.files.length > 0 ? { video: "Video" } : {}) };
    const atEnd = !story.pictureAfter() && "video" in views ? "video" : "after";
    const shown = view in views ? view : done ? atEnd : "live";
    const aside = segments("View", views, shown, look);
    if (shown === "live") return stage.draw({ usable: status === "paused" || status === "waiting", aside });
    const pictured = step ?? story.steps.findLast(({ end }) => end);
    return shown === "video" ? video.draw(pictured, choose, aside) : pictures.draw(pictured, shown === "before", aside);
  }

  return () => {
    // Drawing each part of an ended run as it is read would fetch pictures that are never looked at.
    if (run.ended_at && !story.done && story.connected) return html`<div class="page">${loading()}</div>`;
    const { done, steps } = story;
    // An ended run opens at its last step or, if it fell short, at the last one that went wrong.
    const telling = done && ((done.success ? undefined : steps.findLast(({ failed }) => failed)) ?? steps.at(-1));
    const step = chosen === undefined ? telling : steps[chosen];
    const known = run.ended_at ? run : (done ?? story);
    const facts = {
      Model: run.model, Steps: done?.steps ?? run.steps ?? Math.max(steps.length - 1, 0), Tokens: tokens(known.usage),
      ...(done?.charge ? { Charge: charge(done.charge) } : {}), Time: elapsed(run.created_at, run.ended_at ?? done?.time),
    };
    return html`<div class="run">
      <header>
        <div class="about">
          <h1 title=${run.task}>${run.task}</h1>
          <div class="row"><span role="status">${badge(known)}</span>
            <dl class="facts">${Object.entries(facts).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl></div>
        </div>
        <div class="row">${controls()}</div>
      </header>
      <section class="card flush timeline" aria-label="Timeline">
        ${timeline.draw(step?.number)}
        ${done ? nothing : html`<form class="guide" @submit=${guide}>
          <input name="text" aria-label="Guidance" placeholder="Tell the agent something…" autocomplete="off" required>
          <button class="square" aria-label="Send">${icon("send")}</button></form>`}
      </section>
      <div class="work">
        ${problem(story.connected || done ? "" : "The connection dropped. Trying again; no event will be lost.")}
        ${done && outcome(done)}
        ${story.question && question(story.question, (reply) => stage.delivered().then(() => call("POST", `${path}/reply`, reply)))}
        ${story.status === "paused" ? html`<p class="card notice paused">${icon("pointer")}<span><strong>You have the wheel.</strong>
          What you type stays out of events and the trace. When you resume, the agent takes a fresh look.</span></p>` : nothing}
        ${browser(step)}
        ${drawDetails(step)}
      </div>
    </div>`;
  };
}
