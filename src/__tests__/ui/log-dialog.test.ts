import { existsSync } from "node:fs";
import { visibleWidth } from "@earendil-works/pi-tui";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { HOLD, STUBBORN } from "../helpers/children.ts";
import { makeEngine, print } from "../helpers/engine.ts";
import { expectSafeRows, hostileText } from "../helpers/screen.ts";
import { KEY, numbers, openDialog, withLines } from "./open-dialog.ts";

describe("what it shows", () => {
  it("has a helpful empty state, and picks up a process that starts", async () => {
    const engine = makeEngine();
    const { spawn } = engine;
    const { screen, press, close } = openDialog(engine, { name: "nope" });
    expect(screen()).toMatch(/No processes yet.*No process is named "nope"/s);
    press("x", KEY.up, "\r");
    await spawn("late", HOLD);
    expect(screen()).toMatch(/\[◐ late\].*No output yet/s);
    press("\x1b");
    expect(close.mock.calls).toEqual([[]]);
  });

  it("fills the terminal with a frame, timestamps, colours, stderr marks, diagnostics and hints", async () => {
    const { run, dialog, screen } = await withLines(1);
    print(run, "\x1b[31mbad\tnews\x1b[0m\n", "stderr");
    expect(dialog.render(80).map(visibleWidth)).toEqual(Array(17).fill(80));
    expect(dialog.render(80).join()).toContain("\x1b[31mbad     news");
    expect(screen()).toMatch(/›\+00:00:00\.000 ! bad/);
    expect(screen()).toMatch(/PID \d+ · uptime [\d.]+s · 2 lines.*Esc close {2}\? help/s);
  });

  it("switches tabs both ways, and keeps the active one in sight", async () => {
    const engine = makeEngine();
    const { spawn } = engine;
    await Promise.all(numbers(10, 29).map((number) => spawn(`server-${number}`, HOLD)));
    const { screen, press } = openDialog(engine, { name: "server-20" });
    expect(screen()).toMatch(/‹\d+ .*\[◐ server-20\].* \d+›/);
    press(...Array(10).fill(KEY.tab));
    expect(screen()).toContain("[◐ server-10]");
    press(KEY.shiftTab);
    expect(screen()).toContain("[◐ server-29]");
  });

  it("lists every process with its state where there is room, and takes clicks on the list and on tabs", async () => {
    const engine = makeEngine();
    await engine.printing("web", "echo from web", 1);
    await engine.run("tests", "echo from tests; exit 3");
    const wide = openDialog(engine, { name: "web", width: 100 });
    expect(wide.screen()).toMatch(/│› ◐ web +starting │.*from web.*\n│ {2}✗ tests +exited \(3\) │/);
    expect(wide.click(60, 2)).toBeUndefined();
    wide.click(5, 2);
    expect(wide.screen()).toContain("from tests");
    const narrow = openDialog(engine, { name: "web" });
    narrow.click(13, 1);
    expect(narrow.screen()).toContain("[✗ tests]");
  });

  it("scrolls a list that is too long, and keeps long names distinct", async () => {
    const engine = makeEngine();
    for (const number of numbers(10, 49)) {
      const name = `packages/frontend-${number}/development-server`;
      engine.core.dormant.set(name, { name, command: "true" });
    }
    const { screen } = openDialog(engine, { name: "packages/frontend-30/development-server", width: 100 });
    expect(screen()).toMatch(/↑ \d+ more.*› ○ \S*30.*↓ \d+ more/s);
    const names = screen().match(/○ pack\S+/g);
    expect(new Set(names).size).toBe(10);
  });

  it("opens on the process that needs attention, or else on the last one viewed", async () => {
    const engine = makeEngine();
    for (const name of ["a", "b"]) await engine.spawn(name, HOLD);
    const { press, view } = openDialog(engine);
    press(KEY.tab);
    expect(openDialog(engine, { view }).screen()).toContain("[◐ b]");
    await engine.run("c", "exit 1");
    expect(openDialog(engine, { view }).screen()).toContain("[✗ c]");
  });

  it("keeps the end of the previous run above a divider", async () => {
    const engine = makeEngine();
    await engine.run("web", "test -e once && echo new || echo old; touch once; exit 3");
    const { press, screen, inserted } = openDialog(engine);
    press("r");
    await expect.poll(screen).toMatch(/old +│\n│ ── Restarted\. The run above exited with code 3 .*\n.* new +│/);
    press(KEY.home, "\r");
    expect(inserted()).toEqual({ heading: 'Output of process "web" (lines of its previous run):', text: "old" });
  });

  it("carries colours across the lines of one stream", async () => {
    const { run, painted } = await withLines(1);
    print(run, "\x1b[1;38;5;9mfirst\n\x1b[22msecond\n");
    print(run, "other\n", "stderr");
    print(run, "third\x1b[m\nfourth\n");
    for (const text of ["\x1b[1;38;5;9m\x1b[22msecond", " other", " \x1b[38;5;9mthird", " fourth"]) {
      expect(painted()).toContain(text);
    }
  });

  it("hides the times at t", async () => {
    const { press, screen } = await withLines(1);
    press("t");
    expect(screen()).toContain("│› │ 1 ");
  });

  it("explains keys and symbols at ?, also in a small window", async () => {
    const { press, screen, close } = await withLines(1, { width: 40, rows: 20 });
    press("?");
    expect(screen()).toMatch(/merge all logs by time.*↓ more/s);
    press(KEY.end);
    expect(screen()).toContain("printed to stderr");
    press(KEY.escape);
    expect([screen().includes("› │ 1"), close.mock.calls]).toEqual([true, []]);
  });

  it("shows an unfinished line as it changes", async () => {
    const { run, lines } = await withLines(1);
    print(run, "10%");
    expect(lines()).toEqual(["1", "10%"]);
    print(run, "\r90%");
    expect(lines()).toEqual(["1", "90%"]);
  });

  it("asks for one repaint, however many chunks come", async () => {
    const { run, requestRender, manager } = await withLines(1);
    await manager.waitForStartup("web");
    await expect.poll(() => requestRender).toHaveBeenCalled();
    requestRender.mockClear();
    for (let chunk = 0; chunk < 1000; chunk++) print(run, "y\n");
    await expect.poll(() => requestRender).toHaveBeenCalledOnce();
  });
});

