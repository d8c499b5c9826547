// A button that sets off a chain of causes, each of which comes about later than the click, and then shows a text.

import { lazy, startTransition, Suspense, useDeferredValue, useEffect } from "react";
import { createRoot } from "react-dom/client";
import { createApp, h, nextTick, Transition } from "vue";
import { app } from "./page.js";

app.innerHTML = `<style>@keyframes grow { from { width: 0 } } .v-enter-from { opacity: 0 }</style>
  <button>Go</button> <output></output> <div></div> <div></div>`;
const [, go, out, stage, root] = app.children;
const react = createRoot(root);

const box = (style) => {
  const element = Object.assign(document.createElement("div"), { textContent: "box" });
  element.style.cssText = style;
  stage.replaceChildren(element);
  element.offsetWidth;
  return element;
};
const busy = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };
const message = (next) => {
  const channel = new MessageChannel();
  channel.port1.onmessage = next;
  channel.port2.postMessage(0);
};

// React renders a transition in slices, and runs effects later still.
const Part = () => (busy(1), null);
function Slow({ parts, then }) {
  useEffect(() => void then(), [then]);
  return Array.from({ length: parts }, (_, i) => <Part key={i} />);
}
const Deferred = (props) => useDeferredValue(true, false) && <Slow {...props} />;

// Each cause calls next when it has come about. n varies its length.
const causes = {
  microtask: (n, next) => queueMicrotask(next),
  frame: (n, next) => requestAnimationFrame(next),
  frames: (n, next) => requestAnimationFrame(() => requestAnimationFrame(next)),
  idle: (n, next) => requestIdleCallback(next, { timeout: 500 }),
  timer: (n, next) => setTimeout(next, n),
  sleep: (n, next) => new Promise((resolve) => setTimeout(resolve, n)).then(next),
  interval: (n, next) => {
    let ticks = 0;
    const id = setInterval(() => ++ticks === 3 && (clearInterval(id), next()), n / 3);
  },
  message: (n, next) => message(next),
  postMessage: (n, next) => (addEventListener("message", next, { once: true }), postMessage(0)),
  postTask: (n, next) => scheduler.postTask(next),
  transition: (n, next) => {
    const element = box(`opacity: 0; transition: opacity ${n + 1}ms`);
    element.ontransitionend = next;
    element.style.opacity = 1;
  },
  animation: (n, next) => (box("").animate({ width: ["0", "50px"] }, n + 1).onfinish = next),
  fetch: (n, next) => fetch(`/slow?ms=${n}`).then((response) => response.json()).then(next),
  xhr: (n, next) => {
    const request = new XMLHttpRequest();
    request.open("POST", `/slow?ms=${n}`);
    request.onload = next;
    request.send();
  },
  poll: (n, next) => {
    let ready = false;
    causes.fetch(n * 6, () => (ready = true));
    const id = setInterval(() => ready && (clearInterval(id), next()), 25);
  },
  timedTransition: (n, next) => {
    box(`opacity: 0; transition: opacity ${n * 5 + 1}ms`).style.opacity = 1;
    setTimeout(next, n * 5 + 1);
  },
  keyframes: (n, next) => (box(`animation: grow ${n + 1}ms ${n}ms`).onanimationend = next),
  viewTransition: (n, next) => document.startViewTransition(() => box("")).finished.then(next),
  dialogClose: (n, next) => {
    const dialog = Object.assign(document.createElement("dialog"), { onclose: next });
    stage.replaceChildren(dialog);
    dialog.show();
    dialog.close();
  },
  scroll: (n, next) => {
    const panel = box("height: 5px; overflow: auto");
    panel.onscroll = next;
    panel.scrollTop = 5;
  },
  resize: (n, next) => new ResizeObserver((_, observer) => (observer.disconnect(), next())).observe(box("")),
  debouncedResize: (n, next) => causes.resize(n, () => setTimeout(next, n * 5)),
  digest: (n, next) => crypto.subtle.digest("SHA-256", new Uint8Array(n * 50000)).then(next),
  intersection: (n, next) => new IntersectionObserver((_, observer) => (observer.disconnect(), next())).observe(box("")),
  file: (n, next) => Object.assign(new FileReader(), { onload: next }).readAsText(new Blob([new Uint8Array(n * 10000)])),
  reactTransition: (n, next) => startTransition(() => react.render(<Slow key={Math.random()} parts={n} then={next} />)),
  reactDeferred: (n, next) => react.render(<Deferred key={Math.random()} parts={n} then={next} />),
  reactSuspense: (n, next) => {
    const Late = lazy(() => fetch(`/slow?ms=${n}`).then(() => ({ default: Slow })));
    react.render(<Suspense key={Math.random()} fallback="Loading"><Late parts={1} then={next} /></Suspense>);
  },
  vueTick: (n, next) => createApp({ render: () => "Vue", mounted: () => nextTick(next) }).mount(box("")),
  vueTransition: (n, next) => {
    const fading = () => h("p", { style: `transition: opacity ${n * 5 + 1}ms` }, "Vue");
    createApp(() => h(Transition, { appear: true, onAfterAppear: next }, fading)).mount(box(""));
  },
  image: (n, next) => stage.replaceChildren(Object.assign(new Image(), { src: `/slow?ms=${n}&${Math.random()}`, onerror: next })),
  script: (n, next) => stage.append(Object.assign(document.createElement("script"), { src: `/slow?ms=${n}&${Math.random()}`, onload: next })),
};
const follow = ([link, ...rest], result) => (link ? causes[link.cause](link.n, () => follow(rest, result)) : (out.textContent = result));
go.onclick = () => follow(window.plan.chain, window.plan.result);
window.causes = Object.keys(causes);
