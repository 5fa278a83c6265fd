import { closeSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { DRAIN_MS, TERMINAL_SIZE } from "../../limits.ts";
import { bytesOf } from "../../logs/block.ts";
import { Watchdog } from "../../os/watchdog.ts";
import type { Input, ShellExit } from "../../types.ts";
import { Changes, until, within } from "../../waiting.ts";
import { readDescriptor, type Source } from "../descriptors.ts";
import { Intake } from "../intake.ts";
import type { OpenIo, OutputSink, ProcessIo } from "../process-io.ts";
import { Keyboard } from "./keyboard.ts";
import { NoTerminalError, openPty, type Pty } from "./pty.ts";
import { Screen, type ScreenSink } from "./screen/screen.ts";
import { spawnLeader, type SessionLeader } from "./session-leader.ts";

/** A terminal gives at most 4 KiB a read. */
const FLOOD_READ_BYTES = 1024;

export async function openTerminal(folder: string | undefined): Promise<OpenIo> {
  let io: TerminalIo | undefined;
  const sink: ScreenSink = {
    commit: (lines) => io?.commit(lines),
    answer: (data) => io?.answer(data),
    changed: () => io?.changed(),
  };
  const screen = await Screen.open(TERMINAL_SIZE, sink).catch((error: unknown) => {
    throw new NoTerminalError(error);
  });
  const pty = await openPty();
  const discard = (): void => {
    closeSync(pty.master);
    pty.closeSlave();
    void screen.end();
  };
  return {
    discard,
    spawn(launch) {
      const leader = spawnLeader(launch, pty.slavePath);
      if (leader instanceof Promise) return leader.finally(discard);
      return (io = new TerminalIo(leader, pty, screen, new Watchdog(folder, [pty.master])));
    },
  };
}

class TerminalIo implements ProcessIo, ScreenSink {
  pid: number;
  readonly leaderPid: number;
  readonly started: Promise<unknown>;
  readonly exit: Promise<ShellExit>;
  readonly leaderExit: Promise<unknown>;
  readonly outputClosed: Promise<unknown>;
  readonly watchdog: Watchdog;
  readonly takesInput = true;
  readonly stdinNames: string[];
  readonly terminal: NonNullable<ProcessIo["terminal"]>;
  /** What the program prints, on its way to the screen. */
  private readonly printed = new Intake((_stream, span) => this.toScreen(bytesOf(span)), FLOOD_READ_BYTES);
  /** The lines that have left the screen, on their way to the log. */
  private readonly committed = new Intake((stream, span) => this.sink?.write(stream, span), Infinity);
  private readonly parsed = new Changes();
  private readonly source: Source;
  private readonly keyboard: Keyboard;
  private readonly leader: SessionLeader;
  private readonly pty: Pty;
  private readonly screen: Screen;
  private sink: OutputSink | undefined;
  private isClosed = false;

  constructor(leader: SessionLeader, pty: Pty, screen: Screen, watchdog: Watchdog) {
    this.pid = this.leaderPid = leader.child.pid;
    this.started = leader.shellPid.then((pid) => (this.pid = pid));
    this.exit = leader.shellExit;
    this.leaderExit = leader.exit;
    this.watchdog = watchdog;
    this.stdinNames = [pty.slavePath, "/dev/tty"];
    this.source = readDescriptor(pty.master, "stdout", this.printed);
    this.outputClosed = this.source.closed;
    this.keyboard = new Keyboard(pty, screen);
    this.leader = leader;
    this.pty = pty;
    this.screen = screen;
    this.terminal = {
      live: () => screen.live(),
      view: () => screen.view(),
      resize: (size): void => {
        if (this.isClosed) return;
        screen.resize(size);
        pty.resize(size);
      },
    };
  }

  connect(sink: OutputSink): void {
    this.sink = sink;
  }

  send(input: Input): Promise<string | undefined> {
    return this.keyboard.send(input);
  }

  commit(lines: Buffer): void {
    this.committed.copy("stdout", lines);
  }

  answer(data: string): void {
    this.keyboard.answer(data);
  }

  changed(): void {
    this.sink?.screenChanged();
    this.parsed.emit();
  }

  async catchUp(): Promise<void> {
    await nextTurn();
    await nextTurn();
    if (!this.isClosed) this.printed.flush();
    await until(this.parsed, () => this.screen.isSettled || undefined, { timeoutMs: DRAIN_MS });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.keyboard.close();
    this.source.resume();
    this.source.readWaiting?.();
    this.leader.child.kill("SIGKILL");
    this.pty.closeSlave();
    // Bun reads ahead, so its reader must see the end, which comes when the last slave is closed.
    if (!this.source.readWaiting) await within(this.source.closed, { timeoutMs: DRAIN_MS });
    this.source.destroy();
    this.printed.close();
    await this.screen.end();
    this.committed.close();
  }

  private toScreen(bytes: Buffer): void {
    this.screen.write(bytes);
    const room = this.screen.backlog ?? this.sink?.congestion("stdout");
    if (!room || this.isClosed) return;
    this.source.pause();
    void room.then(() => this.source.resume());
  }
}
