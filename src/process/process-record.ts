import { endsInEscape } from "../io/keys.ts";
import type { ProcessIo } from "../io/process-io.ts";
import { MAX_INPUT_BYTES } from "../limits.ts";
import { LogFiles } from "../logs/log-files.ts";
import { ProcessLog } from "../logs/process-log.ts";
import { probeInput } from "../os/input-probe.ts";
import type { ProcessTree } from "../os/process-tree.ts";
import { SessionTree } from "../os/session-tree.ts";
import { windowsTree } from "../os/windows-tree.ts";
import type {
  AlertSettings,
  Input,
  KillOptions,
  LogFilePaths,
  LogLine,
  ManagerEvent,
  ProcessInfo,
  Stopper,
  WaitOptions,
} from "../types.ts";
import { Changes, Throttle } from "../waiting.ts";
import { waitFor, type Subject } from "./conditions.ts";
import { alertFlags, alertMatcher, type Conditions, type Definition } from "./definition.ts";
import { InputDetector } from "./input-detector.ts";
import { Lifecycle } from "./lifecycle.ts";
import { PatternAlarm } from "./pattern-alarm.ts";
import { PortWatcher } from "./port-watcher.ts";
import * as refusals from "./refusals.ts";
import type { PreviousRun, Question, Run, WaitFor, WaitOutcome } from "./run.ts";
import { StartupDetector } from "./startup-detector.ts";
import { TreePorts } from "./tree-ports.ts";

/** During a flood, patterns look at a terminal's screen this often. They see every line that scrolls off it anyway. */
const SCREEN_WATCH_MS = 40;
const KEPT_LINES = 100;

export interface SpawnResult {
  serial: number;
  definition: Definition;
  conditions: Conditions;
  io: ProcessIo;
  /** Missing for a process that we did not spawn. */
  mark: number | undefined;
  folder: string | Error;
}

/** One run of a definition. It joins the parts: input and output, the log, the tree and the detectors. */
export class ProcessRecord implements Run, Subject {
  readonly id: string;
  definition: Definition;
  readonly log: ProcessLog;
  readonly ports: TreePorts;
  readonly startup: StartupDetector;
  /** Its place in lists, which a restart keeps. */
  rank: number;
  previous: (PreviousRun & { files: LogFiles }) | undefined;
  private readonly changes = new Changes();
  readonly onChange = this.changes.onChange;
  readonly notify = this.changes.emit;
  private readonly startTime = Date.now();
  private readonly graceMs: number;
  private readonly io: ProcessIo;
  private readonly files: LogFiles;
  private readonly tree: ProcessTree;
  private readonly life: Lifecycle;
  private readonly portWatcher: PortWatcher;
  private readonly input: InputDetector;
  private readonly alarm = new PatternAlarm(this, (found) => this.reportPattern(found));
  private readonly screenWatch = new Throttle(() => this.log.watchScreen(), SCREEN_WATCH_MS);
  private readyWaiters = 0;
  private readonly emit: (event: ManagerEvent) => void;

  constructor(spawned: SpawnResult, emit: (event: ManagerEvent, run: Run) => void) {
    const { serial, definition, conditions, io, folder } = spawned;
    const isServer = definition.kind === "server";
    this.id = `proc_${serial}`;
    this.rank = serial;
    this.definition = definition;
    this.graceMs = conditions.graceMs;
    this.io = io;
    this.emit = (event): void => emit(event, this);
    this.tree = guardedTree(spawned);
    this.life = new Lifecycle(this.tree, {
      isServer,
      isReady: () => this.startup.readyAt !== undefined,
      adoptListeners: () => this.ports.update(),
      onStatus: () => this.changed(),
      onOutlived: () => this.changed(this.life.outlivedShell?.code === 0 ? undefined : "shell_failed"),
      wrapUp: () => this.wrapUp(),
      onEnd: () => this.changed("process_ended"),
    });
    this.files = new LogFiles(folder, this.id);
    this.log = new ProcessLog(this.files, io.terminal?.live);
    this.startup = new StartupDetector(conditions, this, (failure) =>
      failure ? this.reportPattern(failure) : this.changed(),
    );
    this.ports = new TreePorts(this.tree, {
      isServer,
      awaitedPort: () => (this.startup.pending.has("port") ? conditions.readyPort : undefined),
      onAwaitedPort: () => this.startup.meet("port"),
      onChange: () => this.changed(),
      onLost: () => this.info().notListening && this.changed("port_lost"),
    });
    this.portWatcher = new PortWatcher(this.ports, () => this.readyWaiters > 0);
    this.input = this.detectInput();
    this.alarm.set(alertMatcher(definition));
    this.connect();
  }

