import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { HOLD, NOTE_PID, SLEEPER, gate, notedPids, server } from "../helpers/children.ts";
import { embeddedPi } from "../helpers/embedded.ts";
import { HOST, PROBE, ROOT } from "../helpers/host.js";
import { script } from "../helpers/model.js";
import { expectNothingLeft, job, printPi, storedNotice, testHome, testPi, toldSoFar } from "../helpers/pi.ts";

const failing = (name) => job(name, `${gate()}; echo boom; exit 37`);

describe("pi -p", () => {
  const build = job("build", `${NOTE_PID}; ${gate()}; echo built`, { alertOnSuccess: true });
  const answered = (home) => expect.poll(() => home.model.requests).toHaveLength(2);

  it.skipIf(HOST.isOld)("is held until an awaited job ends, and not for a server", async () => {
    const home = await testHome();
    const run = printPi(home, [build, ["start_process", { name: "web", command: SLEEPER, start_delay: 0 }]]);
    await answered(home);
    home.write("go");
    await run;
    expect(home.model.wakes()).toEqual([expect.stringMatching(/"build".*code 0[^]*> built/)]);
    await expectNothingLeft(home, await notedPids(home.cwd, 2));
  });

  it.skipIf(HOST.isOld).each(["SIGTERM", "SIGKILL"])("leaves nothing at %s while it is held", async (signal) => {
    const home = await testHome();
    const run = printPi(home, [build]);
    await answered(home);
    const pids = await notedPids(home.cwd, 1);
    run.child.kill(signal);
    await run.catch(() => {});
    await expectNothingLeft(home, pids);
  });

  it.runIf(HOST.isOld)("cannot be held, so the start sends the model to wait", async () => {
    const home = await testHome();
    await printPi(home, [build]);
    expect(home.model.requests.at(-1).body.messages.at(-1).content).toMatch(/Nothing can wake you.*action=wait/);
  });
});

describe("a wait returns early", () => {
  const waitOnApi = ["process", { action: "wait", id: "api" }];

  it("for another process's failure, which follows at once", async () => {
    const pi = await testPi();
    await pi.calls(failing("db"), job("api", HOLD));
    const [waited] = await pi.calls(waitOnApi, ["bash", { command: "touch go" }]);
    expect(waited.text).toContain('[Returned early: there is news of "db" (proc_1)]');
    expect([pi.model.requests.at(-1).notices, pi.model.wakes()]).toEqual([[expect.stringMatching(/"db".*37/)], []]);
  });

  it("for the user's message", async () => {
    const pi = await testPi();
    await pi.calls(job("api", HOLD));
    const from = pi.events.length;
    await pi.prompt(script(waitOnApi));
    await pi.event(({ type }) => type === "tool_execution_start", from);
    await pi.send({ type: "steer", message: "SAY never mind" });
    const { result } = await pi.event(({ type }) => type === "tool_execution_end", from);
    expect(result.content[0].text).toContain("the user has sent a message");
  });
});

it("waits past a verdict from before the agent's edit", async () => {
  const pi = await testPi();
  await pi.calls(
    job("tsc", `echo Found 1 error; touch checked; ${gate("fix")}; sleep 0.3; echo Found 0 errors; ${HOLD}`),
  );
  await pi.call("bash", { command: gate("checked") });
  await pi.call("write", { path: "fix", content: "" });
  expect((await pi.call("process_logs", { name: "tsc", waitFor: "Found" })).text).toContain("Found 0 errors");
});

it.each([true, false])(
  "tells of a lost port with the next request, unless it is back by then (back: %s)",
  async (isBack) => {
    const pi = await testPi();
    const app = server(0, 'setInterval(() => require("fs").existsSync("crash") && process.exit(1), 10)');
    await pi.call("start_process", {
      name: "a",
      command: `${app}; echo ImportError; ${gate("fix")}; ${server()}`,
      ready_port: 0,
    });
    pi.write("crash");
    await pi.event(({ statusText }) => /not listening/.test(statusText));
    if (isBack) {
      const from = pi.events.length;
      pi.write("fix");
      await pi.event(({ statusText }) => /:\d{4}/.test(statusText), from);
    }
    expect([await toldSoFar(pi), pi.model.wakes()]).toEqual([
      isBack ? [] : [expect.stringMatching(/not listening[^]*> ImportError/)],
      [],
    ]);
  },
);

