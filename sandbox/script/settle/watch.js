// Waits, inside one document, for what an action or a load has set off. Navigations and requests are watched from Go.

import { describe } from "../see/facts.js";
import { startedAnimations } from "./animations.js";
import { changes, observe, roots, stopObserving } from "./changes.js";
import { title } from "./queries.js";
import { awaitedTimers, timerEnded, watchTimers } from "./timers.js";
import { frames, idleTurns, scripted, tasksDone, within } from "./turns.js";

/** Frames in a row that are waited for: when the page draws without end or has just loaded, when they change nothing, and at most. */
const FRAMES = { looping: 3, fruitless: 12, most: 40 };
const IDLE_TURNS = 3;
/** Milliseconds to wait for one turn of the event loop. A frame that has had no input may be out of sight, and never drawn. */
const turn = () => (window === top || navigator.userActivation.isActive ? 1000 : 100);

/** A new document is watched from its start. */
let watch = newWatch(true);
/** Whether the page was still asking for frames when the last watch gave up on them. */
let looping = false;
/** @type {{scripts: number, found: boolean}} */
let observers = { scripts: 0, found: false };

/** @param {boolean} load */
function newWatch(load) {
  return {
    load,
    since: load ? 0 : Number(document.timeline.currentTime),
    scrolled: load ? "0 0" : scrollPosition(),
    /** The count of changes when a frame was last drawn. */
    drawn: load ? -1 : 0,
    frames: 0,
    fruitlessFrames: 0,
    idleTurns: 0,
    ended: false,
  };
}

function scrollPosition() {
  return `${scrollX} ${scrollY}`;
}

/** Starts to note what the page does, just before an action. */
export function beginWatch() {
  endWatch();
  watch = newWatch(false);
  frames.wanted();
  idleTurns.wanted();
  watchTimers("action");
  observe();
}

/** Ends the watch, and any wait that is still going. */
export function endWatch() {
  watch.ended = true;
  watchTimers(null);
  stopObserving();
}

/**
 * Resolves when nothing that was set off is left, or after budget milliseconds.
 * @param {number} budget
 * @returns {Promise<{changed: boolean, download: boolean, invalid: string, title: string}>}
 */
export async function settle(budget) {
  if (watch.ended) beginWatch(); // a dialog held the page, or its tab came to the front, as the action began
  const current = watch;
  const deadline = performance.now() + budget;
  const left = () => deadline - performance.now();
  observe();
  while (scripted() && !current.ended && left() > 0) {
    await within(tasksDone(), turn());
    const cause = current.ended ? null : nextCause();
    if (!cause) break;
    await within(cause, left());
  }
  const { count, download, invalid } = changes;
  Object.assign(changes, { download: false, invalid: null });
  return { changed: count > 0, download, invalid: invalid ? describe(invalid) : "", title: title() };
}

/** Something that the page is still waiting for, if there is any. @returns {Promise<unknown> | null} */
function nextCause() {
  if (frameDue()) return nextFrame();
  if (idleTurns.wanted() && watch.idleTurns++ < IDLE_TURNS) return within(idleTurns.next(), turn());
  const { awaited, ornaments } = startedAnimations(roots(), watch.since, changes.restyled);
  // A timer that is as long as an ornament's animation is there to clear it away.
  const timers = awaitedTimers().some((delay) => !ornaments.has(delay));
  if (!timers && awaited.length === 0) return null;
  watch.frames = 0;
  return Promise.race([...(timers ? [timerEnded()] : []), ...awaited.map((animation) => animation.finished)]);
}

function frameDue() {
  const asked = frames.wanted();
  const position = scrollPosition();
  if (position !== watch.scrolled) {
    watch.scrolled = position;
    changes.count++;
    changes.needFrame = true;
  }
  const due = asked || changes.needFrame || (changes.count !== watch.drawn && mayObserveLayout());
  const limit = looping || watch.load ? FRAMES.looping : FRAMES.most;
  if (watch.frames >= limit || watch.fruitlessFrames >= FRAMES.fruitless) {
    looping ||= asked;
    return false;
  }
  if (!asked && watch.frames > 0) looping = false;
  return due;
}

async function nextFrame() {
  const before = changes.count;
  changes.needFrame = false;
  watch.drawn = before;
  const drawn = await within(frames.next(), turn());
  await within(tasksDone(), turn());
  watch.frames += drawn ? 1 : FRAMES.most;
  watch.fruitlessFrames = changes.count === before ? watch.fruitlessFrames + 1 : 0;
}

/** Whether the page may have an IntersectionObserver or a ResizeObserver, which hear of a change only with the next frame. */
function mayObserveLayout() {
  const { scripts } = document;
  if (!observers.found && scripts.length !== observers.scripts) {
    const found = [...scripts].some((script) => script.src || /(Intersection|Resize)Observer|\bimport\b/.test(script.text));
    observers = { scripts: scripts.length, found };
  }
  return observers.found;
}
