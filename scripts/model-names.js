// Writes the dashboard's model suggestions from models.dev's api.json, given as an address or a file.
// It keeps names alone, and only of the providers that Porthole knows.

import { readFileSync, writeFileSync } from "node:fs";

const root = new URL("..", import.meta.url);
const [source, target = new URL("web/assets/models.json", root)] = process.argv.slice(2);
const catalogue = /^https?:/.test(source) ? await (await fetch(source)).json() : JSON.parse(readFileSync(source, "utf8"));

/** @param {{tool_call?: boolean, status?: string}} model */
const usable = (model) => model.tool_call !== false && model.status !== "deprecated";

const providers = readFileSync(new URL("agent/model/providers.go", root), "utf8").matchAll(/\{Name: "(\w+)"/g);
const lines = [...providers].flatMap(([, name]) => {
  const models = Object.entries(catalogue[name]?.models ?? {}).flatMap(([id, model]) => (usable(model) ? [id] : []));
  return models.length > 0 ? [`  "${name}": ${JSON.stringify(models.sort())}`] : [];
});
if (lines.length === 0) throw new Error(`${source} names no model of a known provider`);
writeFileSync(target, `{\n${lines.join(",\n")}\n}\n`);
