import { matchesKey, type KeyId } from "@earendil-works/pi-tui";

const MOVING_KEYS = ["up", "down", "pageUp", "pageDown", "home", "end", "tab"] as const;

const BINDINGS = {
  // Most terminals send Ctrl+Enter as Enter, and some as a line feed.
  insert: ["enter", "ctrl+enter", "ctrl+j"],
  cancel: ["escape", "ctrl+c"],
  close: ["q", "ctrl+alt+p"],
  filter: ["/"],
  wrap: ["w"],
  stop: ["x"],
  restart: ["r"],
  clear: ["c"],
  type: ["i"],
  start: ["a"],
  merge: ["m"],
  nextMatch: ["n"],
  previousMatch: ["shift+n"],
  regex: ["ctrl+r"],
  copy: ["y"],
  path: ["p"],
  times: ["t"],
  dock: ["d"],
  help: ["?", "shift+?", "shift+/"],
} as const satisfies Record<string, readonly KeyId[]>;

export type Command = keyof typeof BINDINGS;

export interface Move {
  key: (typeof MOVING_KEYS)[number];
  shift: boolean;
}

// These ask `matchesKey`, because `parseKey` does not know Home and End as tmux and the Linux console send them.

export function commandOf(data: string): Command | undefined {
  return (Object.keys(BINDINGS) as Command[]).find((name) => BINDINGS[name].some((key) => matchesKey(data, key)));
}

export function moveOf(data: string): Move | undefined {
  for (const key of MOVING_KEYS) {
    const shift = matchesKey(data, `shift+${key}`);
    if (shift || matchesKey(data, key)) return { key, shift };
  }
  return undefined;
}
