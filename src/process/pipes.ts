import type { ChildProcess, StdioOptions } from "node:child_process";
import { closeSync, constants, openSync, rmSync } from "node:fs";
import { Socket, type OnReadOpts, type SocketConstructorOpts } from "node:net";
import { join } from "node:path";
import { READ_BUFFER_BYTES } from "../limits.ts";
import type { Stream } from "../types.ts";
import { runSystem } from "./system.ts";

/** The chunk is valid only during the call. */
export type ChunkHandler = (stream: Stream, chunk: Buffer) => void;

/** The three standard streams of a child that is about to be spawned. */
export interface Pipes {
  stdio: StdioOptions;
  /** Gives our ends. */
  connect(child: ChildProcess, onChunk: ChunkHandler): Record<Stream | "stdin", Socket>;
  /** For when the spawn does not happen. */
  discard(): void;
}

interface Fifo {
  reader: number;
  writer: number;
}

const readBuffer = Buffer.allocUnsafeSlow(READ_BUFFER_BYTES);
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
  connect(child, onChunk) {
    const [stdin, stdout, stderr] = child.stdio as unknown as [Socket, Socket, Socket];
    // Otherwise Node destroys it when the shell exits, though the group may read on.
    child.stdin = null;
    stdout.on("data", (chunk: Buffer) => onChunk("stdout", chunk));
    stderr.on("data", (chunk: Buffer) => onChunk("stderr", chunk));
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
    const connect: Pipes["connect"] = (_child, onChunk) => {
      for (const fd of stdio) closeSync(fd);
      return {
        stdin: new Socket({ fd: stdin.writer, readable: false, writable: true }),
        stdout: readFifo(stdout, (chunk) => onChunk("stdout", chunk)),
        stderr: readFifo(stderr, (chunk) => onChunk("stderr", chunk)),
      };
    };
    return { stdio, connect, discard };
  } catch {
    discard();
    return undefined;
  }
}

function readFifo({ reader }: Fifo, onChunk: (chunk: Buffer) => void): Socket {
  const callback = (length: number): boolean => {
    onChunk(readBuffer.subarray(0, length));
    return true;
  };
  const options: SocketConstructorOpts & { onread: OnReadOpts } = {
    fd: reader,
    readable: true,
    writable: false,
    onread: { buffer: readBuffer, callback },
  };
  return new Socket(options);
}
