import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Marks, markCommand, newMark, procMarks, psMarks } from "../../os/marks.ts";
import { isPortOpen, lsofPorts, procPorts } from "../../os/ports.ts";
import { procTable, psTable } from "../../os/process-table.ts";
import { SessionTree } from "../../os/session-tree.ts";
import { runSystem, runSystemSync } from "../../os/system.ts";
import { WATCHDOG_SCRIPT } from "../../os/watchdog-script.ts";
import { TreePorts } from "../../process/tree-ports.ts";
import {
  SLEEPER,
  STUBBORN,
  SUPERVISOR,
  freePort,
  gate,
  isAlive,
  killAtEnd,
  listen,
  notedPids,
  regrouped,
  scratchFolder,
  server,
} from "../helpers/children.ts";

const isLinux = process.platform === "linux";
const hasLsof = !spawnSync("lsof", ["-v"]).error;
const PROC = {
  table: procTable,
  marks: procMarks,
  platform: "linux",
  rows: "proc_rows",
  ports: procPorts,
  isHere: isLinux,
};
const PS = { table: psTable, marks: psMarks, platform: "darwin", rows: "ps_rows", ports: lsofPorts, isHere: hasLsof };

function spawnTree(command, { table, marks, platform }) {
  const [cwd, mark] = [scratchFolder(), newMark()];
  const child = spawn("sh", ["-c", `${markCommand(mark, platform)}; ${command}`], {
    cwd,
    detached: true,
    stdio: "ignore",
  });
  const state = { owned: [] };
  const root = { sid: child.pid, isTerminal: false, mark, onOwnedChange: (owned) => (state.owned = owned) };
  const tree = new SessionTree(root, table, new Marks(marks));
  const exited = once(child, "exit").then(() => tree.leaderExited());
  onTestFinished(() => tree.killSync());
  return { tree, exited, state, cwd, mark, pid: child.pid, pids: (count) => notedPids(cwd, count) };
}

const pidsOf = (entries) => entries.map(({ pid }) => pid);
const portOwner = (more?) => ({
  isServer: true,
  awaitedPort() {},
  onAwaitedPort() {},
  onChange() {},
  onLost() {},
  ...more,
});

