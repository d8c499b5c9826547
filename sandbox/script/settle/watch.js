// Waits, inside one document, for what an action or a load has set off. Navigations and requests are watched from Go.

import { describe } from "../see/facts.js";
import { exported } from "../see/refs.js";
import { finish, startedAnimations, times } from "./animations.js";
import { hurryTimers, openCauses, recallPolls, timerEnded, watchCauses } from "./causes.js";
import { changes, observe, roots, stopObserving } from "./changes.js";
import { imagesDue } from "./images.js";
import { title } from "./queries.js";
import { mayScrollUnseen, scrollPositions } from "./scrolling.js";
import { nextFrame, nextIdleTurn, scripted, tasksDone, within } from "./turns.js";

/** Frames in a row that are waited for: when the page draws without end or has just loaded, when they change nothing, and at most. */
const FRAMES = { looping: 3, fruitless: 12, most: 40 };
const IDLE_TURNS = 6;
/** An interval that has ticked this often, and for this many milliseconds, while nothing else happened is only keeping watch. */
const VIGIL = { ticks: 3, time: 150 };
/** Milliseconds to wait for one turn of the event loop. A frame that has had no input may be out of sight, and never drawn. */
const turn = () => (window === top || navigator.userActivation.isActive ? 1000 : 100);

/** A new document is watched from its start. */
let watch = newWatch(true);
/** Whether the page was still asking for frames when the last watch gave up on them. */
let looping = false;

/** @param {boolean} load */
function newWatch(load) {
  return {
    load,
    older: new Set(load ? [] : roots().flatMap((root) => root.getAnimations())),
    /** The animations that the last look found worth waiting for. @type {Animation[]} */
    running: [],
    scrolled: load ? "" : scrollPositions(),
    /** The count of changes when a frame was last drawn. */
    drawn: load || mayScrollUnseen() ? -1 : 0,
    frames: 0,
    fruitlessFrames: 0,
    idleTurns: 0,
    /** When anything but an interval's tick was last seen to happen, and the count of changes then. */
    stirred: { at: 0, count: 0 },
    /** Whether the last look found a timeout, an answer or an animation to wait for. */
    busy: false,
    /** Whether the last look that had any time ran out of it. */
    unfinished: false,
    ended: false,
  };
}

/** Starts to note what the page does, just before an action. */
export function beginWatch() {
  watch.ended = true;
  stopObserving();
  watch = newWatch(false);
  watchCauses("action");
  observe();
  keepFramesComing(watch);
}

/**
 * While a frame is due, Chromium moves animations on only in frames, which also tell the page of their end. Otherwise
 * one could begin and end between two looks, and its event still be to come. Nothing waits for these frames.
 * @param {{ended: boolean}} current
 * @param {number} left a minute's worth, in case the watch's end is never told
 */
function keepFramesComing(current, left = 3600) {
  if (!current.ended && left > 0) requestAnimationFrame(() => keepFramesComing(current, left - 1));
}

/** Ends the watch, and any wait that is still going. */
export function endWatch() {
  watch.ended = true;
  watchCauses(null);
  stopObserving();
}

/**
 * Begins or ends the watch, and then calls another export.
 * @param {"beginWatch" | "endWatch"} first
 * @param {string} name
 * @param {unknown[]} args
 */
export function inTurn(first, name, ...args) {
  exported(first)();
  return exported(name)(...args);
}

/**
 * Resolves when nothing that was set off is left, or after budget milliseconds.
 * @param {number} budget
 * @param {"wait" | "ask" | "skip"} pace what to do when only animations are left: wait for them, return to say so, or
 *   skip to their end. Only Go knows whether the page is also waiting for a server, which it must not be hurried past.
 * @param {string} [question] another export, to be called at the end
 * @returns {Promise<{changed: boolean, animating: boolean, unfinished: boolean, download: boolean, invalid: string, title: string, answer: unknown}>}
 */
