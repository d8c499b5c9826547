/**
 * Returns a media element's sound as WAV in base64, and how many seconds come after it.
 * A file is decoded at once. A stream is listened to as it plays.
 * @param {Element} media
 * @param {string} file the element's file in base64, if the service could read it
 * @param {number} start
 * @param {number} duration or 0 for the default
 * @param {number} rate
 */
export default async function (media, file, start, duration, rate) {
  const [longest, usualLive, longestLive] = [600, 5, 25];
  if (!(media instanceof HTMLMediaElement)) throw new Error("it is not an audio or video element");
  if (!media.currentSrc && !media.srcObject) throw new Error("it has no media stream: no source is set");

  const listen = async () => {
    const stream = media.srcObject instanceof MediaStream ? media.srcObject : /** @type {MediaStream} */ (Reflect.get(media, "captureStream").call(media));
    if (stream.getAudioTracks().length === 0) throw new Error("it has no audio track");
    if (duration > longestLive) throw new Error(`a stream is heard as it plays, for at most ${longestLive} s a call`);
    const wasPaused = media.paused;
    if (start > 0) media.currentTime = start;
    start = 0;
    await media.play();
    const recorder = new MediaRecorder(new MediaStream(stream.getAudioTracks()));
    /** @type {Promise<BlobEvent>} */
    const recorded = new Promise((deliver) => (recorder.ondataavailable = deliver));
    recorder.start();
    setTimeout(() => recorder.stop(), 1000 * (duration || usualLive));
    const { data } = await recorded;
    if (wasPaused) media.pause();
    duration = 0;
    return data.arrayBuffer();
  };
  const read = async () => {
    if (file) return Uint8Array.from(atob(file), (byte) => byte.charCodeAt(0)).buffer;
    if (!media.currentSrc.startsWith("blob:")) return listen();
    return fetch(media.currentSrc).then((response) => response.arrayBuffer(), listen);
  };
  const sound = await new OfflineAudioContext(1, 1, rate).decodeAudioData(await read()).catch(() => {
    throw new Error("it has no audio track that can be decoded");
  });
  if (start >= sound.duration) throw new Error(`its sound is only ${sound.duration.toFixed(2)} s long`);

  const first = Math.floor(start * rate);
  const length = Math.min(Math.round((duration || longest) * rate), sound.length - first);
  const channels = Array.from({ length: sound.numberOfChannels }, (_, i) => sound.getChannelData(i));
  const samples = new Int16Array(length).map((_, i) => {
    const mixed = channels.reduce((sum, channel) => sum + channel[first + i], 0) / channels.length;
    return 0x7fff * Math.max(-1, Math.min(mixed, 1));
  });
  const [words, halves] = [Uint32Array, Uint16Array];
  const [pcm, mono, bytesEach] = [1, 1, 2];
  const wav = new Blob([
    ...["RIFF", words.of(36 + samples.byteLength), "WAVE"],
    ...["fmt ", words.of(16), halves.of(pcm, mono), words.of(rate, rate * bytesEach), halves.of(bytesEach, 8 * bytesEach)],
    ...["data", words.of(samples.byteLength), samples],
  ]);
  const reader = new FileReader();
  await new Promise((loaded) => ((reader.onload = loaded), reader.readAsDataURL(wav)));
  return { wav: String(reader.result).split(",")[1], left: (sound.length - first - length) / rate };
}
