import { EventEmitter } from "node:events";
import { bytesOf, type Span } from "../logs/block.ts";
import { LogFiles } from "../logs/log-files.ts";
import { ProcessLog } from "../logs/process-log.ts";
import type { LogLine, ManagerEvent, ProcessInfo, StartupOutcome, Stream, WaitOptions } from "../types.ts";
import { until } from "../waiting.ts";
import { InputWriter } from "./input-writer.ts";
import { Intake } from "./intake.ts";
import type { LaunchPlan } from "./launch-plan.ts";
import { Lifecycle } from "./lifecycle.ts";
import { OutputReader } from "./output-reader.ts";
import { PatternAlarm } from "./pattern-alarm.ts";
import type { Pipes } from "./pipes.ts";
import { TreePorts, type PortWatcher } from "./port-watcher.ts";
import { isPortOpen } from "./ports.ts";
import { createTree, type ProcessTree } from "./process-tree.ts";
import { scriptOf, type SpawnedChild } from "./spawn-shell.ts";
import { StartupDetector } from "./startup-detector.ts";

/** What a record needs from its manager. */
export interface RecordOwner {
  ports: PortWatcher;
  emit: (event: ManagerEvent) => void;
  onTargetsChange: () => void;
}

export interface Birth {
  serial: number;
  plan: LaunchPlan;
  child: SpawnedChild;
  pipes: Pipes;
  folder: string | Error;
}

/** What is kept of a replaced run, so that its log array can go. */
export type PreviousRun = Pick<ProcessRecord, "files" | "told"> & { info: ProcessInfo; forced: boolean };

/** One run of one command. It emits "output" for each chunk, and "change" for everything else. */
export class ProcessRecord extends EventEmitter<{ change: []; output: [] }> {
  readonly id: string;
  readonly pid: number;
  readonly plan: LaunchPlan;
  readonly log: ProcessLog;
  readonly files: LogFiles;
  readonly input: InputWriter;
  readonly tree: ProcessTree;
  readonly life: Lifecycle;
  readonly ports: TreePorts;
  readonly startup: StartupDetector;
  readonly alarm: PatternAlarm | undefined;
  /** Its place in lists, which a restart keeps. */
  rank: number;
  /** The run that this one replaced. Of its files only the combined one is left. */
  previous: PreviousRun | undefined;
  /** What tool results have stated, so that no alert repeats it: the ending, and patterns that ran away. */
  readonly told = new Set<"ending" | Error>();
  /** Why the ready pattern was switched off. */
  private readyFailure: Error | undefined;
  private readonly startTime = Date.now();
  private readonly intake: Intake;
  private readonly reader: OutputReader;
  private readonly owner: RecordOwner;

  constructor({ serial, plan, child, pipes, folder }: Birth, owner: RecordOwner) {
    super();
    this.setMaxListeners(0);
    this.id = `proc_${serial}`;
    this.rank = serial;
    this.pid = child.pid;
    this.plan = plan;
    this.owner = owner;
    this.tree = createTree(child.pid, owner.onTargetsChange);
    this.life = new Lifecycle(this.tree, () => this.wrapUp());
    this.ports = new TreePorts(this.tree, () => this.changed());
    this.files = new LogFiles(folder, this.id);
    this.log = new ProcessLog((lines) => this.files.write("combined", lines));
    this.alarm = plan.alertPattern && new PatternAlarm(this.log, plan.alertPattern, (found) => this.report(found));
    this.startup = new StartupDetector(plan, {
      log: this.log,
      now: () => this.life.runtimeMs,
      listensOn: (port) => this.listensOn(port),
      onReady: () => this.changed(),
      onRunaway: (error) => this.report((this.readyFailure = error)),
    });

    this.intake = new Intake({
      capture: (stream, span) => this.capture(stream, span),
      mayGather: () => !this.log.isWatched,
    });
    const sockets = pipes.connect(child, this.intake);
    this.input = new InputWriter(sockets.stdin);
    this.reader = new OutputReader(sockets);
    if (plan.shell.commandVia === "stdin") void this.input.write(scriptOf(plan), true);

    child.on("exit", (code, signal) => this.life.noteShellExit({ code, signal }));
    void this.reader.closed.then(() => this.life.check());
    this.life.on("change", () => this.changed());
    this.life.on("end", () => owner.emit({ type: "process_ended", info: this.info() }));
  }

  get name(): string {
    return this.plan.name;
  }

  get isLive(): boolean {
    return !this.life.ending;
  }

  info(): ProcessInfo {
    const { ending, liveStatus, stoppedBy } = this.life;
    const { name, command, cwd, options } = this.plan;
    const { alertOnSuccess = false, alertOnFailure = true, alertOnKill = false } = options;
    const { stdoutFile = "", stderrFile = "" } = this.files.paths ?? {};
    const runtimeMs = Math.round(this.life.runtimeMs);
    return {
      id: this.id,
      name,
      pid: this.pid,
      command,
      cwd,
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
      startupComplete: this.startup.readyAt !== undefined,
      ports: ending ? [] : this.ports.listed,
      stdoutFile,
      stderrFile,
      alertOnSuccess,
      alertOnFailure,
      alertOnKill,
    };
  }

  /** Gives the error of a ready pattern that ran away. */
  waitForStartup(options: WaitOptions): Promise<StartupOutcome | Error> {
    const outcome = (): StartupOutcome | Error | undefined => {
      if (this.life.stoppedBy) return "stopped";
      if (this.life.isTreeGone) return this.isLive ? undefined : "ended";
      return this.readyFailure ?? (this.startup.readyAt === undefined ? undefined : "ready");
    };
    return this.startup.whileWaiting(until(this, outcome, options));
  }

  /** For a result that reaches the last line. */
  markAllRead(): void {
    this.log.markAllRead();
    this.alarm?.noteRead(this.log.unfinished);
  }

  /** Takes the place of a finished run of the same name. */
  succeed(old: ProcessRecord): void {
    this.rank = old.rank;
    this.previous = { info: old.info(), files: old.files, told: old.told, forced: old.life.forced };
    old.files.remove(["stdout", "stderr"]);
    old.previous?.files.remove();
  }

  removeFiles(): void {
    this.files.remove();
    this.previous?.files.remove();
  }

  private capture(stream: Stream, span: Span): void {
    const now = this.life.runtimeMs;
    this.files.write(stream, span);
    this.startup.noteOutput(now);
    this.log.write(stream, bytesOf(span), now);
    this.reader.afterRead(stream, span.end - span.start, now, this.files.congestionOf(stream));
    this.owner.ports.noteOutput();
    this.emit("output");
  }

  /** Asks who owns the port, so that a stranger's never counts. It connects only where owners cannot be seen. */
  private async listensOn(port: number): Promise<boolean> {
    await this.owner.ports.refresh();
    return this.ports.has(port) || (port !== 0 && !this.ports.isComplete && isPortOpen(port));
  }

  private async wrapUp(): Promise<void> {
    this.owner.onTargetsChange();
    this.startup.stop();
    this.input.close();
    await this.reader.drain();
    this.intake.flush();
    this.log.end();
    await this.files.close();
  }

  private report(found: LogLine | Error): void {
    const info = this.info();
    if (found instanceof Error) this.owner.emit({ type: "pattern_failed", info, error: found });
    else this.owner.emit({ type: "pattern_matched", info, line: found });
    this.emit("change");
  }

  private changed(): void {
    this.emit("change");
    this.owner.emit({ type: "processes_changed" });
  }
}