export async function settle(budget, pace, question) {
  if (watch.ended) beginWatch(); // a dialog held the page, or its tab came to the front, as the action began
  const current = watch;
  const deadline = performance.now() + budget;
  const left = () => deadline - performance.now();
  let animating = false;
  current.stirred.at = performance.now();
  observe();
  if (pace !== "skip") recallPolls(); // a request may have ended since the last look
  for (let first = true; scripted() && !current.ended && left() > 0; first = false) {
    await within(tasksDone(), turn());
    const cause = current.ended ? null : nextCause(pace !== "wait");
    animating = Array.isArray(cause) && !(pace === "skip" && first);
    current.unfinished = cause !== null && !animating;
    if (!cause || animating) break;
    await within(Array.isArray(cause) ? skip(cause) : cause, left());
  }
  const { count, download, invalid } = changes;
  Object.assign(changes, { download: false, invalid: null });
  const answer = question && exported(question)();
  return { changed: count > 0, animating, unfinished: current.unfinished, download, invalid: invalid ? describe(invalid) : "", title: title(), answer };
}

/**
 * Returns something that the page is still waiting for, if there is any. If that is only animations, the timers that
 * time them and debounces of resizing, and they may be skipped, it returns the animations.
 * @param {boolean} maySkip
 * @returns {Promise<unknown> | Animation[] | null}
 */
function nextCause(maySkip) {
  const { frame, idleTurn, observesLayout, timers } = openCauses();
  noteScrolling();
  const mayDraw = frameAllowed(frame);
  const turns = [];
  if (mayDraw && (frame || changes.needFrame)) turns.push(draw());
  if (idleTurn && watch.idleTurns < IDLE_TURNS) turns.push(idle());
  if (turns.length > 0) return Promise.all(turns);

  const { awaited, ornaments } = startedAnimations(roots(), watch.older, changes.restyled);
  const anyEnded = watch.running.some((animation) => !awaited.includes(animation));
  watch.running = awaited;
  if (anyEnded) return draw(); // which tells the page
  const animations = [...awaited, ...ornaments];
  const single = timers.filter((timer) => timer.kind !== "interval");
  const busy = single.length + awaited.length > 0;
  const skippable = single.every((timer) => timer.kind === "debounce" || animations.some((animation) => times(timer, animation)));
  if (busy && maySkip && skippable) return animations;
  const unheard = changes.count !== watch.drawn && (observesLayout || mayScrollUnseen());
  if (mayDraw && (unheard || document.activeViewTransition)) return draw();
  const calm = calmFor(busy);
  if (!busy && timers.every(({ delay, ticked }) => Math.min(calm, ticked) >= Math.max(delay * VIGIL.ticks, VIGIL.time))) return imagesDue(watch.load);
  watch.frames = 0;
  return Promise.race([...(timers.length > 0 ? [timerEnded()] : []), ...awaited.map((animation) => animation.finished)]);
}

/** Ends animations and their timers now. The page hears of the first with the next frame. @param {Animation[]} animations */
function skip(animations) {
  finish(animations);
  hurryTimers();
  watch.running = [];
  watch.frames = watch.fruitlessFrames = 0;
  return draw();
}

/** Returns for how many milliseconds nothing has happened but the ticking of intervals. @param {boolean} busy */
function calmFor(busy) {
  const now = performance.now();
  if (busy || watch.busy || changes.count !== watch.stirred.count) watch.stirred = { at: now, count: changes.count };
  watch.busy = busy;
  return now - watch.stirred.at;
}

function noteScrolling() {
  const position = scrollPositions();
  if (position === watch.scrolled) return;
  watch.scrolled = position;
  changes.count++;
  changes.needFrame = true;
}

/** Reports whether one more frame may be waited for. @param {boolean} asked whether the page wants one */
function frameAllowed(asked) {
  const limit = looping || watch.load ? FRAMES.looping : FRAMES.most;
  if (watch.frames >= limit || watch.fruitlessFrames >= FRAMES.fruitless) {
    looping ||= asked;
    return false;
  }
  if (!asked && watch.frames > 0) looping = false;
  return true;
}

/** Waits for an idle turn. A page that has none is not waited on again. */
async function idle() {
  const current = watch;
  const came = await within(nextIdleTurn(), turn());
  current.idleTurns += came ? 1 : IDLE_TURNS;
}

/** Waits for a frame, and notes whether it changed anything. */
async function draw() {
  const [current, before] = [watch, changes.count];
  changes.needFrame = false;
  const drawn = await within(nextFrame(), turn());
  current.drawn = changes.count;
  await within(tasksDone(), turn());
  current.frames += drawn ? 1 : FRAMES.most;
  current.fruitlessFrames = changes.count === before ? current.fruitlessFrames + 1 : 0;
}
