// Tells the animations that change what a page says or offers from those that only adorn it, and skips to their end.

import { glance } from "../see/changes.js";

/** Milliseconds that an animation may have left and still be waited for. */
const LONGEST = 1000;
/** A timer that runs out with an animation, or up to this many milliseconds later, is there to time it. */
const SLACK = 50;
const PAINT = /color|shadow|outline|^background|^border|^fill|^stroke|filter$|^textDecoration/i;
const KEYFRAME_MEMBERS = new Set(["offset", "computedOffset", "easing", "composite"]);

/**
 * Sorts the animations that have begun and will end soon.
 * @param {Iterable<Document | ShadowRoot>} roots
 * @param {Set<Animation>} older those that were there before. A start time would not tell, since it is that of a frame
 * @param {WeakSet<Node>} restyled elements whose attributes the page has changed
 * @returns {{awaited: Animation[], ornaments: Animation[]}}
 */
export function startedAnimations(roots, older, restyled) {
  const awaited = [];
  const ornaments = [];
  for (const root of roots) {
    for (const animation of root.getAnimations()) {
      const { effect } = animation;
      if (animation.playState !== "running" || !(effect instanceof KeyframeEffect) || !effect.target) continue;
      if (older.has(animation)) continue;
      const { endTime, localTime } = effect.getComputedTiming();
      if (!((Number(endTime) - Number(localTime)) / Math.abs(animation.playbackRate) <= LONGEST)) continue;
      if (isOrnament(effect.target, effect.pseudoElement)) ornaments.push(animation);
      else if (!isHighlight(effect, effect.target, restyled)) awaited.push(animation);
    }
  }
  return { awaited, ornaments };
}

/**
 * Reports whether a timer is as long as an animation, as those are by which widgets learn that theirs has ended.
 * @param {import("./causes.js").Timer} timer
 * @param {Animation} animation
 */
export function times({ kind, delay }, { effect }) {
  const late = delay - Math.round(Number(effect?.getComputedTiming().endTime));
  return kind === "timeout" && late >= 0 && late <= SLACK;
}

/** Takes animations to their end. Text that shows only on the way there is noted first. @param {Animation[]} animations */
export function finish(animations) {
  for (const animation of animations) animation.currentTime = Number(animation.effect?.getComputedTiming().endTime) / 2;
  glance();
  for (const animation of animations) animation.finish();
}

/** A ripple, an underline or the like: it holds nothing and takes no input. @param {Element} element @param {string | null} pseudo */
function isOrnament(element, pseudo) {
  if (pseudo) return !pseudo.startsWith("::view-transition"); // those cover the page
  return !element.textContent?.trim() && getComputedStyle(element).pointerEvents === "none";
}

/**
 * A change of colour that comes with the pointer or the focus.
 * @param {KeyframeEffect} effect @param {Element} element @param {WeakSet<Node>} restyled
 */
function isHighlight(effect, element, restyled) {
  const properties = effect.getKeyframes().flatMap(Object.keys);
  const paintOnly = properties.every((name) => KEYFRAME_MEMBERS.has(name) || PAINT.test(name));
  return paintOnly && (!restyled.has(element) || element.matches(":hover, :focus-within"));
}