  get name(): string {
    return this.definition.name;
  }

  get isLive(): boolean {
    return !this.life.ending;
  }

  get isStopping(): boolean {
    return this.life.stoppedBy !== null;
  }

  get isTreeGone(): boolean {
    return this.life.isTreeGone;
  }

  get wasForced(): boolean {
    return this.life.wasForced;
  }

  get elapsedMs(): number {
    return this.life.elapsedMs;
  }

  get question(): Question | undefined {
    return this.input.question;
  }

  get alertMatch(): LogLine | undefined {
    return this.alarm.match;
  }

  get terminal(): Run["terminal"] {
    return this.isLive ? this.io.terminal : undefined;
  }

  info(): ProcessInfo {
    const { ending, liveStatus, stoppedBy, outlivedShell, leftRunning } = this.life;
    const { name, command, cwd, tty = false } = this.definition;
    const runtimeMs = Math.round(ending?.runtimeMs ?? this.elapsedMs);
    const startupComplete = this.startup.readyAt !== undefined;
    return {
      ...{ id: this.id, name, pid: this.io.pid, command, cwd, tty },
      startTime: this.startTime,
      endTime: ending ? this.startTime + runtimeMs : null,
      status: ending?.status ?? liveStatus,
      running: !ending,
      exitCode: ending?.exitCode ?? null,
      signal: ending?.signal ?? null,
      stoppedBy,
      success: ending ? ending.status === "exited" && ending.exitCode === 0 : null,
      uptimeSec: runtimeMs / 1000,
      logLines: this.log.last,
      startupComplete,
      ports: ending ? [] : this.ports.listed,
      waitingForInput: this.question !== undefined,
      notListening: startupComplete && this.ports.isLost && !ending && !stoppedBy,
      shellExit: outlivedShell,
      leftRunning,
      stdoutFile: this.files.open("stdout")?.path ?? "",
      stderrFile: this.files.open("stderr")?.path ?? "",
      ...alertFlags(this.definition),
    };
  }

  filePaths(): LogFilePaths | undefined {
    const combinedFile = this.log.combinedPath();
    const { stdoutFile, stderrFile } = this.info();
    return combinedFile ? { stdoutFile, stderrFile, combinedFile } : undefined;
  }

  async wait(conditions: WaitFor, options: WaitOptions): Promise<WaitOutcome> {
    const waiters = Number(conditions.ready === true);
    this.readyWaiters += waiters;
    if (conditions.ready && this.ports.isAwaited) this.portWatcher.noteActivity();
    try {
      const wait = waitFor(this, conditions, options);
      return await (conditions.input === true ? this.input.during(wait) : wait);
    } finally {
      this.readyWaiters -= waiters;
    }
  }

  async write(input: Input): Promise<void> {
    const { text = "" } = input;
    if (!this.isLive) throw refusals.hasEnded(this);
    if (Buffer.byteLength(text) > MAX_INPUT_BYTES)
      throw refusals.cannotWrite(this, `the limit is ${MAX_INPUT_BYTES} bytes. Use a file`);
    this.log.noteInput(this.io.terminal ? text : "");
    const problem = await this.input.whileWriting(this.io.send(input), endsInEscape(input));
    if (problem) throw refusals.cannotWrite(this, problem);
  }

  kill({ signal, timeoutMs, by }: Required<KillOptions>): Promise<boolean> {
    return this.life.kill(signal, timeoutMs, by);
  }

  async stop(by: Stopper): Promise<void> {
    if (!(await this.life.stop(this.graceMs, by))) throw refusals.survivedKill(this);
  }

  killSync(): void {
    this.life.killSync();
  }

