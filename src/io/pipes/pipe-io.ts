import { closeSync } from "node:fs";
import { Socket } from "node:net";
import type { Writable } from "node:stream";
import { PIPE_BYTES } from "../../limits.ts";
import { markCommand } from "../../os/marks.ts";
import { descriptorName } from "../../os/proc-files.ts";
import { sendSignal } from "../../os/process-tree.ts";
import { Watchdog, type PipeEnds, type WatchdogSupply } from "../../os/watchdog.ts";
import type { Input, ShellExit, Stream } from "../../types.ts";
import { readDescriptor, socketSource, writeDescriptor, type Source } from "../descriptors.ts";
import { InputWriter } from "../input-writer.ts";
import { Intake } from "../intake.ts";
import { CTRL_C, CTRL_D, encodeKeys } from "../keys.ts";
import type { OpenIo, OutputSink, ProcessIo } from "../process-io.ts";
import { scriptOf, spawnShell, type SpawnedChild } from "../spawn-shell.ts";
import { OutputReader } from "./output-reader.ts";

/** Our ends of a child's standard streams, and the watchdog that holds them open. */
interface Connection extends Record<Stream, Source> {
  stdin: Writable | null;
  stdinName: string | null | undefined;
  watchdog: Watchdog;
}

/** Gives real pipes where the watchdog can make them, and otherwise Node's sockets. */
export async function openPipes(watchdogs: WatchdogSupply, folder: string | undefined): Promise<OpenIo> {
  const watchdog = process.platform === "linux" ? watchdogs.take(folder) : undefined;
  const ends = await watchdog?.openPipes();
  const all = Object.values(ends ?? {});
  const discard = (): void => {
    for (const { child, ours } of all) for (const fd of [child, ours]) closeSync(fd);
    watchdog?.dismiss();
  };
  return {
    discard,
    spawn(launch) {
      const stdio = ends ? all.map(({ child }) => child) : "pipe";
      const child = spawnShell(launch, { stdio, wrapper: `${markCommand(launch.mark)}; exec "$@"` });
      if (child instanceof Promise) return child.finally(discard);
      const io = new PipeIo(child, (intake) =>
        ends && watchdog ? connectPipes(ends, intake, watchdog) : connectSockets(child, intake, folder),
      );
      if (!ends) watchdog?.dismiss();
      if (launch.shell.commandVia === "stdin") void io.send({ text: scriptOf(launch), end: true });
      return io;
    },
  };
}

/** A child that runs already, with no stdin, and what it has printed so far. */
export interface ForeignChild {
  child: SpawnedChild;
  printed: { stream: Stream; bytes: Buffer }[];
}

export function adoptChild({ child, printed }: ForeignChild, folder: string | undefined): ProcessIo {
  child.unref();
  return new PipeIo(child, (intake) => connectSockets(child, intake, folder), printed);
}

function connectPipes({ stdin, stdout, stderr }: PipeEnds, intake: Intake, watchdog: Watchdog): Connection {
  for (const { child } of [stdin, stdout, stderr]) closeSync(child);
  const fd = stdin.ours;
  return {
    stdinName: descriptorName(process.pid, fd),
    stdin: process.versions.bun
      ? writeDescriptor(fd, () => closeSync(fd))
      : new Socket({ fd, readable: false, writable: true }),
    stdout: readDescriptor(stdout.ours, "stdout", intake),
    stderr: readDescriptor(stderr.ours, "stderr", intake),
    watchdog,
  };
}

function connectSockets(child: SpawnedChild, intake: Intake, folder: string | undefined): Connection {
  const [stdin, stdout, stderr] = child.stdio as unknown as [Socket | null, Socket, Socket];
  // Otherwise Node destroys it when the shell exits, though the session may read on.
  child.stdin = null;
  stdout.on("data", (chunk: Buffer) => intake.copy("stdout", chunk));
  stderr.on("data", (chunk: Buffer) => intake.copy("stderr", chunk));
  // Node has no public way to a socket's descriptor. Without them the watchdog does all but keep the output open.
  const fds = [stdout, stderr].flatMap((socket) => (socket as { _handle?: { fd?: number } })._handle?.fd ?? []);
  const watchdog = new Watchdog(
    folder,
    fds.filter((fd) => fd > 2),
  );
  return {
    stdin,
    stdinName: descriptorName(child.pid, 0),
    stdout: socketSource(stdout),
    stderr: socketSource(stderr),
    watchdog,
  };
}

class PipeIo implements ProcessIo {
  readonly pid: number;
  readonly leaderPid: number;
  readonly started = Promise.resolve();
  readonly exit: Promise<ShellExit>;
  readonly leaderExit: Promise<unknown>;
  readonly outputClosed: Promise<unknown>;
  readonly watchdog: Watchdog;
  readonly stdinNames: string[];
  private readonly intake: Intake;
  private readonly reader: OutputReader;
  private readonly input: InputWriter;
  private readonly printed: ForeignChild["printed"];
  private sink: OutputSink | undefined;

  constructor(child: SpawnedChild, connect: (intake: Intake) => Connection, printed: ForeignChild["printed"] = []) {
    this.printed = printed;
    this.pid = this.leaderPid = child.pid;
    this.leaderExit = this.exit = new Promise((resolve) =>
      child.on("exit", (code, signal) => resolve({ code, signal })),
    );
    this.intake = new Intake((stream, span) => {
      this.reader.beforeRead(stream);
      this.sink?.write(stream, span);
      this.reader.afterRead(stream, span.end - span.start, this.sink?.congestion(stream));
    }, PIPE_BYTES / 2);
    const connection = connect(this.intake);
    this.reader = new OutputReader(connection);
    this.input = new InputWriter(connection.stdin);
    this.outputClosed = this.reader.closed;
    this.watchdog = connection.watchdog;
    this.stdinNames = connection.stdinName ? [connection.stdinName] : [];
  }

  get takesInput(): boolean {
    return !this.input.isClosed;
  }

  connect(sink: OutputSink): void {
    this.sink = sink;
    for (const { stream, bytes } of this.printed.splice(0)) this.intake.copy(stream, bytes);
  }

  /** Pipes have no keyboard, so Ctrl+C and Ctrl+D are given the effect that they have on a terminal. */
  async send({ text = "", keys = [], end = false }: Input): Promise<string | undefined> {
    const pressed = encodeKeys(keys);
    const isInterrupt = text === CTRL_C;
    const write = (data: string, ends: boolean): Promise<string | undefined> => this.input.write(data, ends);
    let problem =
      isInterrupt || (text === "" && pressed.length > 0) ? undefined : await write(text, end && pressed.length === 0);
    for (const key of isInterrupt ? [CTRL_C, ...pressed] : pressed) {
      if (problem) break;
      if (key === CTRL_C) sendSignal(-this.pid, "SIGINT");
      else problem = await (key === CTRL_D ? write("", true) : write(key === "\r" ? "\n" : key, false));
    }
    if (end && !problem) this.input.close();
    return problem;
  }

  async catchUp(): Promise<void> {
    await this.reader.catchUp();
    this.intake.flush();
  }

  async close(): Promise<void> {
    this.input.close();
    await this.reader.drain();
    this.intake.close();
  }
}
