// Puts in a text of many lines at once. Typed or inserted from outside, it would cost the square of their number.

/**
 * Pastes at the caret of the field that has the keyboard, without touching the clipboard.
 * @param {HTMLElement} field
 * @param {string} text
 * @param {boolean} offer whether the page may take the text as a paste of its own, as editors do
 */
export function paste(field, text, offer) {
  if (offer && isTakenAsPaste(field, text)) return;
  const fitting = field instanceof HTMLTextAreaElement ? text.slice(0, roomIn(field)) : text;
  const lastLine = fitting.lastIndexOf("\n", fitting.length - 2) + 1;
  if (field instanceof HTMLTextAreaElement) field.setRangeText(fitting.slice(0, lastLine), field.selectionStart, field.selectionEnd, "end");
  else writeLines(field, fitting.slice(0, lastLine));
  // The browser's own editing adds the last line, so the page hears of the whole by a real input event.
  document.execCommand("insertText", false, fitting.slice(lastLine));
}

/** @param {HTMLElement} field @param {string} text */
function isTakenAsPaste(field, text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  return !field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true }));
}

/** Returns how many characters may take the place of the selection. @param {HTMLTextAreaElement} field */
function roomIn({ maxLength, value, selectionStart, selectionEnd }) {
  return maxLength < 0 ? Infinity : Math.max(0, maxLength - value.length + selectionEnd - selectionStart);
}

/**
 * Writes whole lines in the place of an editable region's selection, and selects a stand-in for the line after them.
 * @param {HTMLElement} editor
 * @param {string} lines
 */
function writeLines(editor, lines) {
  const selection = /** @type {Document} */ (editor.getRootNode()).getSelection(); // Chromium's shadow roots have one too
  if (!selection?.rangeCount) return;
  if (!selection.isCollapsed) document.execCommand("delete");
  const keepsSpace = getComputedStyle(editor).whiteSpaceCollapse !== "collapse";
  const written = new DocumentFragment();
  for (const line of lines.split("\n").slice(0, -1)) {
    if (keepsSpace) written.append(`${line}\n`);
    else written.append(line.replace(/^ | (?= |$)/g, "\u00a0"), document.createElement("br"));
  }
  const standIn = written.appendChild(new Text("_"));
  selection.getRangeAt(0).insertNode(written);
  selection.setBaseAndExtent(standIn, 0, standIn, 1);
}
