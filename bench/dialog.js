// The dialog and the dock, 200 columns by 50 rows: in this process, and in the real TUI during a flood.
import { makeHome } from "../src/__tests__/helpers/home.js";
import { script } from "../src/__tests__/helpers/model.js";
import { OPEN, STARTED, hasTmux, startTui } from "../src/__tests__/helpers/tui.js";
import { isAlive } from "../src/__tests__/helpers/commands.js";
import { theme } from "../src/__tests__/helpers/theme.js";
import { ProcessManager } from "../src/process-manager.ts";
import { LogDialog } from "../src/ui/dialog/log-dialog.ts";
import { Dock } from "../src/ui/dock.ts";
import { SHAPES, inputFile } from "./inputs.js";
import { gated, median, timed, underLoad, until } from "./meter.js";

const [COLUMNS, ROWS] = [200, 50];
const [UP, PAGE_UP, END, ESCAPE] = ["\x1b[A", "\x1b[5~", "\x1b[F", "\x1b"];
const SHELL = { path: "/bin/sh", args: ["-c"] };
const surface = { theme, rows: () => ROWS, requestRender: () => undefined };

/** Gives `work` a dialog over so many processes that have printed this, and that then echo their input. */
async function withDialog({ command, count = 1, tty = false }, work) {
  const manager = new ProcessManager();
  const prepare = async (definition) => ({ command: definition.command, shell: SHELL });
  for (let index = 0; index < count; index++) {
    const definition = {
      name: `p${index}`,
      command: `${command}; echo; echo END; cat`,
      cwd: process.cwd(),
      kind: "job",
    };
    const run = await manager.start({ ...definition, tty, readyPattern: "^END" }, { prepare });
    await run.wait({ ready: true }, { timeoutMs: 120_000 });
  }
  const dialog = new LogDialog({ manager, view: {} }, surface);
  const frameAfter = (key) => timed(() => (dialog.handleInput(key), dialog.render(COLUMNS)));
  /** From the key to the last match. The text is in no line, so that all of the log is searched. */
  async function search(text) {
    dialog.handleInput("/");
    const ms = await timed(() => {
      dialog.handleInput(`\x1b[200~${text}\x1b[201~`);
      return until(() => dialog.render(COLUMNS).some((row) => row.includes("No line matches")), 60_000, 1);
    });
    dialog.handleInput(ESCAPE);
    return ms;
  }
  await work({ manager, dialog, frameAfter, search });
  dialog.dispose();
  await manager.shutdown();
}

async function noteFrames(note, row, { dialog, frameAfter, search }) {
  note(row, "frame ms", await median(51, () => frameAfter(UP)));
  note(row, "new page ms", await median(51, () => frameAfter(PAGE_UP)));
  dialog.handleInput("w");
  note(row, "new page, wrapped ms", await median(51, () => frameAfter(PAGE_UP)));
  note(row, "filter ms", await median(5, () => search("absent")));
  note(row, "regex filter ms", await median(5, () => search(String.raw`(absent|missing) \d+`)));
}

const frames = (shape) => (note) =>
  withDialog({ command: `cat ${inputFile(shape, 10)}` }, (opened) => noteFrames(note, `10 MB: ${shape}`, opened));

const merged = (note) =>
  withDialog({ command: `head -n 10000 ${inputFile("server log", 10)}`, count: 50 }, async (opened) => {
    const { manager, dialog, frameAfter } = opened;
    async function printEverywhere() {
      const wanted = manager.runs().map((run) => [run, run.log.last + 1]);
      await Promise.all(manager.runs().map((run) => run.write({ text: SHAPES["server log"](run.log.last) })));
      await until(() => wanted.every(([run, last]) => run.log.last >= last), 20_000, 1);
    }
    dialog.handleInput("m");
    await noteFrames(note, "50 merged, 10 000 lines each", opened);
    dialog.handleInput("w");
    const dock = new Dock(manager, surface);
    const afterOutput = (draw) => median(21, () => printEverywhere().then(draw));
    note("50 merged, all printing", "frame ms", await afterOutput(() => frameAfter(END)));
    note(
      "dock, 50 printing",
      "frame ms",
      await afterOutput(() => timed(() => (dock.invalidate(), dock.render(COLUMNS)))),
    );
    dock.dispose();
  });

const liveTerminal = (note) =>
  withDialog({ command: `head -n 1000 ${inputFile("colours", 10)}`, tty: true }, async ({ manager, dialog }) => {
    const [{ log }] = manager.runs();
    dialog.handleInput("i");
    async function frameAfterEcho(index) {
      dialog.handleInput("x");
      await until(() => log.line(log.last).text === "x".repeat(index + 1), 20_000, 1);
      return timed(() => dialog.render(COLUMNS));
    }
    note("live terminal", "frame ms", await median(51, frameAfterEcho));
  });

/** The stall is the longest time from a key to its effect on the screen. */
const duringFlood = (view) => async (note) => {
  if (!hasTmux) return console.warn(`tmux is not installed, so the ${view} is not timed during a flood.`);
  const home = await makeHome();
  const tui = startTui(home, { columns: COLUMNS, rows: ROWS });
  const sees = (pattern) => until(() => pattern.test(tui.screen()), 20_000, 1);
  await sees(STARTED);
  const command = gated(`for i in 0 1 2 3 4 5 6 7 8 9; do cat ${inputFile("server log")}; done`);
  tui.submit(script(["process", { action: "start", name: "load", command }]));
  await sees(/Started "load"/);
  if (view === "dock") tui.submit("/ps dock");
  else tui.type(OPEN);
  await sees(/w wrap|dock hides/);
  const steps =
    view === "dock"
      ? [
          ["%", /^ ?% *$/m],
          ["\x7f", /^(?![^]*^ ?% *$)/my],
        ]
      : [
          ["w", /w unwrap/],
          ["w", /w wrap/],
        ];
  let presses = 0;
  const load = await underLoad(home, tui.pid, () => {
    const [key, effect] = steps[presses++ % 2];
    tui.type(key);
    return sees(new RegExp(effect));
  });
  for (const column of ["pi CPU ms", "worst stall ms"]) note(`${view} during 1 GB`, column, load[column]);
  tui.closeTerminal();
  await until(() => !isAlive(tui.pid));
  home.remove();
};

export const measures = {
  ...Object.fromEntries(Object.keys(SHAPES).map((shape) => [shape, frames(shape)])),
  merged,
  terminal: liveTerminal,
  flood: duringFlood("dialog"),
  dock: duringFlood("dock"),
};
