/** Counts the document's animations, and describes the first of them. */
export default function () {
  const most = 50;
  const all = document.getAnimations();
  const first = all.slice(0, most).flatMap((animation) => {
    const { effect, playState, currentTime } = animation;
    if (!(effect instanceof KeyframeEffect) || !effect.target) return [];
    const name = Reflect.get(animation, "animationName") ?? Reflect.get(animation, "transitionProperty") ?? animation.id;
    const { duration, iterations } = effect.getComputedTiming();
    const text = `${JSON.stringify(name)} ${playState}, at ${Math.round(Number(currentTime))} ms of ${iterations} × ${duration} ms`;
    return [{ text, facts: porthole.facts(effect.target) }];
  });
  return { count: all.length, first };
}
