/**
 * Shows a run's events in `place` as they come, under its newest screenshot.
 * @param {string} eventsURL a signed link
 * @param {HTMLElement} place
 * @returns {EventSource}
 */
export function follow(eventsURL, place) {
  const picture = Object.assign(new Image(), { alt: "The page after the latest step", hidden: true });
  const list = document.createElement("ol");
  place.replaceChildren(picture, list);

  const source = new EventSource(eventsURL);
  source.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    if (event.screenshot) Object.assign(picture, { src: event.screenshot, hidden: false });
    if (event.done) source.close();
    if (event.type === "step") return;
    const words = event.final_result || event.errors || event.thoughts || event.result || event.task ||
      event.question?.text || event.status || event.url;
    list.append(Object.assign(document.createElement("li"), { className: event.type, textContent: `${event.type}: ${words}` }));
  };
  return source;
}
