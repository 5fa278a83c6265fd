import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  HOLD,
  LISTENER,
  NOTE_PID,
  SLEEPER,
  STUBBORN,
  SUPERVISOR,
  gate,
  isAlive,
  killAtEnd,
  regrouped,
  server,
} from "../helpers/children.ts";
import { makeEngine } from "../helpers/engine.ts";

const isLinux = process.platform === "linux";
/** Cuts every link: its own session, no parent, no environment and no output. */
const daemon = (command) => `(${regrouped(`env ${isLinux ? "-i" : ""} ${command}`)} >/dev/null 2>&1 &)`;

describe.each([
  ["pipes", false],
  ["a terminal", true],
])("on %s", (_name, tty) => {
  // The `ps` of macOS does not tell sessions.
  it.each([`${SLEEPER} &`, ...(isLinux ? [`perl -e 'setpgrp; exec @ARGV' ${SLEEPER} &`] : [])])(
    "%s lives on after its shell, and is stopped",
    async (command) => {
      const { spawn, manager, pids } = makeEngine();
      await spawn("a", command, { tty });
      const members = await pids(1);
      await expect.poll(() => manager.get("a").shellExit).toEqual({ code: 0, signal: null });
      expect([manager.get("a").running, members.filter(isAlive)]).toEqual([true, members]);
      expect(await manager.kill("a")).toMatchObject({ ok: true });
      expect(members.filter(isAlive)).toEqual([]);
    },
  );

  it("a server that daemonizes before it is ready is its daemon", async () => {
    const { start, kill, pids } = makeEngine();
    expect((await start({ name: "a", command: daemon(SLEEPER), start_delay: 0.5, tty })).details.outcome).toBe("ready");
    const members = await pids(1);
    await kill({ name: "a" });
    expect(members.filter(isAlive)).toEqual([]);
  });

  it("a server's escapee belongs to it if it listens, and is named if not", async () => {
    const { start, kill, pids } = makeEngine();
    const command = `${daemon(SLEEPER)}; ${gate("pids")}; ${daemon(LISTENER)}; ${HOLD}`;
    expect((await start({ name: "a", command, ready_port: 0, tty })).details.ports).toHaveLength(1);
    const [browser, worker] = await pids(2);
    killAtEnd(browser);
    const { text } = await kill({ name: "a" });
    expect([isAlive(browser), isAlive(worker)]).toEqual([true, false]);
    expect(text).toContain(`It left running, unmanaged: PID ${browser} (sleep 120)`);
  });

  it("a supervisor stops its own child first", async () => {
    const { spawn, manager, pids, cwd } = makeEngine();
    await spawn("a", SUPERVISOR, { tty, stopTimeout: 60 });
    await pids(1);
    await manager.stop("a");
    expect(existsSync(join(cwd, "saved"))).toBe(true);
  });

  it.each([
    ["exit 37", { status: "exited", exitCode: 37, signal: null }],
    ["exit 137", { status: "exited", exitCode: 137, signal: null }],
    ["kill -KILL $$", { status: "killed", signal: "SIGKILL" }],
    ["ulimit -c 0; kill -ABRT $$", { status: "exited", exitCode: 134, signal: "SIGABRT" }],
  ])("%s is reported as it was, after all output", async (ending, expected) => {
    const { run, manager } = makeEngine();
    const info = await run("a", `seq 30000; ${ending}`, { tty });
    expect(info).toMatchObject({ ...expected, logLines: 30_000 });
    expect(manager.getCombinedOutput("a", 1)).toEqual([{ type: "stdout", text: "30000" }]);
  });
});

it("signals the others at half the grace, when the group will not go", async () => {
  const { spawn, manager, pids } = makeEngine();
  await spawn("a", `${regrouped(SLEEPER)} & ${gate("pids")}; exec ${STUBBORN}`);
  const [other, stubborn] = await pids(2);
  await manager.kill("a", { timeoutMs: 200 });
  await expect.poll(() => [other, stubborn].map(isAlive)).toEqual([false, true]);
});

it("leaves a job's daemon, even one that listens, and names it", async () => {
  const { act, pids, manager } = makeEngine();
  await act({ action: "start", name: "a", command: `${daemon(LISTENER)}; ${gate("pids")}` });
  const left = await pids(1);
  killAtEnd(...left);
  expect((await act({ action: "wait", id: "a" })).text).toContain(`It left running, unmanaged: PID ${left[0]} (`);
  await manager.shutdown();
  expect(left.filter(isAlive)).toEqual(left);
});

it.runIf(isLinux)("lets an escapee that holds the pipes print on", async () => {
  const { run, open, cwd, pids } = makeEngine();
  await run("a", `${regrouped(`sh -c '${NOTE_PID}; ${gate()}; seq 100000 && touch printed'`)} & ${gate("pids")}`);
  killAtEnd(...(await pids(1)));
  open();
  await expect.poll(() => existsSync(join(cwd, "printed"))).toBe(true);
});

it("never adopts another process's daemon", async () => {
  const { start, kill, pids, manager } = makeEngine();
  await start({ name: "a", command: `echo up; ${HOLD}`, ready_pattern: "up" });
  await start({ name: "b", command: daemon(LISTENER), ready_port: 0 });
  await manager.refreshPorts();
  expect(manager.get("a").ports).toEqual([]);
  expect((await kill({ name: "a" })).text).not.toContain("left running");
  expect((await pids(1)).filter(isAlive)).toHaveLength(1);
});

it("ends an interactive shell with its jobs, without waiting out the grace", async () => {
  const { start, act, kill, pids } = makeEngine();
  await start({ name: "a", command: "bash --norc -i", tty: true });
  await act({ action: "write", id: "a", input: `(${SLEEPER} &); ${SLEEPER} &\n` });
  const jobs = await pids(2);
  expect((await kill({ name: "a" })).text).not.toContain("SIGKILL");
  expect(jobs.filter(isAlive)).toEqual([]);
});

it("says that a server is not listening once its app is dead, and takes that back", async () => {
  const { start, list, open, outbox } = makeEngine();
  const app = server(0, 'setInterval(() => require("fs").existsSync("crash") && process.exit(1), 10)');
  await start({ name: "a", command: `${app}; echo app crashed; ${gate("fix")}; ${server()}`, ready_port: 0 });
  open("crash");
  await expect.poll(() => outbox.due.map(({ type, wakes }) => [type, wakes])).toEqual([["port_lost", false]]);
  expect((await list(undefined, { isScript: true })).text).toMatch(/not listening$/);
  open("fix");
  await expect.poll(() => outbox.due).toEqual([]);
  expect((await list()).text).toMatch(/ready \| ports/);
});
