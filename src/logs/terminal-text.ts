/* eslint-disable no-control-regex -- control characters are this file's subject */

const CSI_START = String.raw`\x1b\[[0-?]*[ -/]*`;
/** OSC, DCS, SOS, PM and APC: titles, links and images. */
const STRING_START = String.raw`\x1b[\]PX^_][^\x07\x1b]*`;
const SHORT_START = String.raw`\x1b[ -/]*`;
const ESCAPE = String.raw`${CSI_START}[@-~]?|${STRING_START}(?:\x07|\x1b\\)?|${SHORT_START}[0-~]?`;

const ASCII_INVISIBLE = new RegExp(String.raw`${ESCAPE}|[\x00-\x08\x0a-\x1f\x7f]`, "g");
const INVISIBLE = new RegExp(String.raw`${ESCAPE}|[\x00-\x07\x0a-\x1f\x7f-\x9f\ufeff]`, "g");
const BROKEN_ESCAPE = new RegExp(`(?:${CSI_START}|${STRING_START}|${SHORT_START})$`);
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]/;
const COLOUR = /^\x1b\[[\d;:]{0,64}m$/;
const COLOURS_AND_LINE_ENDS = /\x1b\[[\d;:]*m|\r(?![^\n])/g;

/** A carriage return, a move to the first column, or an erasure of the whole line. */
const REDRAW = /\r|\x1b\[(?:[01]?G|2K)/;
export const MAX_REDRAW_MARK_LENGTH = 4;

/** Whether text is plain already. Tabs and line feeds are. */
function isPlain(text: string): boolean {
  return !CONTROL.test(text);
}

/** What a terminal would finally show of one printed line, with no escapes. */
export function plainText(raw: string): string {
  return isPlain(raw) ? raw : applyBackspaces(lastDrawn(raw).replace(INVISIBLE, ""));
}

/** The same for lines that are joined by line feeds. Most runs have no more than colours and CRLF, and take one pass. */
export function plainRun(raw: string): string {
  const text = raw.includes("\x1b") || raw.includes("\r") ? raw.replace(COLOURS_AND_LINE_ENDS, "") : raw;
  return isPlain(text) ? text : raw.split("\n").map(plainText).join("\n");
}

/** One line with its colours (SGR) kept. */
export function colouredText(raw: string): string {
  if (raw.includes("\b")) return plainText(raw);
  return isPlain(raw) ? raw : lastDrawn(raw).replace(INVISIBLE, (found) => (COLOUR.test(found) ? found : ""));
}

// The rest looks at ASCII alone, so it gives the same answer on UTF-8 text and on its bytes read as Latin-1.

export function splitRedraws(raw: string): string[] {
  return raw.split(raw.includes("\x1b") ? REDRAW : "\r");
}

export function showsText(segment: string): boolean {
  return segment !== "" && segment.replace(ASCII_INVISIBLE, "") !== "";
}

/** Drops an escape that a cut left open, which would swallow what follows. */
export function dropBrokenEscape(raw: string): string {
  return raw.includes("\x1b") ? raw.replace(BROKEN_ESCAPE, "") : raw;
}

function lastDrawn(raw: string): string {
  return REDRAW.test(raw) ? (splitRedraws(raw).findLast(showsText) ?? "") : raw;
}

function applyBackspaces(text: string): string {
  if (!text.includes("\b")) return text;
  const cells: string[] = [];
  let column = 0;
  for (const char of text) {
    if (char === "\b") column = Math.max(0, column - 1);
    else cells[column++] = char;
  }
  // Programs erase with "\b \b", which leaves blanks beyond the cursor.
  return cells.slice(0, column).join("") + cells.slice(column).join("").trimEnd();
}
