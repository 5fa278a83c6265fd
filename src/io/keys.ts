import { oneLine } from "../format.ts";
import { MAX_KEYS } from "../limits.ts";
import type { Input } from "../types.ts";

export const CTRL_C = "\x03";
export const CTRL_D = "\x04";

const csi = (code: string): string => `\x1b[${code}`;

/** tmux's names for keys, with what an xterm sends. */
const KEYS: Record<string, string> = {
  ...{ Enter: "\r", Tab: "\t", BTab: csi("Z"), Escape: "\x1b", Space: " ", BSpace: "\x7f" },
  ...{ Up: csi("A"), Down: csi("B"), Right: csi("C"), Left: csi("D"), Home: csi("H"), End: csi("F") },
  ...{ PageUp: csi("5~"), PageDown: csi("6~"), Insert: csi("2~"), Delete: csi("3~") },
};
const FUNCTION_KEYS = [
  ..."PQRS".split("").map((end) => `\x1bO${end}`),
  ...[15, 17, 18, 19, 20, 21, 23, 24].map((n) => csi(`${n}~`)),
];
/** tmux's other names, and those that a model is likely to guess. */
const ALIASES: Record<string, string> = {
  ...{ ppage: "PageUp", pgup: "PageUp", npage: "PageDown", pgdn: "PageDown", ic: "Insert", dc: "Delete" },
  ...{ return: "Enter", esc: "Escape", backspace: "BSpace", "s-tab": "BTab", "shift+tab": "BTab" },
  ...{ arrowup: "Up", arrowdown: "Down", arrowleft: "Left", arrowright: "Right" },
};
const BY_NAME = new Map([
  ...Object.entries(KEYS).map(([name, sent]) => [name.toLowerCase(), sent] as const),
  ...Object.entries(ALIASES).map(([alias, name]) => [alias, KEYS[name] as string] as const),
  ...FUNCTION_KEYS.map((sent, index) => [`f${index + 1}`, sent] as const),
]);

/** What each key sends. Throws for an unknown name, so that nothing is sent. */
export function encodeKeys(names: readonly string[]): string[] {
  if (names.length > MAX_KEYS)
    throw new Error(`keys has ${names.length} entries; the limit is ${MAX_KEYS}. Send text as input.`);
  return names.map((name) => {
    const sent = encode(name);
    if (sent !== undefined) return sent;
    const known = `${Object.keys(KEYS).join(", ")}, F1 to F12, C-a to C-z, M- before any key, or one character`;
    throw new Error(`Unknown key "${oneLine(name, 40)}", so nothing was sent. Use ${known}. Send text as input.`);
  });
}

export function endsInEscape({ text = "", keys = [] }: Input): boolean {
  return (encodeKeys(keys).at(-1) ?? text).endsWith("\x1b");
}

function encode(name: string): string | undefined {
  if (/^.$/su.test(name)) return name;
  const [, control] = /^(?:c-|ctrl[-+]|\^)([a-z@[\\\]^_]|space)$/i.exec(name) ?? [];
  if (control) return String.fromCharCode(control.length > 1 ? 0 : control.charCodeAt(0) & 0x1f);
  const [, withAlt] = /^(?:m-|alt[-+])(.{1,12})$/is.exec(name) ?? [];
  const sent = withAlt ? encode(withAlt) : undefined;
  return sent === undefined ? BY_NAME.get(name.toLowerCase()) : `\x1b${sent}`;
}