describe.each([
  ["/proc", PROC],
  ["ps and lsof", PS],
])("through %s", (_name, system) => {
  const test = it.runIf(system.isHere);

  /** Runs the watchdog as if pi had died after stating these lines. */
  async function abandon(shell, ...states) {
    const folder = scratchFolder();
    const watchdog = spawn(shell, ["-c", WATCHDOG_SCRIPT, "watchdog", folder, system.rows], {
      env: { ...process.env, LC_ALL: "C" },
      detached: true,
    });
    watchdog.stdin.end(states.map((state) => `${state}\n`).join(""));
    await once(watchdog, "exit");
    return existsSync(folder);
  }

  test("a tree finds, signals and outlasts descendants in any group", async () => {
    const { tree, exited, pids, state } = spawnTree(`${SLEEPER} & ${regrouped(STUBBORN)} & wait`, system);
    const members = await pids(2);
    expect([await tree.survey(), pidsOf(tree.members)]).toEqual([[], expect.arrayContaining(members)]);
    await tree.signalNext("SIGTERM");
    await exited;
    expect(await tree.isAlive()).toBe(true);
    tree.killSync();
    await expect.poll(() => tree.isAlive()).toBe(false);
    expect([members.filter(isAlive), state.owned]).toEqual([[], []]);
  });

  test("a mark tells an escaped descendant from another tree's", async () => {
    const [ours, other] = [1, 2].map(() => spawnTree(`${regrouped(SLEEPER)} & ${gate("pids")}`, system));
    const [[escaped], [stranger]] = [await ours.pids(1), await other.pids(1)];
    killAtEnd(escaped, stranger);
    await Promise.all([ours.exited, other.exited]);
    expect([await ours.tree.isAlive(), pidsOf(await ours.tree.survey())]).toEqual([false, [escaped]]);
  });

  test("a child of a stranger is not ours, though it was handed the mark", async () => {
    const ours = spawnTree(SLEEPER, system);
    const stranger = spawnTree(
      `(${markCommand(ours.mark, system.platform)}; exec ${regrouped(SLEEPER)}) & wait`,
      system,
    );
    await stranger.pids(1);
    expect(await ours.tree.survey()).toEqual([]);
  });

  describe.each(["sh", "bash"])("the watchdog in %s", (shell) => {
    test("ends the last stated tree, and neither an earlier one nor a pid that was reused", async () => {
      const guarded = spawnTree(`${regrouped(STUBBORN)} & ${SLEEPER}`, system);
      const [dropped, orphaned] = [SLEEPER, `${regrouped(STUBBORN)} & wait`].map((command) =>
        spawnTree(command, system),
      );
      const doomed = [...(await guarded.pids(2)), ...(await orphaned.pids(1))];
      const [spared] = await dropped.pids(1);
      await orphaned.tree.signalNext("SIGTERM");
      await orphaned.exited;
      const states = [`5 ${dropped.pid} none none`, `5 ${guarded.pid} none none ${orphaned.state.owned} ${spared}:0`];
      expect(await abandon(shell, ...states)).toBe(false);
      await expect.poll(() => doomed.filter(isAlive)).toEqual([]);
      expect(isAlive(spared)).toBe(true);
    });

    test("lets a supervisor stop its own child", async () => {
      const { pid, pids, cwd } = spawnTree(SUPERVISOR, system);
      await pids(1);
      await abandon(shell, `400 ${pid} none none`);
      expect(existsSync(`${cwd}/saved`)).toBe(true);
    });

    test("spares all once it is dismissed", async () => {
      const { pid, pids } = spawnTree(SLEEPER, system);
      const members = await pids(1);
      expect([await abandon(shell, `5 ${pid} none none`, "dismissed"), members.filter(isAlive)]).toEqual([
        true,
        members,
      ]);
    });
  });

  it.runIf(system === PROC && isLinux)(
    "the watchdog ends a server's daemon that listens, and no other escapee",
    async () => {
      const listener = regrouped(server(0, 'require("fs").writeFileSync("listener", String(process.pid))'));
      const { pid, pids, mark, exited, tree } = spawnTree(
        `${listener} & ${regrouped(SLEEPER)} & ${gate("listener")}; ${gate("pids")}`,
        system,
      );
      const [idle] = await pids(1);
      await exited;
      killAtEnd(...pidsOf(await tree.survey()));
      await abandon("sh", `20 ${pid} none ${mark}`);
      expect(pidsOf(await tree.survey())).toEqual([idle]);
    },
  );

  test("ports are the tree's own, and a stranger's has a holder", async () => {
    const strangers = await listen();
    const port = await freePort();
    const { tree } = spawnTree(`${regrouped(server(port))} & wait`, system);
    const ports = new TreePorts(tree, portOwner({ isServer: false }), system.ports);
    await expect.poll(() => ports.update().then(() => ports.listed)).toEqual([port]);
    expect(await system.ports.holderOf(strangers.port)).toBe(process.pid);
    await tree.signalRest("SIGKILL");
    await expect.poll(() => ports.update().then(() => ports.listed)).toEqual([]);
  });
});

it.runIf(hasLsof)("probes the port of a server that lsof would not show, because it runs as another user", async () => {
  const { tree, pids } = spawnTree(SLEEPER, PS);
  await pids(1);
  const { port } = await listen();
  const onAwaitedPort = vi.fn();
  const ports = new TreePorts(tree, portOwner({ awaitedPort: () => port, onAwaitedPort }), lsofPorts);
  await ports.update();
  expect([ports.isComplete, onAwaitedPort.mock.calls.length]).toEqual([true, 0]);

  const getuid = vi.spyOn(process, "getuid").mockReturnValue(process.getuid() + 1);
  await ports.update().finally(() => getuid.mockRestore());
  expect([ports.isComplete, onAwaitedPort.mock.calls.length]).toEqual([false, 1]);
});

it("ends the group on a machine that cannot list processes", async () => {
  const table = { read: () => runSystem("no-such-ps", []), readSync: () => runSystemSync("no-such-ps", []) };
  const { tree, exited, pids } = spawnTree(`${SLEEPER} &`, { ...PS, table });
  const members = await pids(1);
  await exited;
  expect([await tree.isAlive(), tree.members]).toEqual([true, undefined]);
  await tree.signalNext("SIGTERM");
  await expect.poll(() => tree.isAlive()).toBe(false);
  expect(members.filter(isAlive)).toEqual([]);
});

it("does not signal a session whose number has gone to a stranger", async () => {
  const { pid, pids } = spawnTree(SLEEPER, PS);
  const [stranger] = await pids(1);
  const ended = new SessionTree({ sid: pid, isTerminal: false, mark: undefined, onOwnedChange() {} }, psTable);
  ended.leaderExited();
  expect(await ended.isAlive()).toBe(false);
  await ended.signalRest("SIGKILL");
  expect(isAlive(stranger)).toBe(true);
});

it("probes loopback", async () => {
  const { port, close } = await listen();
  expect(await isPortOpen(port)).toBe(true);
  await close();
  expect(await isPortOpen(port)).toBe(false);
});
