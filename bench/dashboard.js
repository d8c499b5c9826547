// Notes when the dashboard first shows a run's answer, last step and picture, and then that step's part of the trace.

const drawn = (shows) => new Promise((resolve) => {
  const look = () => (shows() ? resolve(performance.now()) : requestAnimationFrame(look));
  look();
});

globalThis.opened = Promise.all([
  drawn(() => document.querySelector(".outcome") && document.querySelector(".step[aria-current=true]") && document.querySelector(".screen img")?.complete),
  drawn(() => document.querySelector(".call")),
]);
