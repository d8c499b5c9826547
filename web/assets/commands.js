// What a person can do to a run, from the list and from its own screen.

import { call } from "./api.js";
import { refill } from "./request.js";
import { launch } from "./start.js";
import { confirmed, say } from "./ui.js";

/** @typedef {import("./types").Run} Run */

/** @param {{status: string}} run */
export const hasEnded = ({ status }) => ["completed", "failed", "cancelled"].includes(status);

/** @param {Run} run */
export const cancel = (run) => call("POST", `runs/${run.run_id}/cancel`);

/** Reports whether the run was deleted. @param {Run} run */
export async function remove(run) {
  if (!(await confirmed("Delete this run, with its trace, video and files?", "Delete"))) return false;
  await call("DELETE", `runs/${run.run_id}`);
  return true;
}

/** Puts a run's request in the form, as far as the service keeps it. @param {Run} run */
export async function again(run) {
  if (run.model === "custom/scripted-stand-in") return launch("demo");
  /** @type {import("./types").Asked} */
  const { task, model, settings } = await call("GET", `runs/${run.run_id}/asked`);
  const lacking = refill({ task, model, ...settings?.fields }, settings?.withheld ?? []);
  if (!settings) say("Only the task and the model of this run were kept. Set its limits and rules again.");
  else if (lacking.length > 0) say(`These are never kept, so give them again: ${lacking.join(", ")}.`);
  location.hash = "#/";
}
