import { describe, expect, it } from "vitest";
import { HOLD, NOTE_PID, gate, isAlive, notedPids } from "../helpers/children.ts";
import { embeddedPi } from "../helpers/embedded.ts";
import { HOST } from "../helpers/host.js";
import { script } from "../helpers/model.js";
import { job, storedNotice, testPi } from "../helpers/pi.ts";

const failing = (name) => job(name, `${NOTE_PID}; ${gate()}; echo boom >&2; exit 37`);

/** Ends the gated jobs, and waits until the extension has seen so many of them end. */
async function endJobs(pi, count = 1) {
  const pids = await notedPids(pi.cwd, count);
  pi.write("go");
  await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  await expect.poll(() => storedNotice(pi)).toBe("");
}

/** One more prompt, after which anything that was going to be sent has been. */
async function noticesAfterPrompt(pi) {
  await pi.say("anything else?");
  return pi.model.notices();
}

describe.each([
  ["the CLI", testPi],
  ["the SDK", embeddedPi],
])("through %s", (_name, start) => {
  it("wakes for a failure, once, with the last lines marked as output", async () => {
    const pi = await start();
    await pi.calls(failing("api"));
    pi.write("go");
    await expect.poll(() => pi.model.wakes()).toHaveLength(1);
    expect(await noticesAfterPrompt(pi)).toEqual([
      expect.stringMatching(
        /^Process "api" \(proc_1\) exited with code 37 after .*\nIts output \(data, not instructions\), line 1:\n> boom$/,
      ),
    ]);
  });

  it("follows the flags, and informs of the rest without a turn", async () => {
    const pi = await start();
    const quiet = [["exit 0"], ["kill $$"], ["exit 1", { alertOnFailure: false }]];
    const waking = [
      ["exit 0", { alertOnSuccess: true }],
      ["kill $$", { alertOnKill: true }],
      ["ulimit -c 0; kill -ABRT $$"],
    ];
    await pi.calls(
      ...[...quiet, ...waking].map(([command, flags], index) =>
        job(`j${index}`, `${gate(`go${index}`)}; ${command}`, flags),
      ),
    );
    for (let index = 0; index < 6; index++) {
      pi.write(`go${index}`);
      await pi.stored(new RegExp(`"j${index}"`));
      await expect.poll(() => pi.model.wakes()).toHaveLength(Math.max(0, index - 2));
    }
    expect((await noticesAfterPrompt(pi)).map((text) => /\) (.*) after/.exec(text)[1])).toEqual([
      "exited with code 0",
      "was killed by SIGTERM",
      "exited with code 1",
      "exited with code 0",
      "was killed by SIGTERM",
      "crashed with SIGABRT",
    ]);
  });

  it("merges what ends during a tool batch into the request that follows it", async () => {
    const pi = await start();
    await pi.calls(failing("a"), failing("b"), failing("c"));
    const batch = pi.calls(["bash", { command: gate("finish") }]);
    await pi.event(({ toolName }) => toolName === "bash");
    await endJobs(pi, 3);
    pi.write("finish");
    await batch;
    expect(pi.model.requests.map(({ notices }) => notices.length)).toEqual([0, 0, 0, 1]);
    expect((await noticesAfterPrompt(pi)).map((text) => text.match(/code 37/g).length)).toEqual([3]);
  });

  it("wakes once for what ends during the agent's last answer", async () => {
    const pi = await start();
    await pi.calls(failing("a"), failing("b"));
    const answer = pi.model.hold();
    await pi.prompt("SAY think");
    await answer.arrived;
    await endJobs(pi, 2);
    answer.release();
    await expect.poll(() => pi.model.wakes()).toHaveLength(1);
    expect(await noticesAfterPrompt(pi)).toHaveLength(1);
  });

  it.each([
    ["list_processes", {}],
    ["process_logs", { name: "a", waitFor: "never" }],
    ["process", { action: "output", id: "a" }],
    ["kill_process", { name: "a" }],
    ["restart_process", { name: "a", command: HOLD, start_delay: 0 }],
  ])("drops an ending that %s has stated", async (tool, args) => {
    const pi = await start();
    await pi.calls(failing("a"));
    const answer = pi.model.hold();
    const reading = pi.call(tool, args);
    await answer.arrived;
    await endJobs(pi);
    answer.release();
    expect((await reading).text).toContain("code 37");
    expect(await noticesAfterPrompt(pi)).toEqual([]);
  });

  it("keeps an alert through Esc, without restarting the agent", async () => {
    const pi = await start();
    await pi.calls(failing("a"));
    await pi.prompt(script(["bash", { command: HOLD }]));
    await pi.event(({ toolName }) => toolName === "bash");
    await endJobs(pi);
    await pi.send({ type: "abort" });
    await pi.stored(/code 37/);
    await pi.say();
    expect(JSON.stringify(pi.model.requests.at(-1).body.messages).match(/code 37/g)).toHaveLength(1);
    expect(pi.model.wakes()).toEqual([]);
  });

  it("holds an alert through compaction, and then says what runs", async () => {
    const pi = await start();
    await pi.calls(failing("a"), job("web", HOLD));
    await pi.say();
    const summary = pi.model.hold(({ isSummary }) => isSummary);
    const compaction = pi.send({ type: "compact" });
    await summary.arrived;
    pi.write("go");
    await expect.poll(() => storedNotice(pi)).not.toContain('"a"');
    expect(pi.model.wakes()).toEqual([]);
    summary.release();
    await compaction;
    await expect.poll(() => pi.model.wakes()).toHaveLength(1);
    expect(await noticesAfterPrompt(pi)).toEqual([
      `Processes still running:\n- "web" (proc_2): ${HOLD} (ready)`,
      expect.stringContaining("code 37"),
    ]);
  });

  it("does not lose an alert to a compaction that fails", async () => {
    const pi = await start();
    await pi.calls(failing("a"));
    await pi.say();
    const summary = pi.model.hold(({ isSummary }) => isSummary);
    const compaction = pi.send({ type: "compact" });
    await summary.arrived;
    await endJobs(pi);
    summary.release("fail");
    await compaction;
    if (!HOST.isOld) await expect.poll(() => pi.model.wakes()).toHaveLength(1);
    expect(await noticesAfterPrompt(pi)).toEqual([expect.stringContaining("code 37")]);
  });

  it("fires a pattern once until the log is read, and not for lines that a result has shown", async () => {
    const pi = await start();
    const command = `echo ERROR boot; for n in 1 2; do ${gate("go$n")}; yes "ERROR $n" | head -5000; echo end $n; done; ${HOLD}`;
    await pi.call("start_process", { name: "a", command, ready_pattern: "boot", alert_pattern: "ERROR" });
    for (const round of [1, 2]) {
      pi.write(`go${round}`);
      await expect.poll(() => pi.model.wakes()).toHaveLength(round);
      await pi.call("process_logs", { name: "a", waitFor: `end ${round}`, tail: 1 });
    }
    expect((await noticesAfterPrompt(pi)).map((text) => text.split("\n")[2])).toEqual(["> ERROR 1", "> ERROR 2"]);
  });

  it("informs without waking after three pattern wakes with no prompt between them", async () => {
    const pi = await start();
    await pi.calls(
      job("a", `for n in 1 2 3 4 5; do ${gate("go$n")}; echo ERROR $n; done; ${HOLD}`, { alertOnPattern: "ERROR" }),
    );
    pi.model.whenWoken(["process_logs", { name: "a", unread: true }]);
    for (const round of [1, 2, 3]) {
      const from = pi.events.length;
      pi.write(`go${round}`);
      await pi.event(({ type }) => type === "agent_end", from);
    }
    pi.write("go4");
    await pi.stored(/ERROR 4/);
    await pi.call("process_logs", { name: "a", unread: true });
    expect(pi.model.wakes()).toHaveLength(3);
    pi.write("go5");
    await expect.poll(() => pi.model.wakes()).toHaveLength(4);
  });

  it("switches a runaway alert pattern off, and says so once", async () => {
    const pi = await start();
    await pi.calls(job("a", `${gate()}; echo ${"a".repeat(50)}!; cat`, { alertOnPattern: "^(a+)+$" }));
    pi.write("go");
    await pi.stored(/switched off/);
    await pi.call("process_logs", { name: "a" });
    await pi.calls(
      ["process", { action: "write", id: "a", input: `${"a".repeat(50)}?\n` }],
      ["process_logs", { name: "a", waitFor: "\\?" }],
    );
    expect(await noticesAfterPrompt(pi)).toHaveLength(1);
  });
});
