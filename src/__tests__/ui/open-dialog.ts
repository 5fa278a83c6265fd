import { onTestFinished, vi } from "vitest";
import { LogDialog } from "../../ui/dialog/log-dialog.ts";
import { feed, makeEngine } from "../helpers/engine.ts";
import { theme, uncoloured } from "../helpers/screen.ts";

export const KEY = {
  up: "\x1b[A",
  down: "\x1b[B",
  shiftUp: "\x1b[1;2A",
  shiftDown: "\x1b[1;2B",
  pageUp: "\x1b[5~",
  pageDown: "\x1b[6~",
  home: "\x1b[H",
  end: "\x1b[F",
  shiftHome: "\x1b[1;2H",
  tab: "\t",
  shiftTab: "\x1b[Z",
  escape: "\x1b",
};

const SHELL = { path: "/bin/sh", args: ["-c"] };

export const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => String(from + index));

/** The dialog over an engine. At its default size it has ten rows of log. */
export function openDialog(engine, { name, rows = 17, width = 80, view = {}, ...overrides } = {}) {
  const { core, spawn } = engine;
  const [close, requestRender, copy] = [vi.fn(), vi.fn(), vi.fn(async () => undefined)];
  const actions = {
    start: async (line) => core.get((await spawn(...line.split(": "))).id),
    restart: (id) => core.restart(id, (old) => old, { prepare: async ({ command }) => ({ command, shell: SHELL }) }),
    stop: (id) => core.get(id).stop("user"),
    ...overrides,
  };
  const source = { manager: core, actions, view, name, toggleDock: () => (view.hasDock = !view.hasDock) };
  const dialog = new LogDialog(source, { theme, rows: () => rows, requestRender, close, copy });
  onTestFinished(() => dialog.dispose());
  const painted = () => dialog.render(width).join("\n");
  const screen = () => uncoloured(painted());
  const press = (...keys) => keys.forEach((key) => (screen(), dialog.handleInput(key)));
  const mouse = (event) => (screen(), dialog.handleMouse(event));
  return {
    ...{ dialog, close, requestRender, copy, view, painted, screen, press },
    lines: () => [...screen().matchAll(/^│.(?:[+\d][\d:. ]{12}| {13})\S* *[│!] (.*?) *│$/gm)].map((row) => row[1]),
    cursorLine: () => /^│›.*? [│!] (.*?) *│$/m.exec(screen())?.[1],
    wheel: (wheelDelta) => mouse({ type: "wheel", wheelDelta }),
    click: (x, y) => mouse({ type: "press", button: "left", x, y }),
    inserted: () => close.mock.calls.at(-1)[0],
  };
}

export async function withLines(count, options?) {
  const engine = makeEngine();
  const run = await engine.printing("web", `seq ${count}`, count, { startDelay: 0 });
  return { ...engine, run, ...openDialog(engine, options) };
}

/** Prints as if at this moment of the wall clock. */
export function printAt(run, time, text) {
  feed(run.log, text, "stdout", time - run.info().startTime);
  run.notify();
}
