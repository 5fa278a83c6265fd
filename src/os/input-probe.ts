import { descriptorName, listProc, readProc } from "./proc-files.ts";

/** What a tree of processes does with its stdin. */
export type InputUse =
  /** A main thread is blocked reading it, and nothing else in the tree has work of its own. */
  | "only reads"
  | "reads"
  /** It would take input, among other things: an event loop or a side thread watches it. */
  | "polls"
  | "ignores"
  | "unknown";

type Call = "read" | "poll" | "select" | "epoll";

const CALLS: Partial<Record<string, Partial<Record<string, Call>>>> = {
  x64: {
    ...{ 0: "read", 19: "read", 45: "read", 7: "poll", 271: "poll", 23: "select", 270: "select" },
    ...{ 232: "epoll", 281: "epoll", 441: "epoll" },
  },
  arm64: { 63: "read", 65: "read", 207: "read", 73: "poll", 72: "select", 22: "epoll", 441: "epoll" },
};
/** A tree with more threads than this is too dear to ask often. */
const MAX_THREADS = 400;
const POLL_ENTRY_BYTES = 8;
const READABLE = 1;

/** Asks Linux what system call each thread is blocked in. `stdinNames` are the targets of links in /proc/PID/fd. */
export function probeInput(roots: readonly number[], stdinNames: readonly string[]): InputUse {
  const calls = process.platform === "linux" ? CALLS[process.arch] : undefined;
  if (!calls || stdinNames.length === 0) return "unknown";
  const found = { reads: false, polls: false, isHidden: false, hasOtherWork: false };
  const pids = new Set(roots);
  let threads = 0;
  for (const pid of pids) {
    const isStdin = (fd: number): boolean => stdinNames.includes(descriptorName(pid, fd) ?? "");
    const sizeBefore = pids.size;
    let isBlockedInRead = false;
    for (const thread of listProc(`${pid}/task`) ?? []) {
      if (++threads > MAX_THREADS) return "unknown";
      for (const child of readProc(`${pid}/task/${thread}/children`)?.match(/\d+/g) ?? []) pids.add(Number(child));
      const line = readProc(`${pid}/task/${thread}/syscall`);
      if (line === null) found.isHidden = true;
      const [number = "", ...args] = line?.split(" ") ?? [];
      const call = calls[number];
      if (!call) continue;
      const isMainRead = call === "read" && Number(thread) === pid;
      isBlockedInRead ||= isMainRead;
      if (watchedBy(pid, call, args.map(Number)).some(isStdin)) found[isMainRead ? "reads" : "polls"] = true;
    }
    if (!isBlockedInRead && pids.size === sizeBefore) found.hasOtherWork = true;
  }
  if (found.reads) return found.hasOtherWork ? "reads" : "only reads";
  if (found.polls) return "polls";
  return found.isHidden ? "unknown" : "ignores";
}

/** The descriptors that a blocked call waits to read. */
function watchedBy(pid: number, call: Call, [first = 0, second = 0]: number[]): number[] {
  if (call === "read") return [first];
  if (call === "epoll") {
    const rows = [...(readProc(`${pid}/fdinfo/${first}`) ?? "").matchAll(/^tfd: +(\d+) events: +(\w+)/gm)];
    return rows.filter(([, , events = ""]) => parseInt(events, 16) & READABLE).map(([, fd]) => Number(fd));
  }
  const memory = (address: number, length: number): Buffer =>
    Buffer.from(readProc(`${pid}/mem`, length, address) ?? "", "latin1");
  const fds: number[] = [];
  if (call === "select") {
    const bits = memory(second, Math.ceil(first / 8));
    for (let fd = 0; fd < bits.length * 8; fd++) if (bits.readUInt8(fd >> 3) & (1 << (fd & 7))) fds.push(fd);
  } else {
    const list = memory(first, second * POLL_ENTRY_BYTES);
    for (let at = 0; at + POLL_ENTRY_BYTES <= list.length; at += POLL_ENTRY_BYTES) {
      if (list.readUInt16LE(at + 4) & READABLE) fds.push(list.readInt32LE(at));
    }
  }
  return fds;
}