describe("after /tree", () => {
  it("tells what differs from that branch, and nothing else", async () => {
    const pi = await testPi({ extensions: [ROOT, PROBE] });
    await pi.calls(job("same", HOLD), job("killed", HOLD), failing("crashed"));
    await pi.calls(["kill_process", { name: "killed" }], job("later", HOLD));
    pi.write("go");
    await expect.poll(() => pi.model.wakes()).toHaveLength(1);
    await pi.say();
    await pi.prompt("/back 1");
    expect(
      (await toldSoFar(pi))
        .join("\n")
        .split("\n")
        .filter((line) => line.startsWith("Process")),
    ).toEqual([
      expect.stringMatching(/"killed" .* no longer exists/),
      expect.stringMatching(/"crashed" .* exited with code 37/),
      expect.stringMatching(/"later" .* another branch/),
    ]);
    expect(pi.model.wakes()).toHaveLength(1);
  });

  it("lines that only another branch has read are unread again", async () => {
    const pi = await testPi({ extensions: [ROOT, PROBE] });
    await pi.call("start_process", {
      name: "a",
      command: `echo one; ${gate()}; echo two; ${HOLD}`,
      ready_pattern: "one",
    });
    pi.write("go");
    await pi.call("process_logs", { name: "a", waitFor: "two" });
    await pi.prompt("/back 1");
    expect((await pi.call("process_logs", { name: "a", unread: true })).text).toBe("[line 2]\ntwo");
    expect(await toldSoFar(pi)).toEqual([]);
  });
});

it.skipIf(HOST.isOld)(
  "gives a codemode script fields, and still tells the model what only the script has read",
  async () => {
    const pi = await testPi({ args: ["--tools", "+codemode"] });
    const code = `await tools.process({ action: "start", name: "a", command: "exit 37" });
    const { process } = await tools.process({ action: "wait" });
    return process.exitCode + (await tools.list_processes({})).count;`;
    expect((await pi.call("codemode", { code })).text).toContain("38");
    expect(await toldSoFar(pi)).toEqual([expect.stringContaining("code 37")]);
  },
);

describe("delivery", () => {
  /** An extension whose handler of an event can be made to hang. */
  function slowHandler(event) {
    const state = { hold: undefined, arrived: false };
    const extension = (pi) => pi.on(event, async () => void (state.hold && ((state.arrived = true), await state.hold)));
    async function hang(begin) {
      let release;
      state.hold = new Promise((resolve) => (release = resolve));
      await begin();
      await expect.poll(() => state.arrived).toBe(true);
      return () => release((state.hold = undefined));
    }
    return { extension, hang };
  }
  async function endJob(pi) {
    pi.write("go");
    await expect.poll(() => storedNotice(pi)).toBe("");
  }

  it("posts again an alert that Esc has emptied from pi's queue", async () => {
    const { extension, hang } = slowHandler(HOST.isOld ? "tool_result" : "turn_end");
    const pi = await embeddedPi({ extensions: [extension] });
    await pi.calls(failing("a"));
    const release = await hang(async () => {
      const answer = pi.model.hold();
      pi.prompt(HOST.isOld ? script(["bash", { command: "true" }]) : "SAY think");
      await answer.arrived;
      await endJob(pi);
      answer.release();
    });
    // This is what the terminal UI does at Esc.
    pi.session.clearQueue();
    const aborted = pi.session.abort();
    release();
    await aborted;
    await pi.stored(/code 37/);
    expect([await toldSoFar(pi), pi.model.wakes()]).toEqual([[expect.stringContaining("code 37")], []]);
  });

  it("lets an alert ride on a prompt that is on its way, and does not wake", async () => {
    const { extension, hang } = slowHandler("input");
    const pi = await embeddedPi({ extensions: [extension] });
    await pi.calls(failing("a"), job("clock", `${gate()}; sleep 0.3; touch later`, { alertOnFailure: false }));
    let said;
    const release = await hang(() => void (said = pi.say()));
    await endJob(pi);
    expect(existsSync(join(pi.cwd, "later"))).toBe(true);
    release();
    await said;
    expect([pi.model.requests.at(-1).notices, pi.model.wakes()]).toEqual([[expect.stringContaining("code 37")], []]);
  });
});