describe("moving", () => {
  it("follows until the reader scrolls, and again from the end", async () => {
    const { run, lines, press } = await withLines(100);
    expect(lines()).toEqual(numbers(91, 100));
    press(KEY.up);
    print(run, "101\n");
    expect(lines()).toEqual(numbers(91, 100));
    press(KEY.pageUp);
    expect(lines()).toEqual(numbers(81, 90));
    press(KEY.home, KEY.up, KEY.pageDown);
    expect(lines()).toEqual(numbers(11, 20));
    press(KEY.end);
    print(run, "102\n");
    expect(lines()).toEqual(numbers(93, 102));
  });

  it("takes keys that come before the first frame", async () => {
    const { dialog, inserted } = await withLines(100);
    for (const key of [KEY.up, "\r"]) dialog.handleInput(key);
    expect(inserted().text).toBe("99");
  });

  it("scrolls with the wheel", async () => {
    const { run, lines, wheel, dialog } = await withLines(100);
    wheel(-3);
    print(run, "101\n");
    expect(lines()).toEqual(numbers(88, 97));
    wheel(50);
    print(run, "102\n");
    expect([lines().at(-1), dialog.handleMouse({ type: "move" })]).toEqual(["102", undefined]);
  });

  it("wraps, and pages through a line that is taller than the screen", async () => {
    const { run, lines, press } = await withLines(1);
    print(run, `${numbers(1000, 1399).join(" ")}\n`);
    expect(lines()[1]).toMatch(/^1000 .*…$/);
    press("w");
    expect(lines().at(-1)).toMatch(/1399$/);
    press(KEY.home);
    const seen = [];
    for (let page = 0; page < 4; page++) {
      seen.push(...lines().join(" ").split(" "));
      press(KEY.pageDown);
    }
    expect([...new Set(seen)]).toEqual(["1", ...numbers(1000, 1399)]);
  });

  it("reaches lines that have left the log array", async () => {
    const { lines, press } = await withLines(300_000);
    press(KEY.home);
    expect(lines()).toEqual(numbers(1, 10));
  });

  it("says where the lines are that it cannot reach, and holds a selection by number as they go", async () => {
    const { run, press, inserted, screen } = await withLines(10_002);
    vi.spyOn(run.log, "oldest", "get").mockImplementation(() => run.log.first);
    press(KEY.home);
    expect(screen()).toMatch(/── For older lines, p shows the log file ─+│\n.* 3 +│/);
    press(KEY.down, KEY.down, KEY.down, KEY.shiftDown);
    print(run, "a\nb\n");
    press("\r");
    expect(inserted().text).toBe("5\n6");
  });
});

