import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { HOLD, NODE, SLEEPER, STUBBORN, freePort, gate, isAlive, listen, server } from "../helpers/children.ts";
import { expectWithinLimits, makeEngine } from "../helpers/engine.ts";

const RUNAWAY = { line: `${"a".repeat(50)}!`, pattern: "^(a+)+$" };

describe("start_process", () => {
  it("returns the boot output after a silence, in the specified form", async () => {
    const { start, manager } = makeEngine();
    const { text, details } = await start({
      name: "api",
      command: `echo one; sleep 0.1; echo two >&2; ${HOLD}`,
      start_delay: 1.5,
    });
    expect(text).toMatch(
      /^Process 'api' started \(PID \d+\)\.\nStartup time: \d+\.\ds\nMax log delay: 1s\n\none\ntwo$/,
    );
    expect(details).toMatchObject({ name: "api", maxDelay: 1, logs: "one\ntwo", outcome: "ready" });
    expect(details.startupTime).toBeGreaterThanOrEqual(Math.floor(manager.getLogs("api")[1].time) + 1500);
  });

  it("runs in a folder relative to the session's, and streams its progress", async () => {
    const { start, cwd, open } = makeEngine();
    mkdirSync(join(cwd, "sub"));
    const updates = [];
    const command = `pwd; ${gate("../go")}; printf 'Name? '; ${HOLD}`;
    const onProgress = (text) => (updates.push(text), open());
    const { details } = await start({ name: "a", command, cwd: "sub", ready_pattern: "\\? $" }, { onProgress });
    expect([updates[0], details.logs]).toEqual([join(cwd, "sub"), `${join(cwd, "sub")}\nName? `]);
  });

  it("reports an exit during startup: a failure as an error, and the record stays", async () => {
    const { start, texts } = makeEngine();
    await expect(start({ name: "a", command: "echo no config >&2; exit 37" })).rejects.toThrow(
      /code 37.*during startup.*no config/s,
    );
    expect(texts("a")).toEqual(["no config"]);
    const { text } = await start({ name: "a", command: "echo done" });
    expect(text).toMatch(
      /exited with code 0.*\nPrevious run exited with code 37; its log: \S+proc_1-combined.log\n\ndone/,
    );
  });

  it("says what it still waits for at the timeout, and goes on detecting", async () => {
    const { start, open, list, manager } = makeEngine();
    const command = `${gate()}; echo up; ${server()}`;
    const { text } = await start({ name: "a", command, ready_pattern: "up", ready_port: 0, timeout: 0.05 });
    expect(text).toMatch(/still starting.*no line has matched ready_pattern \/up\/, and none of its processes listens/);
    expect((await list()).text).toMatch(/\| starting$/);
    open();
    expect(await manager.waitForStartup("a")).toBe("ready");
    expect((await list()).text).toMatch(/\| ready \| ports: \d+$/);
    expect((await start({ name: "b", command: HOLD, timeout: 0 })).text).toMatch(/not been silent for 5s/);
  });

  it("returns at Esc, and when the process is killed meanwhile", async () => {
    const { start, kill, manager } = makeEngine();
    const escape = new AbortController();
    const waiting = { ready_pattern: "never", timeout: 3600 };
    const aborted = await start(
      { name: "a", command: `echo x; ${HOLD}`, ...waiting },
      { signal: escape.signal, onProgress: () => escape.abort() },
    );
    expect([aborted.text, manager.get("a").running]).toEqual([
      expect.stringMatching(/still starting.*interrupted/),
      true,
    ]);
    const [stopped] = await Promise.all([start({ name: "b", command: HOLD, ...waiting }), kill({ name: "b" })]);
    expect(stopped.text).toMatch(/killed or restarted during startup/);
  });

  it("folds a long boot, and keeps it within pi's limits", async () => {
    const { start } = makeEngine();
    const result = await start({ name: "a", command: `seq -f '"%050g"' 12000; echo up; ${HOLD}`, ready_pattern: "up" });
    expectWithinLimits(result);
    expect(result.text).toMatch(/Matched: up\n\n"0+1"\n.*similar lines.*12000"\nup$/s);
    expect(result.text.length).toBeLessThan(2000);
    const varied = await start({
      name: "b",
      command: `head -c 200000 /dev/urandom | od -c -w64 | tr -d 0-9; echo up; ${HOLD}`,
      ready_pattern: "^up",
    });
    expectWithinLimits(varied);
  });

  it("refuses a runaway ready pattern without killing the process", async () => {
    const { start, manager } = makeEngine();
    const params = {
      name: "a",
      command: `echo '${RUNAWAY.line}'; ${HOLD}`,
      ready_pattern: RUNAWAY.pattern,
      start_delay: 0.01,
    };
    await expect(start(params)).rejects.toThrow(/is running .* took too long/);
    await expect(manager.waitForStartup("a")).rejects.toThrow(/took too long/);
    await expect.poll(() => manager.get("a")).toMatchObject({ running: true, startupComplete: true });
  });
});

describe("ports", () => {
  it("waits for a given port, and names the process that holds it to the next", async () => {
    const { start, manager } = makeEngine();
    const port = await freePort();
    expect((await start({ name: "a", command: server(port), ready_port: port })).text).toContain(
      `Listening on: ${port}`,
    );
    await expect(start({ name: "b", command: HOLD, ready_port: port })).rejects.toThrow(
      `Port ${port} is already in use by process "a"`,
    );
    expect(manager.list()).toHaveLength(1);
  });

  it("refuses a stranger's port, and does not take one opened later for ready", async () => {
    const { start, manager, spawn } = makeEngine();
    const { port, close } = await listen();
    await expect(start({ name: "a", command: HOLD, ready_port: port })).rejects.toThrow(
      `in use by another program, PID ${process.pid} (`,
    );
    await close();
    await spawn("a", HOLD, { readyPort: port });
    await listen(port);
    expect(await manager.waitForStartup("a", { timeoutMs: 400 })).toBe("timeout");
  });

  it("is ready as soon as a list shows the awaited port", async () => {
    const { spawn, list } = makeEngine();
    await spawn("a", server(), { readyPort: 0 });
    let text;
    await expect.poll(async () => ({ text } = await list()).text).toContain("ports:");
    expect(text).toMatch(/\| ready \| ports/);
  });

  it("finds ports unasked", async () => {
    const { spawn, manager, texts } = makeEngine();
    await spawn("a", server());
    await expect.poll(() => manager.get("a").ports).toHaveLength(1);
    await expect.poll(() => texts("a")).toEqual([`port ${manager.get("a").ports[0]}`]);
  });
});

describe("restart_process", () => {
  it("brings a slow server back on its own port, with its ready condition", async () => {
    const { start, restart } = makeEngine();
    const port = await freePort();
    const command = server(port, 'process.on("SIGTERM", () => setTimeout(process.exit, 300))');
    const first = await start({ name: "a", command: `${command} & wait`, ready_port: port, ready_pattern: "port" });
    const { text, details } = await restart({ name: "a", start_delay: 600 });
    expect(text).toMatch(/^Process 'a' restarted \(PID \d+\)\./);
    expect([details.ports, details.id, isAlive(first.details.pid)]).toEqual([[port], "proc_2", false]);
    expect(readFileSync(/its log: (\S+)/.exec(text)[1], "utf8")).toBe(`port ${port}\n`);
  });

  it("drops the ready conditions with the command, keeps the alerts, and says when it took SIGKILL", async () => {
    const { spawn, restart, manager, pids } = makeEngine();
    await spawn("a", STUBBORN, { readyPattern: "never", alertOnKill: true, stopTimeout: 0.05 });
    await pids(1);
    const { text } = await restart({ name: "a", command: HOLD, start_delay: 0 });
    expect(text).toMatch(/restarted.*Previous run was stopped with SIGKILL/s);
    expect(manager.get("a")).toMatchObject({ command: HOLD, alertOnKill: true });
  });

  it("refuses a bad argument before it kills", async () => {
    const { spawn, restart, manager } = makeEngine();
    await spawn("a", HOLD);
    const { port } = await listen();
    for (const bad of [
      { command: " " },
      { start_delay: -1 },
      { timeout: -1 },
      { ready_pattern: "(" },
      { ready_port: port },
    ]) {
      await expect(restart({ name: "a", ...bad })).rejects.toThrow(/empty|must be|invalid|in use/);
    }
    await expect(restart({ name: "b" })).rejects.toThrow('Process "b" not found. Use one of: "a" (proc_1).');
    expect(manager.get("a")).toMatchObject({ id: "proc_1", status: "running" });
  });

  it("stops nothing after Esc, and spawns nothing if Esc comes during the stop", async () => {
    const { spawn, restart, core, ended, pids } = makeEngine();
    await spawn("a", STUBBORN, { stopTimeout: 0.3 });
    await pids(1);
    await expect(restart({ name: "a" }, { signal: AbortSignal.abort() })).rejects.toThrow(/interrupted/);
    await core.settled();
    expect(core.get("a").info().status).toBe("running");

    const escape = new AbortController();
    core.get("a").onChange(() => core.get("a").info().stoppedBy && escape.abort());
    await expect(restart({ name: "a" }, { signal: escape.signal })).rejects.toThrow(/interrupted.*stays stopped/);
    await ended("a");
    expect(await core.inTurn("a", ({ id }) => id)).toBe("proc_1");
  });
});

describe("kill_process and list_processes", () => {
  it("lists in the specified form, with control characters spelled out", async () => {
    const { list, printing, run } = makeEngine();
    expect((await list()).text).toBe("No processes.");
    await printing("api-server", "seq 3", 3);
    await run("a\x1b", "true\nexit 4");
    expect((await list()).text.split("\n")).toEqual([
      expect.stringMatching(
        /^api-server \(PID \d+\) \| seq 3; exec sleep 120 \| uptime: \d+\.\ds \| 3 lines \| starting$/,
      ),
      expect.stringMatching(/^a\\u001b {4}\(PID \d+\) \| true\\nexit 4 \| .* \| exited with code 4$/),
    ]);
  });

  it("keeps a list of long commands within pi's limits", async () => {
    const { list, act, spawn } = makeEngine();
    await Promise.all(
      Array.from({ length: 50 }, (_, index) => spawn(`${index}`.padEnd(200, "n"), `: ${"x".repeat(9000)}`)),
    );
    for (const result of [await list(), await act({ action: "list" })]) expectWithinLimits(result);
  });

  it("says how a process went", async () => {
    const { kill, spawn, run, pids, manager } = makeEngine();
    await spawn("willing", SLEEPER);
    await spawn("stubborn", STUBBORN, { stopTimeout: 0.05 });
    await run("done", "exit 3");
    await pids(2);
    expect((await kill({ name: "willing" })).text).toMatch(
      /^Process 'willing' killed \(PID \d+\)\. Total runtime: \d+\.\ds$/,
    );
    expect((await kill({ name: "proc_2" })).text).toMatch(/took SIGKILL/);
    expect((await kill({ name: "done" })).text).toMatch(/removed.*\nIt had already ended: it exited with code 3/);
    expect(manager.list()).toEqual([]);
    await expect(kill({ name: "done" })).rejects.toThrow(/There are no processes/);
  });

  it("goes on stopping after Esc", async () => {
    const { kill, printing, manager } = makeEngine();
    await printing("a", `${NODE} -p 1`, 1);
    await expect(kill({ name: "a" }, { signal: AbortSignal.abort() })).rejects.toThrow(/still being stopped/);
    await expect.poll(() => manager.list()).toEqual([]);
  });
});
