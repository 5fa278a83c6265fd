import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { HOLD, SLEEPER, UNRULY, gate, isAlive, notedPids, server } from "../helpers/children.ts";
import { HOST } from "../helpers/host.js";
import { expectNothingLeft, job, testTui } from "../helpers/pi.ts";
import { OPEN, hasTmux, startTui } from "../helpers/tui.js";

const start = (name, command, pattern, more?) => [
  "start_process",
  { name, command: `${command}; ${HOLD}`, ready_pattern: pattern, ...more },
];
const hasVim = spawnSync("vim", ["--version"]).status === 0;
const MODES = HOST.isOld ? ["regular"] : ["fullscreen", "regular"];

if (!hasTmux) console.warn("tmux is not installed, so the tests of the terminal UI are skipped.");

describe.skipIf(!hasTmux)("in a terminal", () => {
  it("follows a log, and inserts a selection below the draft at a plain Enter", async () => {
    const pi = await testTui();
    await pi.call(start("web", `seq 100; ${gate()}; echo late >&2`, "^100$"));
    pi.type("my draft");
    pi.type(OPEN);
    await pi.sees(/\+00:00:\d\d\.\d{3} │ 100 [^]*● ready · PID \d+ · uptime [\d.]+s · 100 lines/);
    pi.write("go");
    await pi.sees(/! late/);
    for (const [key, view] of Object.entries({
      Home: "line 1,",
      NPage: "line 17,",
      PPage: "line 1,",
      End: "following",
    })) {
      pi.press(key);
      await pi.sees(`├─ ${view}`);
    }
    pi.press("S-Up", "S-Up");
    await pi.sees(/3 selected/);
    pi.type("\r");
    await pi.lacks(/Process Logs/);
    await pi.sees(/my draft\s*\n\s*Output of process "web" \(lines 99-101\):\s+99\s+100\s+late/);
    expect(pi.model.requests).toHaveLength(2);
  });

  it("completes /ps, shows ports in the footer, and stops, restarts and clears", async () => {
    const pi = await testTui();
    await pi.call(job("other", HOLD), ["start_process", { name: "website", command: server(), ready_port: 0 }]);
    await pi.sees(/other.* · ● website :\d+ · \/ps/);
    pi.type("/ps web");
    await pi.sees(/→ website/);
    pi.press("Tab");
    await pi.sees(/\/ps website/);
    pi.type("\r");
    await pi.sees(/\[● website\]/);
    pi.type("x");
    await pi.sees(/\[■ website\]/);
    pi.type("r");
    await pi.sees(/\[● website\]/);
    pi.press("BTab");
    await pi.sees(/\[[●◐] other\]/);
    pi.type("x");
    await pi.sees(/\[■ other\]/);
    pi.type("c");
    await pi.lacks(/other\]/);
    pi.press("Escape");
    await pi.sees(/"other" \(proc_1\) was stopped by the user/);
    expect(pi.model.wakes()).toEqual([]);
  });

  it.each(MODES)("keeps the %s screen whole under hostile output and resizes", async (tuiMode) => {
    const pi = await testTui({ settings: { tuiMode } });
    const escapes = "\x1b[2J\x1b[H\x1b]0;hijacked\x07\x1b[?25l\x1b[?1049l\x1b[5Aclean\x1b[31m red";
    pi.write(
      "log",
      [escapes, "a\tb\tc", "日本語".repeat(2000), "👨‍👩‍👧👍🏽⚠️🎉".repeat(50), "x".repeat(9000), "end\n"].join("\r\n"),
    );
    await pi.call(start("名前\x1b[2J", "cat log", "^end$"));
    pi.press("C-o");
    pi.type(OPEN);
    await pi.sees(/│ clean red +│/);
    for (const columns of [20, 300, 80]) {
      pi.tmux("resize-window", "-x", String(columns), "-y", "24");
      await pi.sees(new RegExp(`^╭─ Process Logs .*╮\n(?:[│├].*[│┤]\n){22}╰─{${columns - 2}}╯\n$`));
      await pi.sees(/│ end +│/);
      pi.type("w");
    }
    pi.type("q");
    await pi.lacks(/Process Logs/);
    pi.tmux("resize-window", "-x", "20", "-y", "24");
    await pi.call(["process_logs", { name: "proc_1" }]);
    expect(pi.tmux("display-message", "-p", "#{pane_title}")).not.toContain("hijacked");
    expect(isAlive(pi.pid)).toBe(true);
  });

  it("filters, scrolls and stops during a flood", async () => {
    const pi = await testTui();
    await pi.call(job("flood", "yes $'noise\\nneedle'"));
    pi.type(OPEN);
    await pi.sees(/following/);
    pi.type("/needle\r");
    await pi.sees(/\/needle: [1-9]\d* found/);
    pi.type("x");
    await pi.sees(/\d{4,}\+? found.*\n.*■ stopped/);
    pi.type(HOST.isOld ? "\x1b[5~" : "\x1b[<64;10;10M");
    await pi.sees(/End to follow/);
  });

  it("keeps processes, the footer and the dock through /reload, and opens again", async () => {
    const pi = await testTui();
    await pi.call(start("web", `echo before; ${gate()}; echo after`, "^before$"));
    pi.submit("/ps dock");
    await pi.sees(/web │ before/);
    pi.submit("/reload");
    await pi.sees(/Reloaded/);
    pi.write("go");
    await pi.sees(/web │ before\s+web │ after[^]*● web · \/ps/);
    pi.type(OPEN);
    await pi.sees(/\[● web\][^]*│ before[^]*│ after/);
    pi.type("d");
    await pi.sees(/The dock is off/);
    pi.type("q");
    await pi.lacks(/Process Logs|web │/);
  });

  it("lists what was stopped with a resumed session, a row each, and starts one at r", async () => {
    const pi = await testTui({ sessionFlag: "--continue" });
    await pi.call(start("web", "echo up", "up"), start("api", "echo up", "up"));
    pi.submit("/quit");
    await expect.poll(() => isAlive(pi.pid)).toBe(false);
    await expect.poll(() => pi.closeTerminal().status).not.toBe(0);
    const resumed = startTui(pi, { sessionFlag: "--continue" });
    onTestFinished(async () => {
      resumed.closeTerminal();
      await expect.poll(() => isAlive(resumed.pid)).toBe(false);
    });
    await pi.sees(/▎- "web".*\n ▎- "api"/);
    pi.type(OPEN);
    await pi.sees(/\[○ web\] +○ api/);
    pi.type("r");
    await pi.sees(/\[● web\] +○ api[^]*│ up/);
  });

  it("starts a process by hand, answers its prompt, and copies the reply", async () => {
    const pi = await testTui();
    pi.tmux("set-option", "-g", "set-clipboard", "on");
    pi.type(OPEN);
    await pi.sees(/No processes yet/);
    pi.type(`aask: read -p 'Name? ' name; echo "hello $name"\r`);
    await pi.sees(/\[\? ask\][^]*waiting for input[^]*i answer/);
    pi.type("i");
    await pi.sees(/typing into ask/);
    pi.type("Quux\r");
    await pi.sees(/hello Quux[^]*it has ended/);
    pi.type("\x1dy");
    await pi.sees(/Copied 1 line/);
    // Elsewhere pi has a native clipboard.
    if (process.platform === "linux") expect(pi.tmux("show-buffer")).toBe("hello Quux");
  });

  it("leaves nothing when pi is killed while the person types into a terminal", async () => {
    const pi = await testTui();
    pi.submit("/ps start sh: bash --norc -i");
    await pi.sees(/sh waiting for input/);
    pi.type(OPEN);
    await pi.sees(/Process Logs/);
    pi.type("i");
    await pi.sees(/typing into sh/);
    pi.type(`${SLEEPER} &\rhalf a li`);
    const pids = await notedPids(pi.cwd, 1);
    process.kill(pi.pid, "SIGKILL");
    await expectNothingLeft(pi, pids);
  });

  it.skipIf(!hasVim)("edits a file in vim", async () => {
    const pi = await testTui();
    await pi.call(job("editor", "vim -u NONE -N note.txt", { tty: true }));
    pi.type(OPEN);
    await pi.sees(/│ ~/);
    pi.type("i");
    await pi.sees(/^│~/m);
    pi.type("iac");
    pi.press("Left");
    pi.type("b");
    await pi.sees(/^│abc/m);
    pi.press("Escape");
    await pi.lacks(/INSERT/);
    pi.type(":wq\r");
    await pi.sees(/it has ended/);
    expect(readFileSync(join(pi.cwd, "note.txt"), "utf8")).toBe("abc\n");
  });

  it.skipIf(HOST.isOld)("takes a click on the list", async () => {
    const pi = await testTui({ columns: 120 });
    await pi.call(start("one", "echo first", "first"), start("two", "echo second", "second"));
    pi.type(OPEN);
    await pi.sees(/› ● one.*│ first/);
    pi.type("\x1b[<0;6;3M\x1b[<0;6;3m");
    await pi.sees(/│ second.*\n│› ● two/);
  });

  it("fits the footer to the window as it is resized", async () => {
    const pi = await testTui();
    await pi.call(...["frontend", "backend", "scheduler"].map((name) => start(name, "echo up", "up")));
    await pi.sees(/^● frontend · ● backend · ● scheduler · \/ps$/m);
    pi.tmux("resize-window", "-x", "30", "-y", "24");
    await pi.sees(/^● frontend · ● backend · \+1$/m);
  });

  it("keeps an alert through Esc, and does not restart the agent", async () => {
    const pi = await testTui();
    await pi.call(job("build", `${gate()}; echo boom; exit 37`));
    const answer = pi.model.hold();
    pi.submit("SAY something slow");
    await answer.arrived;
    pi.write("go");
    await pi.sees(/✗ build exited \(37\)/);
    pi.press("Escape");
    await pi.sees(/"build" \(proc_1\) exited with code 37[^]*> boom/);
    await pi.call(["list_processes"]);
    expect([pi.model.wakes(), pi.model.notices()]).toEqual([[], [expect.stringContaining("code 37")]]);
  });

  it.each([
    ["/quit", (pi) => pi.submit("/quit")],
    ["Ctrl+D", (pi) => pi.press("C-d")],
    ["a closed terminal", (pi) => pi.closeTerminal()],
    ...["SIGTERM", "SIGHUP"].map((signal) => [signal, (pi) => process.kill(pi.pid, signal)]),
  ])("leaves nothing after %s", async (_route, end) => {
    const pi = await testTui();
    await pi.call(start("tree", UNRULY, "planted", { stop_timeout: 0.1 }));
    await end(pi);
    await expectNothingLeft(pi, [pi.pid, ...(await notedPids(pi.cwd, 4))]);
  });
});
