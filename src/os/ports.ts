import { readFile } from "node:fs/promises";
import { connect } from "node:net";
import { PORT_PROBE_TIMEOUT_MS } from "../limits.ts";
import { WorkSlice, shared } from "../waiting.ts";
import { descriptorName, listProc } from "./proc-files.ts";
import { listPids, type ProcessEntry } from "./process-table.ts";
import { runSystem } from "./system.ts";

export interface Listener {
  pid: number;
  port: number;
  /** A check that costs microseconds, where the system has one. */
  isOpen?: () => boolean;
}

export interface PortSource {
  /** The listening TCP sockets of these processes. `isComplete` is false if one of them may not be inspected. */
  listenersOf(
    processes: readonly Pick<ProcessEntry, "pid" | "uid">[],
    trustCache?: boolean,
  ): Promise<{ listeners: Listener[]; isComplete: boolean }>;
  holderOf(port: number): Promise<number | undefined>;
}

/** Captures the port, in hex, and the inode of a row in the state LISTEN. */
const LISTENING_ROW = /:([\dA-F]{4}) [\dA-F]+:0000 0A(?: +\S+){5} +(\d+)/g;
const MAX_REMEMBERED_SOCKETS = 100_000;

/** The kernel takes about 7 ms to write this table, however short it is. */
const readSocketTable = shared(async () => {
  const read = (file: string): Promise<string> => readFile(`/proc/net/${file}`, "latin1").catch(() => "");
  const rows = (await Promise.all([read("tcp"), read("tcp6")])).join("");
  const found = [...rows.matchAll(LISTENING_ROW)];
  return rows
    ? new Map(found.map(([, port = "", inode = ""]) => [`socket:[${inode}]`, parseInt(port, 16)]))
    : undefined;
});

/** The port of each socket that was seen, or 0 if it did not listen then. */
const portOfSocket = new Map<string, number>();

export const procPorts: PortSource = {
  async listenersOf(processes, trustCache = false) {
    const sockets: { pid: number; fd: string; name: string }[] = [];
    let isComplete = true;
    const slice = new WorkSlice();
    for (const { pid } of processes) {
      const fds = listProc(`${pid}/fd`);
      if (fds === null) isComplete = false;
      for (const fd of fds ?? []) {
        const name = descriptorName(pid, fd);
        if (name?.startsWith("socket:")) sockets.push({ pid, fd, name });
        if (slice.isSpent) await slice.next();
      }
    }
    const isKnown = (name: string): boolean => (trustCache ? portOfSocket.has(name) : Boolean(portOfSocket.get(name)));
    if (!sockets.every(({ name }) => isKnown(name))) {
      const table = await readSocketTable();
      if (!table) return { listeners: [], isComplete: false };
      if (portOfSocket.size > MAX_REMEMBERED_SOCKETS) portOfSocket.clear();
      for (const { name } of sockets) portOfSocket.set(name, table.get(name) ?? 0);
    }
    const listeners = sockets.flatMap(({ pid, fd, name }) => {
      const port = portOfSocket.get(name);
      return port ? { pid, port, isOpen: () => descriptorName(pid, fd) === name } : [];
    });
    return { listeners, isComplete };
  },

  async holderOf(port) {
    const { listeners } = await this.listenersOf((listPids() ?? []).map((pid) => ({ pid })));
    return listeners.find((listener) => listener.port === port)?.pid;
  },
};

const readLsof = shared(async () => {
  // One field a line: "p<pid>" begins a process, and "n<address>:<port>" is one of its sockets.
  const fields = await runSystem("lsof", ["-nPw", "-iTCP", "-sTCP:LISTEN", "-Fpn"]);
  let pid = 0;
  return fields?.split("\n").flatMap((field): Listener[] => {
    if (field.startsWith("p")) pid = Number(field.slice(1));
    return field.startsWith("n") ? [{ pid, port: Number(field.slice(field.lastIndexOf(":") + 1)) }] : [];
  });
});

export const lsofPorts: PortSource = {
  async listenersOf(processes) {
    const all = await readLsof();
    const pids = new Set(processes.map(({ pid }) => pid));
    // Unless we are root, lsof leaves out other users' processes without a word.
    const ownUid = process.getuid?.();
    const seesAll = ownUid === 0 || processes.every(({ uid }) => uid === ownUid);
    return { listeners: all?.filter(({ pid }) => pids.has(pid)) ?? [], isComplete: all !== undefined && seesAll };
  },

  holderOf: async (port) => (await readLsof())?.find((listener) => listener.port === port)?.pid,
};

export const systemPorts = process.platform === "linux" ? procPorts : lsofPorts;

/** Whether anything accepts connections on this port of loopback, over IPv4 or IPv6. */
export async function isPortOpen(port: number): Promise<boolean> {
  const accepts = (host: string): Promise<boolean> =>
    new Promise((resolve) => {
      const socket = connect({ host, port, timeout: PORT_PROBE_TIMEOUT_MS });
      const answer = (isOpen: boolean) => (): void => {
        socket.destroy();
        resolve(isOpen);
      };
      socket.on("connect", answer(true)).on("error", answer(false)).on("timeout", answer(false));
    });
  return (await Promise.all([accepts("127.0.0.1"), accepts("::1")])).includes(true);
}
