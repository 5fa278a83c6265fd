import { visibleWidth } from "@earendil-works/pi-tui";
import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { shortenNames } from "../../ui/process-state.ts";
import { Screens } from "../../ui/screens.ts";
import { summarizeProcesses } from "../../ui/status-line.ts";
import { HOLD } from "../helpers/children.ts";
import { makeEngine, print } from "../helpers/engine.ts";
import { expectSafeRows, theme, uncoloured } from "../helpers/screen.ts";

/** Screens on a stand-in for pi, whose context can go stale. */
function openScreens({ core }, view = {}) {
  const tui = { terminal: { rows: 20 }, requestRender: vi.fn() };
  const shown = { tui, isStale: false };
  const ui = {
    theme,
    setStatus: (_key, text) => (shown.status = text && uncoloured(text)),
    setWidget: (_key, make) => (shown.dock = make?.(tui, theme)),
    custom: (make) => new Promise((resolve) => (shown.dialog = make(tui, theme, {}, resolve))),
  };
  const ctx = new Proxy(
    { hasUI: true, ui },
    { get: (fields, key) => (shown.isStale ? expect.unreachable() : fields[key]) },
  );
  const screens = new Screens(ctx, {
    manager: core,
    actions: {},
    view,
    loadDialog: () => import("../../ui/dialog/open-log-dialog.ts"),
  });
  onTestFinished(() => screens.close());
  return { screens, shown, ctx, dock: () => shown.dock.render(40).map((row) => uncoloured(row).trimEnd()) };
}

const live = (name, more?) => ({
  name,
  status: "running",
  running: true,
  startupComplete: true,
  ports: [],
  shellExit: null,
  ...more,
});
const STACK = [
  live("web", { ports: [5173] }),
  live("api", { notListening: true }),
  live("tests", { status: "exited", running: false, exitCode: 1 }),
  live("done", { status: "exited", running: false, success: true }),
  live("setup", { waitingForInput: true }),
];

it.each([
  [100, "? setup waiting for input · ✗ tests exited (1) · ! api not listening · ● web :5173 · /ps"],
  [60, "? setup waiting for input · ✗ tests exited (1) · +2"],
  [20, "? setup · +3"],
  [5, "+4"],
])("fits the footer in %i columns, with what needs attention first", (width, text) => {
  expect(uncoloured(summarizeProcesses(STACK, width, theme))).toBe(text);
});

it("never makes the footer too wide", () => {
  const names = fc.uniqueArray(fc.string({ unit: "binary", minLength: 1, maxLength: 40 }), { minLength: 1 });
  const check = (all, width) =>
    expectSafeRows(
      [
        summarizeProcesses(
          all.map((name) => live(name)),
          width,
          theme,
        ),
      ],
      width,
    );
  fc.assert(fc.property(names, fc.integer({ min: 3, max: 200 }), check), { seed: 2 });
});

it("keeps long names distinct", () => {
  const names = ["service-payments-eu-worker", "service-payments-us-worker", "service-payments-api", "web"];
  const short = shortenNames(
    names.map((name) => ({ name })),
    12,
  );
  expect(short).toEqual(["servi…s-eu-…", "servi…s-us-…", "servi…ts-api", "web"]);
});

it("shows the newest lines of all processes in the dock, which is off until asked for", async () => {
  const engine = makeEngine();
  const view = {};
  const { screens, shown, dock } = openScreens(engine, view);
  expect(shown.dock).toBeUndefined();
  screens.toggleDock();
  expect([view.hasDock, dock()[1]]).toEqual([true, " No processes yet."]);
  await engine.printing("web", "seq 5", 5);
  await engine.printing("worker", "echo oops >&2; echo", 2);
  await expect.poll(() => dock().slice(1)).toEqual([" web    │ 3", " web    │ 4", " web    │ 5", " worker ! oops"]);
  for (const width of [1, 10, 200]) expect(shown.dock.render(width).map(visibleWidth)).toEqual(Array(5).fill(width));
  screens.toggleDock();
  expect(shown.dock).toBeUndefined();
});

it("repaints the dock once for many chunks", async () => {
  const engine = makeEngine();
  const run = await engine.printing("web", "echo hi", 1);
  const { shown, dock } = openScreens(engine, { hasDock: true });
  dock();
  for (let chunk = 1; chunk <= 1000; chunk++) print(run, `${chunk}\n`);
  await expect.poll(() => dock().at(-1)).toBe(" web │ 1000");
  expect(shown.tui.requestRender).toHaveBeenCalledOnce();
});

it("shows the present state at once, and clears everything when it is closed", async () => {
  const engine = makeEngine();
  await engine.spawn("web", HOLD);
  const { screens, shown, ctx } = openScreens(engine, { hasDock: true });
  expect(shown.status).toBe("◐ web starting · /ps");
  const open = screens.openDialog(ctx);
  await expect.poll(() => shown.dialog).toBeDefined();
  screens.close();
  await open;
  expect([shown.status, shown.dock]).toEqual([undefined, undefined]);
});

it("does not throw once its context is stale", async () => {
  const engine = makeEngine();
  const { screens, shown } = openScreens(engine, { hasDock: true });
  const warn = vi.spyOn(process, "emitWarning");
  shown.isStale = true;
  await engine.run("job", "true");
  screens.close();
  expect(warn).not.toHaveBeenCalled();
});
