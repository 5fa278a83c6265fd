import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { PortWatcher, TreePorts } from "../../process/port-watcher.ts";
import { isPortOpen, lsofListeners, procListeners } from "../../process/ports.ts";
import { procTable, psTable } from "../../process/process-table.ts";
import { GroupTree } from "../../process/process-tree.ts";
import { runSystem, runSystemSync } from "../../process/system.ts";
import { WATCHDOG_SCRIPT } from "../../process/watchdog.ts";
import {
  SLEEPER,
  STUBBORN,
  freePort,
  isAlive,
  listen,
  notedPids,
  regrouped,
  scratchFolder,
  server,
} from "../helpers/children.ts";

const isLinux = process.platform === "linux";
const hasLsof = !spawnSync("lsof", ["-v"]).error;

function spawnTree(command, table) {
  const cwd = scratchFolder();
  const child = spawn("sh", ["-c", command], { cwd, detached: true, stdio: "ignore" });
  const tree = new GroupTree(child.pid, () => {}, table);
  const exited = once(child, "exit").then(() => tree.shellExited());
  onTestFinished(() => tree.killSync());
  return { tree, exited, pid: child.pid, pids: (count) => notedPids(cwd, count) };
}

describe.each([
  ["/proc", procTable, "proc_rows", isLinux],
  ["ps", psTable, "ps_rows", true],
])("trees through %s", (_name, table, rows, isHere) => {
  it.runIf(isHere)("finds, signals and outlasts descendants in any group", async () => {
    const { tree, exited, pids } = spawnTree(`${SLEEPER} & ${regrouped(STUBBORN)} & wait`, table);
    const members = await pids(2);
    expect(await tree.pids()).toEqual(expect.arrayContaining(members));
    await tree.signal("SIGTERM");
    await exited;
    expect(await tree.isAlive(true)).toBe(true);
    tree.killSync();
    await expect.poll(() => tree.isAlive(true)).toBe(false);
    expect([members.filter(isAlive), tree.targets]).toEqual([[], []]);
  });

  it.runIf(isHere)("has the watchdog end the last stated trees, and no pid that was reused", async () => {
    const [guarded, dropped, orphaned] = [
      `${regrouped(STUBBORN)} & ${SLEEPER}`,
      SLEEPER,
      `${regrouped(STUBBORN)} & wait`,
    ].map((command) => spawnTree(command, table));
    const doomed = [...(await guarded.pids(2)), ...(await orphaned.pids(1))];
    const [spared] = await dropped.pids(1);
    await orphaned.tree.signal("SIGTERM");
    await orphaned.exited;

    const folder = scratchFolder();
    const watchdog = spawn("sh", ["-c", WATCHDOG_SCRIPT, "watchdog", folder, rows], {
      env: { ...process.env, LC_ALL: "C" },
    });
    const targets = [...guarded.tree.targets, ...orphaned.tree.targets, `${spared}:0`];
    watchdog.stdin.end(`1 -${dropped.pid}\n1 ${targets.join(" ")}\n`);
    await once(watchdog, "exit");
    await expect.poll(() => doomed.filter(isAlive)).toEqual([]);
    expect([isAlive(spared), existsSync(folder)]).toEqual([true, false]);
  });
});

it("ends the group on a machine that cannot list processes", async () => {
  const blind = { read: () => runSystem("no-such-ps", []), readSync: () => runSystemSync("no-such-ps", []) };
  const { tree, exited, pids } = spawnTree(`${SLEEPER} &`, blind);
  const members = await pids(1);
  await exited;
  expect([await tree.isAlive(false), await tree.pids()]).toEqual([true, undefined]);
  await tree.signal("SIGTERM");
  await expect.poll(() => tree.isAlive(true)).toBe(false);
  expect(members.filter(isAlive)).toEqual([]);
});

it("does not signal a group whose number has gone to a stranger", async () => {
  const { pid, pids } = spawnTree(SLEEPER, psTable);
  const [stranger] = await pids(1);
  const ended = new GroupTree(pid, () => {}, psTable);
  ended.shellExited();
  expect(await ended.isAlive(true)).toBe(false);
  await ended.signal("SIGKILL");
  expect(isAlive(stranger)).toBe(true);
});

describe.each([
  ["/proc", procListeners, procTable, isLinux],
  ["lsof", lsofListeners, psTable, hasLsof],
])("ports through %s", (_name, source, table, isHere) => {
  it.runIf(isHere)("finds the tree's own, and nobody else's", async () => {
    await listen();
    const port = await freePort();
    const { tree } = spawnTree(`${regrouped(server(port))} & wait`, table);
    const ports = new TreePorts(tree, () => {});
    const watcher = new PortWatcher(() => [ports], source);
    await expect.poll(() => watcher.refresh().then(() => ports.listed)).toEqual([port]);
    await tree.signal("SIGKILL");
    await expect.poll(() => watcher.refresh().then(() => ports.listed)).toEqual([]);
  });
});

it("knows when it cannot see ports", async () => {
  const ports = new TreePorts(spawnTree(SLEEPER, psTable).tree, () => {});
  await ports.update(undefined);
  expect([ports.isComplete, ports.has(0)]).toEqual([false, false]);
});

it("probes loopback", async () => {
  const { port, close } = await listen();
  expect(await isPortOpen(port)).toBe(true);
  await close();
  expect(await isPortOpen(port)).toBe(false);
});
