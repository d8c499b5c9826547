// Calls to the service. They carry no token: signing in trades it for a cookie that no script can read.

import { messageOf, update } from "./ui.js";

/** Fires "signed-out" when the service asks for a token. */
export const access = new EventTarget();

export class Refusal extends Error {
  /**
   * @param {number} status 0 if the service did not answer
   * @param {{message: string, field?: string}} error
   */
  constructor(status, { message, field = "" }) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

/**
 * @param {string} method
 * @param {string} path under /operator/, with its names already encoded
 * @param {unknown} [body]
 * @param {RequestInit} [options]
 * @returns {Promise<any>} the reply's JSON, if it has any
 */
export async function call(method, path, body, options) {
  const response = await fetch(`operator/${path}`, { method, body: JSON.stringify(body), ...options }).catch(() => {
    throw new Refusal(0, { message: "The service does not answer." });
  });
  if (response.ok) return response.status === 204 ? undefined : response.json();
  if (response.status === 401) access.dispatchEvent(new Event("signed-out"));
  const { error } = await response.json().catch(() => ({}));
  throw new Refusal(response.status, error ?? { message: `The service answered with status ${response.status}.` });
}

/**
 * What a GET last gave. It keeps that through a failure.
 * @template T
 * @typedef {{value?: T, error: string, refresh: () => Promise<void>}} Resource
 */

/**
 * Reads a path now and then at intervals, while the page can be seen and until the signal ends.
 * @template T
 * @param {() => string} path
 * @param {AbortSignal} signal
 * @returns {Resource<T>}
 */
export function poll(path, signal, every = 2000) {
  let latest = 0;
  let timer = 0;
  /** @type {Resource<T>} */
  const resource = { error: "", refresh };
  async function refresh() {
    const own = ++latest;
    clearTimeout(timer);
    const found = await call("GET", path()).then((value) => ({ value, error: "" }), (error) => ({ error: messageOf(error) }));
    if (own !== latest || signal.aborted) return;
    Object.assign(resource, found);
    update();
    if (!document.hidden) timer = setTimeout(refresh, every);
  }
  signal.addEventListener("abort", () => clearTimeout(timer));
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  refresh();
  return resource;
}

const RECONNECT_MS = 1500;

/**
 * Reads a stream of JSON until the signal ends. After a break the browser resumes it; where the browser gives up, as
 * on a proxy's 502, it is opened again from its start. A hidden page lets go of it, since a browser allows one host few.
 * @param {string} address
 * @param {AbortSignal} signal
 * @param {(message: any) => void} hear
 * @param {(connected: boolean) => void} [report]
 */
export function listen(address, signal, hear, report) {
  /** @type {EventSource | undefined} */
  let source;
  let timer = 0;
  function close() {
    source?.close();
    clearTimeout(timer);
  }
  function open() {
    close();
    if (document.hidden) return;
    source = new EventSource(address);
    source.onopen = () => report?.(true);
    source.onmessage = ({ data }) => hear(JSON.parse(data));
    source.onerror = () => {
      report?.(false);
      if (source?.readyState === EventSource.CLOSED && !signal.aborted) timer = setTimeout(open, RECONNECT_MS);
    };
  }
  if (signal.aborted) return;
  signal.addEventListener("abort", close);
  document.addEventListener("visibilitychange", open, { signal });
  open();
}
