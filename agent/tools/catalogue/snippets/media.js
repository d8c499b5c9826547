/**
 * Does something to a media element and returns its state, or with no element returns that of each in the document.
 * @param {Element | null} element
 * @param {string} action one of the tool's; or load; or hold, which pauses at a time; or resume, which plays from one
 * @param {number} time
 */
export default async function (element, action, time) {
  const [patience, mostListed] = [10_000, 50];

  /** @param {HTMLMediaElement} media */
  const stateOf = (media) => {
    const length = Number.isFinite(media.duration) ? `${media.duration.toFixed(2)} s` : "unknown length";
    const state = [
      `${media.ended ? "ended" : media.paused ? "paused" : "playing"} at ${media.currentTime.toFixed(2)} s of ${length}`,
      media.muted ? "muted" : `volume ${media.volume}`,
      `rate ${media.playbackRate}`,
      media instanceof HTMLVideoElement && `${media.videoWidth}x${media.videoHeight}`,
      media.loop && "looping",
      media.error && `failed with code ${media.error.code}`,
    ];
    const source = media.srcObject ? "a live stream" : media.currentSrc;
    return { facts: porthole.facts(media), state: state.filter(Boolean).join(", "), source, time: media.currentTime, paused: media.paused };
  };

  /** @type {(root: ParentNode) => HTMLMediaElement[]} */
  const within = (root) => [...root.querySelectorAll("*")].flatMap((each) => (each instanceof HTMLMediaElement ? [each] : each.shadowRoot ? within(each.shadowRoot) : []));
  if (!element) return within(document).slice(0, mostListed).map(stateOf);
  const media = element instanceof HTMLMediaElement ? element : within(element)[0];
  if (!media) throw new Error("it is not an audio or video element");

  /** @param {() => boolean} holds */
  const until = async (holds) => {
    for (const deadline = performance.now() + patience; !holds(); await new Promise((again) => setTimeout(again, 10))) {
      if (media.error) throw new Error(`its media cannot be played: ${media.error.message || `error ${media.error.code}`}`);
      if (media.networkState === media.NETWORK_EMPTY) throw new Error("it has no media stream: no source is set");
      if (media.networkState === media.NETWORK_NO_SOURCE && deadline - performance.now() < patience - 100) throw new Error("none of its sources can be played");
      if (performance.now() > deadline) throw new Error(`its media did not arrive within ${patience / 1000} s`);
    }
  };
  const load = () => {
    if (media.readyState < media.HAVE_CURRENT_DATA && media.preload !== "auto") media.preload = "auto";
    return until(() => media.readyState >= media.HAVE_CURRENT_DATA);
  };
  const seek = async () => {
    await load();
    if (time > media.duration) throw new Error(`it is only ${media.duration.toFixed(2)} s long`);
    media.currentTime = time;
    await until(() => !media.seeking && media.readyState >= media.HAVE_CURRENT_DATA);
    if (media.currentTime < time - 0.05) throw new Error("it cannot seek there: it is live, or its server does not serve ranges");
  };
  const play = () => load().then(() => media.play());
  /** @type {Record<string, () => unknown>} */
  const actions = {
    load,
    seek,
    play,
    pause: () => media.pause(),
    mute: () => (media.muted = true),
    unmute: () => (media.muted = false),
    hold: () => (media.pause(), seek()),
    resume: () => seek().finally(play),
  };
  await actions[action]?.();
  return [stateOf(media)];
}
