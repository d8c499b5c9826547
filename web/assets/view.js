// The page behind view_url: a run's browser, read-only, for another site to put in a frame.

import { Stage, still } from "./stage.js";
import { Story } from "./story.js";
import { badge, empty, html, mount } from "./ui.js";

const { events = "", live = "" } = document.body.dataset;
const story = new Story(events, new AbortController().signal);
const stage = new Stage("");
stage.watch(live, story.going);

mount(() => {
  const { done, question, url } = story;
  const aside = badge(done ?? story);
  const picture = story.pictureAfter();
  const thought = story.steps.at(-1)?.events.find((event) => event.type === "thoughts")?.thoughts;
  const last = picture ? html`<img src=${picture} alt="The page at the end">` : empty("picture", "The run has ended");
  return html`<main>
    <h1 class="unseen">Live view</h1>
    ${done ? still(url, last, aside) : stage.draw({ usable: false, aside })}
    <p class="caption" role="status" tabindex="0">${done ? done.final_result || done.errors : (question?.text ?? thought ?? story.start?.task)}</p>
  </main>`;
});
