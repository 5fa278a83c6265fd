import { describe, expect, it } from "vitest";
import { HOLD, STUBBORN, UNRULY, gate, isAlive, notedPids } from "../helpers/children.ts";
import { PROBE, ROOT } from "../helpers/host.js";
import { script } from "../helpers/model.js";
import { expectNothingLeft, job, printPi, storedNotice, testHome, testPi } from "../helpers/pi.ts";

const extensions = [ROOT, PROBE];
const startUnruly = ["start_process", { name: "tree", command: UNRULY, ready_pattern: "planted", stop_timeout: 1 }];
const STOPPED = /^Processes stopped when the pi session ended.*\n- "tree": /;

/** pi does not reload during a run, so Esc comes first. */
async function reload(pi) {
  await pi.send({ type: "abort" });
  await pi.prompt("/again");
}

describe("when pi ends", () => {
  it.each([
    ["the end of its input", (pi) => pi.child.stdin.end()],
    ["a crash", (pi) => pi.prompt("/crash").catch(() => {})],
    ...["SIGTERM", "SIGHUP", "SIGINT", "SIGKILL"].map((signal) => [signal, (pi) => pi.child.kill(signal)]),
  ])("by %s, nothing is left, and the resumed agent knows", async (_route, end) => {
    const pi = await testPi({ extensions });
    await pi.calls(startUnruly);
    const pids = await notedPids(pi.cwd, 4);
    await end(pi);
    await pi.exited;
    await expectNothingLeft(pi, pids);

    const resumed = await testPi({ home: pi, args: ["--continue"] });
    await resumed.say();
    expect(pi.model.notices()).toEqual([expect.stringMatching(STOPPED)]);
  });

  it("by SIGKILL in the middle of a stop, nothing is left", async () => {
    const pi = await testPi();
    await pi.call("start_process", { ...startUnruly[1], stop_timeout: 3 });
    const pids = await notedPids(pi.cwd, 4);
    await pi.prompt(script(["kill_process", { name: "tree" }]));
    await expect.poll(() => pids.filter(isAlive)).toHaveLength(2);
    pi.child.kill("SIGKILL");
    await expectNothingLeft(pi, pids);
  });

  it("in print mode, it waits for a call and for no process", async () => {
    const home = await testHome();
    expect(await printPi(home, [startUnruly])).toEqual({ stdout: "ok\n", stderr: "" });
    expect(home.model.requests.at(-1).body.messages.at(-1).content).toMatch(/^Process 'tree' started/);
    await expectNothingLeft(home, await notedPids(home.cwd, 4));
  });
});

describe("in the middle of", () => {
  const slow = { name: "a", command: `${STUBBORN} & wait`, stop_timeout: 1 };
  async function begin(pi, call) {
    const from = pi.events.length;
    await pi.prompt(script(call));
    await pi.event(({ type }) => type === "tool_execution_start", from);
    if (/kill|restart/.test(call[0])) await pi.event(({ statusText }) => /stopping/.test(statusText), from);
  }
  const running = async (pi) => {
    await pi.call("start_process", { ...slow, start_delay: 0 });
    await notedPids(pi.cwd, 1);
  };
  const MOMENTS = {
    "a start": (pi) => begin(pi, ["start_process", { ...slow, ready_pattern: "never", timeout: 600 }]),
    "a wait": (pi) => running(pi).then(() => begin(pi, ["process_logs", { name: "a", waitFor: "x", timeout: 600 }])),
    "a write": (pi) =>
      running(pi).then(() => begin(pi, ["process", { action: "write", id: "a", input: "x", timeout: 600 }])),
    "a kill": (pi) => running(pi).then(() => begin(pi, ["kill_process", { name: "a" }])),
    "a restart": (pi) => running(pi).then(() => begin(pi, ["restart_process", { name: "a", timeout: 600 }])),
  };

  async function expectSound(pi) {
    await pi.call("start_process", { name: "next", command: "echo fine" });
    expect([pi.stderr(), pi.events.filter(({ type }) => type === "extension_error")]).toEqual(["", []]);
    expect(pi.model.wakes()).toEqual([]);
  }

  describe.each(Object.entries(MOMENTS))("%s", (moment, reach) => {
    it("/new ends everything, and the next session works", async () => {
      const pi = await testPi();
      await reach(pi);
      await notedPids(pi.cwd, 1);
      await pi.send({ type: "new_session" });
      expect([(await notedPids(pi.cwd, 1)).filter(isAlive), pi.logFolders()]).toEqual([[], []]);
      await expectSound(pi);
    });

    it.each([
      ["Esc", (pi) => pi.send({ type: "abort" })],
      ["compaction", (pi) => pi.send({ type: "compact" })],
      ["/reload", reload],
    ])("%s ends the call, and neither stops a process nor spares one", async (_name, interrupt) => {
      const pi = await testPi({ extensions });
      await reach(pi);
      const pids = await notedPids(pi.cwd, 1);
      await interrupt(pi);
      await expectSound(pi);
      await expect.poll(() => pids.filter(isAlive)).toEqual(["a kill", "a restart"].includes(moment) ? [] : pids);
    });
  });
});

describe("a session that ends", () => {
  it("tells the new agent nothing", async () => {
    const pi = await testPi();
    await pi.calls(job("tree", HOLD));
    await pi.send({ type: "new_session" });
    expect((await pi.call("list_processes")).text).toBe("No processes.");
    expect(pi.model.notices()).toEqual([]);
  });

  it.each([
    ["/reload", reload, 1],
    ["/new", (pi) => pi.send({ type: "new_session" }), 0],
  ])("by %s keeps a pending alert in its own history", async (_command, renew, heard) => {
    const pi = await testPi({ extensions });
    await pi.calls(job("a", `${gate()}; exit 37`));
    const answer = pi.model.hold();
    await pi.prompt("SAY something slow");
    await answer.arrived;
    pi.write("go");
    await expect.poll(() => storedNotice(pi)).toBe("");
    await renew(pi);
    answer.release();
    await pi.say();
    expect(pi.model.notices().filter((text) => text.includes("code 37"))).toHaveLength(heard);
    expect(JSON.stringify(pi.history())).toContain("exited with code 37");
    expect(pi.model.wakes()).toEqual([]);
  });
});
