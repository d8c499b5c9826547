/**
 * Writes a text to the clipboard, if there is one, and returns what the clipboard holds.
 * @param {string | null} text
 */
export default async function (text) {
  if (!isSecureContext) throw new Error("the clipboard needs an https or localhost page in front");
  if (text !== null) await navigator.clipboard.writeText(text);
  return navigator.clipboard.readText();
}