describe("inserting", () => {
  it.each(["\r", "\n", "\x1b[13;5u"])("takes the selection at %j", async (enter) => {
    const { press, inserted } = await withLines(9);
    press(KEY.up, KEY.shiftUp, KEY.shiftUp, KEY.shiftUp, KEY.shiftDown, enter);
    expect(inserted()).toEqual({ heading: 'Output of process "web" (lines 6-8):', text: "6\n7\n8" });
  });

  it("copies the selection at y, and stays open", async () => {
    const { press, copy, close, screen } = await withLines(9);
    press(KEY.shiftUp, "y");
    await expect.poll(screen).toContain("Copied 2 lines.");
    expect([copy.mock.calls, close.mock.calls]).toEqual([[["8\n9"]], []]);
  });

  it("says when it took only the end of a huge selection", async () => {
    const { press, inserted } = await withLines(10_000);
    press(KEY.shiftHome, "\r");
    expect(inserted().heading).toMatch(/-10000, the last \d+ of 10000 selected/);
  });
});

describe("acting", () => {
  it("restarts, stops, force-kills and clears, and moves on when its process is gone", async () => {
    const engine = makeEngine();
    const { spawn, pids, run } = engine;
    await spawn("a", STUBBORN, { stopTimeout: 600 });
    await spawn("b", HOLD);
    await run("failed", "exit 3");
    await pids(1);
    const { press, screen } = openDialog(engine, { name: "a" });
    press("x");
    await expect.poll(screen).toMatch(/stopping.*x force kill/s);
    press("x");
    await expect.poll(screen).toMatch(/■ a.*✗ failed.*It printed nothing.*■ stopped/s);
    press("c");
    expect(screen()).toMatch(/│ \[. b\] +│/);
    press("r");
    await expect.poll(() => engine.manager.get("b").id).toBe("proc_4");
    expect(screen()).toContain(`PID ${engine.manager.get("b").pid}`);
  });

  it("starts a process at a, and gives a refused line back", async () => {
    const { press, screen } = await withLines(1);
    press("a", ..."web: echo hi", "\r");
    await expect.poll(screen).toMatch(/"web".*Start: web: echo hi/s);
    press(KEY.home, "2", "\r");
    await expect.poll(screen).toMatch(/\[✓ 2web\].* hi /s);
  });

  it("shows a dormant definition, and starts it at r", async () => {
    const engine = makeEngine();
    engine.core.dormant.set("api", { name: "api", command: "echo back", cwd: engine.cwd, kind: "job" });
    const { press, screen } = openDialog(engine);
    press("x", "i", "p", "y", "m", "m");
    expect(screen()).toMatch(/\[○ api\].*\$ echo back.*Press r to start it/s);
    press("r");
    await expect.poll(screen).toMatch(/\[✓ api\].*│ back/s);
  });

  it("names the log file at p, and copies its path at y", async () => {
    const { press, screen, copy } = await withLines(1, { width: 99 });
    press("p");
    await expect.poll(screen).toMatch(/Log file.*combined\.log/s);
    press("y");
    expect(existsSync(copy.mock.calls[0][0])).toBe(true);
  });

  it("toggles the dock at d", async () => {
    const { press, screen, view } = await withLines(1);
    press("d");
    expect([view.hasDock, screen()]).toEqual([true, expect.stringContaining("The dock is on")]);
  });

  it("shows why an action failed", async () => {
    const { press, screen } = await withLines(1, { restart: () => Promise.reject(new Error("Port 80 is in use")) });
    press("r");
    await expect.poll(screen).toContain("Port 80 is in use");
  });
});

it("keeps every row within its width, with no escape but colours", async () => {
  const engine = makeEngine();
  const { spawn } = engine;
  await spawn("名前\x1b[2J\n", `: '\x1b]0;t\x07\t🎉'; ${HOLD}`);
  await spawn("other-with-a-very-long-name-🎉🎉🎉🎉🎉🎉🎉", `echo hello; ${HOLD}`);
  const [run] = engine.core.runs();
  const keys = fc.array(fc.constantFrom(...Object.values(KEY), ..."w/語\x1bm?nNta"), { maxLength: 8 });
  const width = fc.oneof(fc.constantFrom(20, 300), fc.integer({ min: 1, max: 120 }));
  fc.assert(
    fc.property(
      hostileText,
      keys,
      width,
      width,
      fc.integer({ min: 8, max: 40 }),
      (text, pressed, before, after, rows) => {
        print(run, text);
        const { dialog, press } = openDialog(engine, { rows, width: before });
        press(...pressed);
        for (const columns of [before, after]) {
          expectSafeRows(dialog.render(columns), columns);
          expect(dialog.render(columns).map(visibleWidth)).toEqual(Array(rows).fill(columns));
        }
        dialog.dispose();
      },
    ),
    { seed: 5, numRuns: 150 },
  );
});
