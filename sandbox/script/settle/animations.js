// Tells the animations that change what a page says or offers from those that only adorn it.

/** Milliseconds that an animation may have left and still be waited for. */
const LONGEST = 1000;
const PAINT = /color|shadow|outline|^background|^border|^fill|^stroke|filter$|^textDecoration/i;
const KEYFRAME_MEMBERS = new Set(["offset", "computedOffset", "easing", "composite"]);

/**
 * Sorts the animations that began after a time and will end soon.
 * @param {Iterable<Document | ShadowRoot>} roots
 * @param {number} since on the document's timeline
 * @param {WeakSet<Node>} restyled elements whose attributes the page has changed
 * @returns {{awaited: Animation[], ornaments: Set<number>}} those that matter, and the durations of the ornaments
 */
export function startedAnimations(roots, since, restyled) {
  const awaited = [];
  const ornaments = new Set();
  for (const root of roots) {
    for (const animation of root.getAnimations()) {
      const { effect } = animation;
      if (animation.playState !== "running" || !(effect instanceof KeyframeEffect) || !effect.target) continue;
      if (animation.startTime !== null && Number(animation.startTime) < since) continue;
      const { endTime, localTime, duration } = effect.getComputedTiming();
      if (!((Number(endTime) - Number(localTime)) / animation.playbackRate <= LONGEST)) continue;
      if (isOrnament(effect.target, effect.pseudoElement)) ornaments.add(Number(duration));
      else if (!isHighlight(effect, effect.target, restyled)) awaited.push(animation);
    }
  }
  return { awaited, ornaments };
}

/** A ripple, an underline or the like: it holds nothing and takes no input. @param {Element} element @param {string | null} pseudo */
function isOrnament(element, pseudo) {
  if (pseudo) return true;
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
