// The dialog over a full log, 200 columns by 50 rows: in this process, and in the real TUI during a flood.
import { makeHome } from "../src/__tests__/helpers/home.js";
import { script } from "../src/__tests__/helpers/model.js";
import { OPEN, STARTED, hasTmux, startTui } from "../src/__tests__/helpers/tui.js";
import { isAlive } from "../src/__tests__/helpers/commands.js";
import { theme } from "../src/__tests__/helpers/theme.js";
import { ProcessManager } from "../src/process-manager.ts";
import { LogDialog } from "../src/ui/log-dialog.ts";
import { SHAPES, inputFile } from "./inputs.js";
import { gated, median, timed, underLoad, until } from "./meter.js";

const [COLUMNS, ROWS] = [200, 50];
const PAGE_UP = "\x1b[5~";

const frames = (row, shape, count) => async (note) => {
  const manager = new ProcessManager();
  await manager.start("p0", `cat ${inputFile(shape)}; echo; echo END; cat`, ".", { readyPattern: "^END" });
  await manager.waitForStartup("p0");
  for (let index = 1; index < count; index++) await manager.start(`p${index}`, "cat", ".");
  let onRender;
  const dialog = new LogDialog({ manager }, { theme, rows: () => ROWS, requestRender: () => onRender?.() });
  const frameAfter = (key) => () => timed(() => (dialog.handleInput(key), dialog.render(COLUMNS)));
  const search = async () => {
    dialog.handleInput("/");
    const ms = await timed(() => new Promise((resolve) => ((onRender = resolve), dialog.handleInput("#"))));
    dialog.handleInput("\x1b");
    return ms;
  };
  note(row, "frame ms", await median(51, frameAfter("\x1b[A")));
  note(row, "new page ms", await median(51, frameAfter(PAGE_UP)));
  dialog.handleInput("w");
  note(row, "new page, wrapped ms", await median(51, frameAfter(PAGE_UP)));
  note(row, "filter ms", await median(5, search));
  dialog.dispose();
  await manager.shutdown();
};

async function duringFlood(note) {
  if (!hasTmux) return console.warn("tmux is not installed, so the dialog is not timed during a flood.");
  const home = await makeHome();
  const tui = startTui(home, { columns: COLUMNS, rows: ROWS });
  const sees = (pattern) => until(() => pattern.test(tui.screen()), 20_000, 1);
  await sees(STARTED);
  const command = gated(`for i in 0 1 2 3 4 5 6 7 8 9; do cat ${inputFile("server log")}; done`);
  tui.submit(script(["process", { action: "start", name: "load", command }]));
  await sees(/Started "load"/);
  tui.type(OPEN);
  await sees(/w wrap/);
  let wraps = false;
  function toggleWrap() {
    wraps = !wraps;
    tui.type("w");
    return sees(wraps ? /w unwrap/ : /w wrap/);
  }
  const load = await underLoad(home, tui.pid, toggleWrap);
  for (const column of ["pi CPU ms", "worst stall ms"]) note("open during 1 GB", column, load[column]);
  tui.closeTerminal();
  await until(() => !isAlive(tui.pid));
  home.remove();
}

export const measures = {
  ...Object.fromEntries(Object.keys(SHAPES).map((shape) => [shape, frames(shape, shape, 1)])),
  tabs: frames("50 tabs", "server log", 50),
  flood: duringFlood,
};
