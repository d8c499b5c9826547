// Numbers, times and addresses, as people read them.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

/** @param {number} number */
export const count = (number) => compact.format(number);

/** @param {import("./types").Usage} [usage] */
export const tokens = (usage) => count((usage?.prompt_tokens ?? 0) + (usage?.completion_tokens ?? 0));

/** @param {number} [amount] */
export const charge = (amount) => (amount ? amount.toLocaleString("en", { maximumSignificantDigits: 4 }) : "–");

/** @param {number} size */
export const bytes = (size) => (size < 1000 ? `${size} B` : size < 1e6 ? `${Math.round(size / 1000)} kB` : `${(size / 1e6).toFixed(1)} MB`);

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.max(Math.round(ms), 0)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.floor(ms / 60_000);
  return minutes < 60 ? `${minutes} min ${Math.floor(ms / 1000) % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/**
 * @param {string} from
 * @param {string} [to] by default now
 */
export const elapsed = (from, to) => duration((to ? Date.parse(to) : Date.now()) - Date.parse(from));

/** @param {string} time in the past or the future */
export function ago(time) {
  const minutes = Math.round((Date.parse(time) - Date.now()) / 60_000);
  if (minutes === 0) return "just now";
  if (Math.abs(minutes) < 60) return relative.format(minutes, "minute");
  return Math.abs(minutes) < 24 * 60 ? relative.format(Math.round(minutes / 60), "hour") : relative.format(Math.round(minutes / (24 * 60)), "day");
}

/** @param {string} [address] */
export const site = (address) => URL.parse(address ?? "")?.host ?? "";

/**
 * Puts a call into a verb and what it was given.
 * @param {{tool: string, arguments?: Record<string, unknown>}} call
 */
export function deed({ tool, arguments: given = {} }) {
  const { action, ...rest } = given;
  const values = Object.values(rest).map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  const name = tool.replace(/^browser-/, "");
  return { verb: name === "interact" && action ? String(action) : [name, action ?? ""].join(" ").trim(), detail: values.join(" · ") };
}
