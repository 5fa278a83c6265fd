import { visibleWidth } from "@earendil-works/pi-tui";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { LogDialog } from "../../ui/log-dialog.ts";
import { HOLD, STUBBORN } from "../helpers/children.ts";
import { makeEngine } from "../helpers/engine.ts";
import { expectSafeRows, hostileText, theme, uncoloured } from "../helpers/screen.ts";

const KEY = {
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
};

function open(manager, { name, rows = 18, width = 80, restart = ({ id }) => manager.restart(id) } = {}) {
  const [close, requestRender] = [vi.fn(), vi.fn()];
  const dialog = new LogDialog({ manager, restart, name }, { theme, rows: () => rows, requestRender, close });
  onTestFinished(() => dialog.dispose());
  const screen = () => uncoloured(dialog.render(width).join("\n"));
  const press = (...keys) => keys.forEach((key) => (screen(), dialog.handleInput(key)));
  const lines = () => [...screen().matchAll(/^│.(?:\+[\d:.]{12}| {13}) [│!] (.*?) *│$/gm)].map((row) => row[1]);
  const wheel = (wheelDelta) => (screen(), dialog.handleMouse({ type: "wheel", wheelDelta }));
  return { dialog, close, requestRender, screen, press, lines, wheel, inserted: () => close.mock.calls.at(-1)[0] };
}

const print = (record, text, stream = "stdout") => (
  record.log.write(stream, Buffer.from(text), 0),
  record.emit("output")
);
const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => String(from + index));

async function withLines(count, options?) {
  const engine = makeEngine();
  const record = await engine.printing("web", `seq ${count}`, count, { startDelay: 0 });
  return { ...engine, record, ...open(engine.manager, options) };
}

describe("what it shows", () => {
  it("has a helpful empty state, and picks up a process that starts", async () => {
    const { manager, spawn } = makeEngine();
    const { screen, press, close } = open(manager, { name: "nope" });
    expect(screen()).toMatch(/No processes yet.*No process is named "nope"/s);
    press("x", KEY.up, "\r");
    await spawn("late", HOLD);
    expect(screen()).toMatch(/\[◐ late\].*No output yet/s);
    press("\x1b");
    expect(close.mock.calls).toEqual([[]]);
  });

  it("fills the terminal with a frame, timestamps, colours, stderr marks, diagnostics and hints", async () => {
    const { record, dialog, screen } = await withLines(1);
    print(record, "\x1b[31mbad\tnews\x1b[0m\n", "stderr");
    expect(dialog.render(80).map(visibleWidth)).toEqual(Array(18).fill(80));
    expect(dialog.render(80).join()).toContain("\x1b[31mbad     news");
    expect(screen()).toMatch(/›\+00:00:00\.000 ! bad/);
    expect(screen()).toMatch(/running · PID \d+ · uptime [\d.]+s · 2 lines.*Esc close.*Ctrl\+Enter/s);
  });

  it("switches tabs both ways, and keeps the active one in sight", async () => {
    const { manager, spawn } = makeEngine();
    await Promise.all(numbers(10, 29).map((number) => spawn(`server-${number}`, HOLD)));
    const { screen, press } = open(manager, { name: "server-20" });
    expect(screen()).toMatch(/‹\d+ .*\[◐ server-20\].* \d+›/);
    press(...Array(10).fill(KEY.tab));
    expect(screen()).toContain("[◐ server-10]");
    press(KEY.shiftTab);
    expect(screen()).toContain("[◐ server-29]");
  });

  it("shows an unfinished line as it changes", async () => {
    const { record, lines } = await withLines(1);
    print(record, "10%");
    expect(lines()).toEqual(["1", "10%"]);
    print(record, "\r90%");
    expect(lines()).toEqual(["1", "90%"]);
  });

  it("asks for one repaint, however many chunks come", async () => {
    const { record, requestRender, manager } = await withLines(1);
    await manager.waitForStartup("web");
    await expect.poll(() => requestRender).toHaveBeenCalled();
    requestRender.mockClear();
    for (let chunk = 0; chunk < 1000; chunk++) print(record, "y\n");
    await expect.poll(() => requestRender).toHaveBeenCalledOnce();
  });
});