  setAlerts(settings: AlertSettings): void {
    const given = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
    if (settings.alertOnPattern !== undefined) this.alarm.set(alertMatcher(settings));
    this.definition = { ...this.definition, ...given };
    this.changed();
  }

  rearmAlert(): void {
    this.alarm.arm();
  }

  refreshPorts(): Promise<void> {
    return this.ports.update();
  }

  /** Brings what `info` says up to date, where no event would. */
  async refresh(): Promise<void> {
    await Promise.all([this.life.check(), this.ports.updateQuickly(), this.input.check()]);
  }

  /** Takes the place of a finished run of the same name, of whose files only the combined one stays. */
  replace(old: ProcessRecord): void {
    const { files } = old;
    const file = old.log.describeFile("combined").finally(() => files.remove("combined"));
    this.rank = old.rank;
    this.previous = { info: old.info(), wasForced: old.wasForced, lastLines: old.log.tail(KEPT_LINES), file, files };
    old.previous?.files.remove();
  }

  removeFiles(): void {
    this.files.remove();
    this.previous?.files.remove();
  }

  private detectInput(): InputDetector {
    const { io, tree, log, life } = this;
    return new InputDetector({
      log,
      now: () => life.elapsedMs,
      isTerminal: io.terminal !== undefined,
      isListening: () => this.ports.has(0),
      probe() {
        const roots = life.outlivedShell ? (tree.members ?? []).map(({ pid }) => pid) : [io.pid];
        return io.takesInput ? probeInput(roots, io.stdinNames) : "ignores";
      },
      catchUp: () => io.catchUp().then(this.screenWatch.flush),
      onChange: () => {
        if (this.question) this.startup.meet("silence");
        this.changed();
      },
      onLongWait: () => this.changed("input_wanted"),
    });
  }

  private connect(): void {
    const { io, log } = this;
    const noteOutput = (store: (now: number) => void): void => {
      const now = this.elapsedMs;
      // The person gives no ready condition, and a server that never falls silent would be "starting" for ever.
      if (!this.definition.isUsers) this.startup.noteOutput(now);
      // Before a pattern can end a wait, which must not find the old question.
      this.input.noteOutput();
      store(now);
      this.portWatcher.noteActivity();
      this.notify();
    };
    io.connect({
      write: (stream, span) => noteOutput((now) => log.write(stream, span, now)),
      screenChanged: () =>
        noteOutput((now) => {
          log.noteOutput("stdout", now);
          this.screenWatch.request();
        }),
      congestion: (stream) => this.files.open(stream)?.congestion,
    });
    void io.leaderExit.then(() => this.tree.leaderExited());
    void io.exit.then((exit) => this.life.noteShellExit(exit));
    void io.outputClosed.then(this.life.check);
  }

  private async wrapUp(): Promise<void> {
    for (const part of [this.startup, this.portWatcher, this.input]) part.stop();
    await this.io.close();
    this.screenWatch.cancel();
    this.io.watchdog.dismiss(this.life.leftRunning.length > 0 && !this.io.terminal);
    await this.log.end();
  }

  private reportPattern(found: LogLine | Error): void {
    const info = this.info();
    this.emit(
      found instanceof Error
        ? { type: "pattern_failed", info, error: found }
        : { type: "pattern_matched", info, line: found },
    );
    this.notify();
  }

  private changed(type?: "process_ended" | "shell_failed" | "input_wanted" | "port_lost"): void {
    if (type) this.emit({ type, info: this.info() });
    this.notify();
    this.emit({ type: "processes_changed" });
  }
}

/** The tree of a new run, of which the watchdog is told now and at every change. */
function guardedTree({ io, mark, definition, conditions: { graceMs } }: SpawnResult): ProcessTree {
  if (process.platform === "win32") return windowsTree(io.pid);
  const root = { sid: io.leaderPid, isTerminal: io.terminal !== undefined };
  const daemonMark = definition.kind === "server" ? mark : undefined;
  const guard = (owned: string[]): void => io.watchdog.guard({ ...root, graceMs, daemonMark, owned });
  guard([]);
  return new SessionTree({ ...root, mark, onOwnedChange: guard });
}
