import type { ChildProcess, StdioOptions } from "node:child_process";
import { closeSync, constants, openSync, rmSync } from "node:fs";
import { Socket, type OnReadOpts, type SocketConstructorOpts } from "node:net";
import { join } from "node:path";
import type { Stream } from "../types.ts";
import type { Intake } from "./intake.ts";
import { runSystem } from "./system.ts";

/** The three standard streams of a child that is about to be spawned. */
export interface Pipes {
  stdio: StdioOptions;
  /** Gives our ends. */
  connect(child: ChildProcess, intake: Intake): Record<Stream | "stdin", Socket>;
  /** For when the spawn does not happen. */
  discard(): void;
}

interface Fifo {
  reader: number;
  writer: number;
}

let fifoSets = 0;

/**
 * Node's own pipes are sockets, which allocate for each read, and on Linux break `echo >/dev/stderr`.
 * FIFOs do neither. Bun cannot read one through `net.Socket`.
 */
export async function openPipes(folder: string | undefined): Promise<Pipes> {
  const useFifos = folder !== undefined && process.platform === "linux" && !process.versions.bun;
  return (useFifos ? await openFifos(folder) : undefined) ?? nodePipes;
}

const nodePipes: Pipes = {
  stdio: "pipe",
  connect(child, intake) {
    const [stdin, stdout, stderr] = child.stdio as unknown as [Socket, Socket, Socket];
    // Otherwise Node destroys it when the shell exits, though the group may read on.
    child.stdin = null;
    const copyTo = (stream: Stream) => (chunk: Buffer) => {
      for (let at = 0, copied; at < chunk.length; at += copied) {
        intake.fill(stream, (copied = chunk.copy(intake.space(stream), 0, at)));
      }
    };
    stdout.on("data", copyTo("stdout"));
    stderr.on("data", copyTo("stderr"));
    return { stdin, stdout, stderr };
  },
  discard: () => undefined,
};

async function openFifos(folder: string): Promise<Pipes | undefined> {
  const set = ++fifoSets;
  const paths = [0, 1, 2].map((fd) => join(folder, `fifo-${set}-${fd}`));
  await runSystem("mkfifo", ["-m", "600", ...paths]);
  const opened: number[] = [];
  const discard = (): void => opened.forEach((fd) => closeSync(fd));
  const open = (path: string, mode: number): number => {
    // The spawn makes the child's ends blocking again.
    const fd = openSync(path, mode | constants.O_NONBLOCK);
    opened.push(fd);
    return fd;
  };
  try {
    const [stdin, stdout, stderr] = paths.map((path) => {
      const fifo = { reader: open(path, constants.O_RDONLY), writer: open(path, constants.O_WRONLY) };
      rmSync(path);
      return fifo;
    }) as [Fifo, Fifo, Fifo];
    const stdio = [stdin.reader, stdout.writer, stderr.writer];
    const connect: Pipes["connect"] = (_child, intake) => {
      for (const fd of stdio) closeSync(fd);
      return {
        stdin: new Socket({ fd: stdin.writer, readable: false, writable: true }),
        stdout: readFifo(stdout, "stdout", intake),
        stderr: readFifo(stderr, "stderr", intake),
      };
    };
    return { stdio, connect, discard };
  } catch {
    discard();
    return undefined;
  }
}

function readFifo({ reader }: Fifo, stream: Stream, intake: Intake): Socket {
  const callback = (length: number): boolean => {
    intake.fill(stream, length);
    return true;
  };
  const options: SocketConstructorOpts & { onread: OnReadOpts } = {
    fd: reader,
    readable: true,
    writable: false,
    onread: { buffer: () => intake.space(stream), callback },
  };
  return new Socket(options);
}