describe("moving", () => {
  it("follows until the reader scrolls, and again from the end", async () => {
    const { record, lines, press } = await withLines(100);
    expect(lines()).toEqual(numbers(91, 100));
    press(KEY.up);
    print(record, "101\n");
    expect(lines()).toEqual(numbers(91, 100));
    press(KEY.pageUp);
    expect(lines()).toEqual(numbers(81, 90));
    press(KEY.home, KEY.up, KEY.pageDown);
    expect(lines()).toEqual(numbers(11, 20));
    press(KEY.end);
    print(record, "102\n");
    expect(lines()).toEqual(numbers(93, 102));
  });

  it("takes keys that come before the first frame", async () => {
    const { dialog, inserted } = await withLines(100);
    for (const key of [KEY.up, "\r"]) dialog.handleInput(key);
    expect(inserted().text).toBe("99");
  });

  it("scrolls with the wheel", async () => {
    const { record, lines, wheel, dialog } = await withLines(100);
    wheel(-3);
    print(record, "101\n");
    expect(lines()).toEqual(numbers(88, 97));
    wheel(50);
    print(record, "102\n");
    expect([lines().at(-1), dialog.handleMouse({ type: "move" })]).toEqual(["102", undefined]);
  });

  it("wraps, and pages through a line that is taller than the screen", async () => {
    const { record, lines, press } = await withLines(1);
    print(record, `${numbers(1000, 1399).join(" ")}\n`);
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

  it("filters as the reader types, live, and drops the filter at Esc", async () => {
    const { record, lines, press, screen, close } = await withLines(30);
    press("/", "3");
    expect(screen()).toContain("Searching");
    await expect.poll(lines).toEqual(["3", "13", "23", "30"]);
    press("\r");
    print(record, "x3 X\nother\n");
    await expect.poll(lines).toEqual(["3", "13", "23", "30", "x3 X"]);
    press("/", "q");
    await expect.poll(screen).toMatch(/No line contains/);
    press("\x1b");
    expect([lines().at(-1), close.mock.calls]).toEqual(["other", []]);
  });
});

describe("inserting", () => {
  it.each(["\r", "\n", "\x1b[13;5u"])("takes the selection at %j", async (enter) => {
    const { press, inserted } = await withLines(9);
    press(KEY.up, KEY.shiftUp, KEY.shiftUp, KEY.shiftUp, KEY.shiftDown, enter);
    expect(inserted()).toEqual({ heading: 'Output of process "web" (lines 6-8):', text: "6\n7\n8" });
  });

  it("holds a selection by line number through eviction", async () => {
    const { record, press, inserted, screen } = await withLines(10_000);
    press(KEY.home, KEY.down, KEY.shiftDown, KEY.shiftDown, KEY.shiftDown);
    print(record, "a\nb\nc\n");
    expect(screen()).toContain("2 selected");
    press("\r");
    expect(inserted().text).toBe("4\n5");
  });

  it("says when it took only the end of a huge selection", async () => {
    const { press, inserted } = await withLines(10_000);
    press(KEY.shiftHome, "\r");
    expect(inserted().heading).toMatch(/-10000, the last \d+ of 10000 selected/);
  });
});

describe("acting", () => {
  it("restarts, stops, force-kills and clears, and moves on when its process is gone", async () => {
    const { manager, spawn, pids, run } = makeEngine();
    await spawn("a", STUBBORN, { stopTimeout: 3600 });
    await spawn("b", HOLD);
    await run("failed", "exit 3");
    await pids(1);
    const { press, screen } = open(manager);
    press("x");
    await expect.poll(screen).toMatch(/stopping.*x force kill/s);
    press("x");
    await expect.poll(screen).toMatch(/■ a.*✗ failed.*It printed nothing.*■ stopped/s);
    press("c");
    expect(screen()).toMatch(/│ \[. b\] +│/);
    press("r");
    await expect.poll(() => manager.get("b").id).toBe("proc_4");
    expect(screen()).toContain(`PID ${manager.get("b").pid}`);
  });

  it("shows why an action failed", async () => {
    const { press, screen } = await withLines(1, { restart: () => Promise.reject(new Error("Port 80 is in use")) });
    press("r");
    await expect.poll(screen).toContain("Port 80 is in use");
  });
});

it("keeps every row within its width, with no escape but colours", async () => {
  const { manager, spawn } = makeEngine();
  await spawn("名前\x1b[2J\n", `: '\x1b]0;t\x07\t🎉'; ${HOLD}`);
  const [record] = manager.records();
  const keys = fc.array(fc.constantFrom(...Object.values(KEY), "w", "/", "語", "\x1b"), { maxLength: 6 });
  const width = fc.oneof(fc.constantFrom(20, 300), fc.integer({ min: 1, max: 120 }));
  fc.assert(
    fc.property(
      hostileText,
      keys,
      width,
      width,
      fc.integer({ min: 8, max: 40 }),
      (text, pressed, before, after, rows) => {
        print(record, text);
        const { dialog, press } = open(manager, { rows, width: before });
        press(...pressed);
        for (const columns of [before, after]) {
          expectSafeRows(dialog.render(columns), columns);
          expect(dialog.render(columns)).toHaveLength(rows);
        }
        dialog.dispose();
      },
    ),
    { seed: 5, numRuns: 150 },
  );
});
