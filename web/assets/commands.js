// What a person can do to a run, from the list and from its own screen.

import { call } from "./api.js";
import { draft } from "./request.js";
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

/** Puts a run's task in the form. The service keeps no request, so that is as far as it can be repeated. @param {Run} run */
export async function again(run) {
  if (run.model === "custom/scripted-stand-in") return launch("demo");
  const { prompt } = await call("GET", `runs/${run.run_id}/artifacts/OUTPUT`);
  if (prompt !== String(draft.task).trim()) {
    for (const name of Object.keys(draft)) delete draft[name];
    Object.assign(draft, { task: prompt, model: run.model });
    say("The task and the model are filled in. A run's keys and other settings are not kept.");
  }
  location.hash = "#/";
}
