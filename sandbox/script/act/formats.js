// Compares and converts values, which people and pages write in many ways.

/** What each kind of input wants, in words. @type {Record<string, string>} */
export const FORMATS = {
  date: "YYYY-MM-DD",
  time: "HH:MM",
  "datetime-local": "YYYY-MM-DDTHH:MM",
  month: "YYYY-MM",
  week: "YYYY-Www",
  color: "#rrggbb",
  range: "a number",
  number: "a number such as 1234.5",
};

/** Returns the letters and digits of a text, in lower case. @param {string} text */
export function gist(text) {
  return text.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}\p{Extended_Pictographic}]/gu, "");
}

/**
 * Reports whether a field's value is the wanted text as a mask would show it: with other punctuation or case, a
 * country code or currency before it, or zero cents or a unit after it.
 * @param {string} value
 * @param {string} wanted
 */
export function isFormatted(value, wanted) {
  const unpadded = wanted.replace(/^([-\d, ]+)(?:\.0+|(\.\d*[1-9])0+)$/, "$1$2");
  if (unpadded !== wanted && isFormatted(value, unpadded)) return true;
  // A lost sign or decimal mark makes another number.
  const [, sign, units, fraction] = /^(-)?(?:[\d, ]*(\d))(?:\.(\d{1,2}))?$/.exec(wanted.trim()) ?? [];
  if (sign && !/[-−(]/.test(value)) return false;
  if (fraction && !new RegExp(`${units}\\D${fraction}`).test(value)) return false;
  if (wanted.trim() && !gist(wanted)) return value.trim() === wanted.trim();
  const bare = value.replace(/^\s*(\+\d{1,3}(?!\d)|[A-Z]{3}(?!\p{L}))/u, "");
  const trimmings = fraction ? /(?<=\d)0?\s*\p{L}{0,3}\P{N}?$/u : /(?<=\d)([.,]0+)?\s*\p{L}{0,3}\P{N}?$|^\P{N}*0([.,]0+)?\P{N}*$/u;
  const blanks = /(?<!\p{L})(d+|m+|y+|h+|x+)(?!\p{L})/giu;
  return [value, bare].some((text) => [text, text.replace(trimmings, ""), text.replace(blanks, "")].map(gist).includes(gist(wanted)));
}

/**
 * Returns a value in the form that an input of this type takes, or null if it is unclear or not valid.
 * @param {string} type a key of FORMATS
 * @param {string} typed
 */
export function formatFor(type, typed) {
  const text = typed.trim();
  if (type === "color") return colourOf(text);
  if (type === "range" || type === "number") return numberOf(text);
  const probe = Object.assign(document.createElement("input"), { type });
  const [clock = "", hours, minutes = ":00", half] = /(?:T|\b)(\d{1,2})(?=:|\s*[ap]\.?m)(:\d\d(?::\d\d)?)?\s*(?:([ap])\.?m\.?)?$/i.exec(text) ?? [];
  const hour = half && Number(hours) <= 12 ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const time = `${pad(hour)}${minutes}`;
  const date = dateOf(text.slice(0, text.length - clock.length).replace(/(,|\bat)?\s*$/, ""), type === "month");
  for (const candidate of [text, type === "time" ? time : type === "datetime-local" ? `${date}T${time}` : date]) {
    probe.value = candidate;
    if (probe.value) return probe.value;
  }
  return null;
}

/** @param {number} number */
function pad(number) {
  return String(number).padStart(2, "0");
}

/** Reads a number. A comma before exactly three digits could be either kind of mark, and is taken only beside another. @param {string} text */
function numberOf(text) {
  let plain = text.replace(/[\s%]/g, "");
  if (/^-?\d{1,3}(,\d{3})+(,\d{3}|\.\d+)$/.test(plain)) plain = plain.replaceAll(",", "");
  else if (!/,\d{3}$/.test(plain)) plain = plain.replace(",", ".");
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? plain.replace(/^\+|\.$/g, "") : null;
}

/** @param {string} text */
function colourOf(text) {
  const colour = /^[\da-f]{6}$/i.test(text) ? `#${text}` : text;
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  if (!context || !CSS.supports("color", colour)) return null;
  context.fillStyle = colour;
  return context.fillStyle.startsWith("#") ? context.fillStyle : null;
}

/**
 * Reads a date whose day and month cannot be mistaken for each other. It returns "" for any other.
 * @param {string} text
 * @param {boolean} monthOnly
 */
function dateOf(text, monthOnly) {
  const numbers = (text.match(/\d+/g) ?? []).map(Number);
  const year = numbers.find((number) => number > 999);
  const rest = numbers.filter((number) => number !== year);
  const named = /jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec/i.exec(text);
  if (named) rest.unshift(new Date(`${named[0]} 1, 2000`).getMonth() + 1);
  else if (numbers[0] !== year && rest.length === 2) {
    if (rest[0] !== rest[1] && Math.max(...rest) <= 12) return "";
    rest.sort((a, b) => a - b);
  }
  return [year, ...rest.slice(0, monthOnly ? 1 : 3).map(pad)].join("-");
}
