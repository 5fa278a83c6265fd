/* eslint-disable no-control-regex -- keys are escapes */
import { decodeKittyPrintable, isKeyRelease } from "@earendil-works/pi-tui";

const KITTY_KEY = /^\x1b\[(\d+)(?::(\d*))?(?::(\d+))?(?:;(\d*)(?::\d)?)?(?:;[\d:]+)?u$/;
const MODIFY_OTHER_KEYS = /^\x1b\[27;(\d+);(\d+)~$/;
const SPECIAL_KEY = /^\x1b[[O](\d*)(?:;(\d+)(?::\d)?)?([A-DFHPQRS~])$/;
const [SHIFT, ALT, CTRL, SUPER] = [1, 2, 4, 8];
const KEYPAD_ENTER = 57_414;
/** Home and End as tmux and rxvt send them. */
const FINALS: Partial<Record<string, string>> = { "1~": "H", "7~": "H", "4~": "F", "8~": "F" };

/** What an xterm would have sent. pi switches on keyboard protocols and paste marks that the child did not ask for. */
export function plainKeys(data: string): string {
  if (data.startsWith("\x1b[200~")) return data.replace(/\x1b\[20[01]~/g, "");
  if (isKeyRelease(data)) return "";
  if (data === "\x1bOM") return "\r";
  const [, code, shifted, base, modifiers] = KITTY_KEY.exec(data) ?? [];
  const key =
    code && (encode(Number(code), bitsOf(modifiers), Number(shifted), Number(base)) ?? decodeKittyPrintable(data));
  if (code) return key && !/\p{Co}/u.test(key) ? key : "";
  const [, otherModifiers, otherCode] = MODIFY_OTHER_KEYS.exec(data) ?? [];
  if (otherCode) return encode(Number(otherCode), bitsOf(otherModifiers)) ?? "";

  const [, number = "", held, sent] = SPECIAL_KEY.exec(data) ?? [];
  if (!sent) return data;
  const [final, bits] = [FINALS[number + sent] ?? sent, bitsOf(held)];
  if (bits) return `\x1b[${final === "~" ? number : 1};${bits + 1}${final}`;
  return "PQRS".includes(final) ? `\x1bO${final}` : `\x1b[${final === "~" ? number : ""}${final}`;
}

/** Without Caps Lock and Num Lock. */
function bitsOf(modifiers: string | undefined): number {
  return (Math.max(1, Number(modifiers ?? 1)) - 1) & (SHIFT | ALT | CTRL | SUPER);
}

/** `base` is the key's letter in a Latin layout. Kitty numbers its keypad and media keys in the private use area. */
function encode(code: number, bits: number, shifted = 0, base = 0): string | undefined {
  if (code === KEYPAD_ENTER) return "\r";
  if (bits & SUPER || (code >= 0xe000 && code <= 0xf8ff) || Math.max(code, shifted || 0) > 0x10_ffff) return undefined;
  if (code === 9 && bits & SHIFT) return "\x1b[Z";
  let key = String.fromCodePoint(code);
  if (bits & SHIFT) key = shifted ? String.fromCodePoint(shifted) : key.toUpperCase();
  const latin = code > 127 && base ? base : code;
  if (bits & CTRL && (latin === 32 || (latin >= 64 && latin < 127))) key = String.fromCharCode(latin & 0x1f);
  else if (bits & CTRL && "/-".includes(key)) key = "\x1f";
  return bits & ALT ? `\x1b${key}` : key;
}
