// Runs in the page's own world, with DevTools' command line API, before the page's scripts.
//
// Listeners belong to the world that added them, so the reader in the isolated world cannot see the page's. It asks
// here instead, by an event that is cancelled to say yes. Nothing is added to the page's globals or prototypes.
(() => {
  /** @type {(target: EventTarget) => Record<string, unknown>} */
  const listenersOf = Reflect.get(globalThis, "getEventListeners");
  const kinds = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "contextmenu", "drop", "mouseenter", "mouseover"];
  addEventListener(
    "porthole-listens",
    (event) => {
      event.stopImmediatePropagation();
      const target = event instanceof SubmitEvent ? event.submitter : event.composedPath()[0];
      const listeners = target ? listenersOf(target) : {};
      if (kinds.some((kind) => kind in listeners)) event.preventDefault();
    },
    true,
  );
})();
