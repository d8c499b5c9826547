// Follows a run with npm's eventsource, which resumes by itself if the connection drops.
//
//   node examples/javascript/stream.js "What is the heading of https://example.com?"
import { randomUUID } from "node:crypto";
import { EventSource } from "eventsource";

const server = process.env.PORTHOLE_SERVER ?? "http://127.0.0.1:7380";
const headers = { Authorization: `Bearer ${process.env.PORTHOLE_TOKEN ?? ""}`, "Content-Type": "application/json" };
// With a key, a request that is sent again attaches to the run that it started.
const body = JSON.stringify({ task: process.argv[2], idempotency_key: randomUUID() });

const events = new EventSource(`${server}/operator/stream`, {
  fetch: (url, init) => fetch(url, { ...init, method: "POST", headers: { ...init.headers, ...headers }, body }),
});

events.onmessage = ({ data }) => {
  const event = JSON.parse(data);
  if (event.thoughts) console.error(event.thoughts);
  if (event.errors) console.error("error:", event.errors);
  if (event.done) {
    events.close();
    console.log(event.final_result);
    process.exitCode = event.success ? 0 : 1;
  }
};

events.onerror = ({ message }) => {
  console.error(message ?? "reconnecting");
  if (events.readyState === EventSource.CLOSED) process.exitCode = 1;
};
