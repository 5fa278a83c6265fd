import { constants } from "node:os";
import { resolve } from "node:path";
import { describeEnding, formatLabel } from "./format.ts";
import {
  DEFAULT_TAIL_LINES,
  DEFAULT_TIMEOUT_SECONDS,
  MAX_INPUT_BYTES,
  MAX_LOG_ENTRIES,
  MAX_PROCESSES,
  TERMINATE_TIMEOUT_MS,
} from "./limits.ts";
import { LogFolder } from "./logs/log-folder.ts";
import { planLaunch, type LaunchPlan } from "./process/launch-plan.ts";
import { ManagerEvents, type SubscribeOptions } from "./process/manager-events.ts";
import { NameQueue } from "./process/name-queue.ts";
import { openPipes } from "./process/pipes.ts";
import { PortWatcher } from "./process/port-watcher.ts";
import { isPortOpen } from "./process/ports.ts";
import { ProcessRecord, type Birth } from "./process/process-record.ts";
import * as refusals from "./process/refusals.ts";
import { defaultShell, spawnShell } from "./process/spawn-shell.ts";
import { Watchdog } from "./process/watchdog.ts";
import type {
  KillOptions,
  KillOutcome,
  LogFilePaths,
  LogLine,
  ManagerEvent,
  ProcessInfo,
  ProcessOutput,
  RestartOptions,
  StartOptions,
  StartupOutcome,
  Stopper,
  Stream,
  WaitOptions,
} from "./types.ts";

export interface ProcessManagerOptions {
  getConfiguredShellPath?: () => string | undefined;
}

/** The processes of one session. Every `id` is a `proc_N` or a name; an unknown one throws. */
export class ProcessManager {
  private readonly byName = new Map<string, ProcessRecord>();
  /** Names that are being spawned. They count towards the cap. */
  private readonly reserved = new Set<string>();
  private readonly queue = new NameQueue();
  private readonly folder = new LogFolder();
  private readonly events = new ManagerEvents(() => this.live().length > 0);
  private readonly ports = new PortWatcher(() => this.live().map((record) => record.ports));
  private readonly watchdog = new Watchdog(() => ({
    graceMs: Math.max(0, ...this.live().map((record) => record.plan.graceMs)),
    targets: this.live().flatMap((record) => record.tree.targets),
    folder: this.folder.path,
  }));
  private lastSerial = 0;
  /** Grows at each shutdown, so that a start from before it never spawns after it. */
  private epoch = 0;
  private closing: Promise<void> | undefined;
  private readonly options: ProcessManagerOptions;

  constructor(options: ProcessManagerOptions = {}) {
    this.options = options;
  }

  /** Returns a function that unsubscribes. */
  onEvent(listener: (event: ManagerEvent) => void, options?: SubscribeOptions): () => void {
    return this.events.subscribe(listener, options);
  }

  /** Resolves at the spawn. A finished process of the same name is replaced. */
  async start(name: string, command: string, cwd: string, options: StartOptions = {}): Promise<ProcessInfo> {
    return (await this.spawn(name, command, cwd, options)).info();
  }

  /** Stops a process and spawns it anew. The ready conditions carry over unless the command changes. */
  async restart(id: string, options: RestartOptions = {}): Promise<ProcessInfo> {
    return (await this.respawn(id, options)).info();
  }

  /** Throws if the ready pattern runs away. */
  async waitForStartup(id: string, options: Partial<WaitOptions> = {}): Promise<StartupOutcome> {
    const outcome = await this.record(id).waitForStartup({ timeoutMs: DEFAULT_TIMEOUT_SECONDS * 1000, ...options });
    if (outcome instanceof Error) throw outcome;
    return outcome;
  }

  /** Signals the tree and waits for its end. It neither escalates nor removes the record. */
  async kill(id: string, options: KillOptions = {}): Promise<KillOutcome> {
    const { signal = "SIGTERM", timeoutMs = TERMINATE_TIMEOUT_MS, by = "caller" } = options;
    if (!(signal in constants.signals)) throw new Error(`Unknown signal ${signal}. Use a name such as SIGTERM.`);
    const kill = async (record: ProcessRecord): Promise<KillOutcome> =>
      (await record.life.kill(signal, timeoutMs, by))
        ? { ok: true, info: record.info() }
        : { ok: false, reason: "timeout", info: record.info() };
    return signal === "SIGKILL" ? kill(await this.spawned(id)) : this.inTurn(id, kill);
  }

  /** Sends SIGTERM, and SIGKILL after the grace. Throws if even that does not end the tree. */
  stop(id: string, by: Stopper = "caller"): Promise<ProcessInfo> {
    return this.inTurn(id, async (record) => {
      await stopOrThrow(record, by);
      return record.info();
    });
  }

  /** Writes to stdin, and closes it if `end` is set. Throws unless the input was taken. */
  async write(id: string, input: string, { end = false }: { end?: boolean } = {}): Promise<void> {
    const record = await this.spawned(id);
    let problem: string | undefined;
    if (!record.isLive) problem = `it ${describeEnding(record.info())}. Start it again`;
    else if (Buffer.byteLength(input) > MAX_INPUT_BYTES) problem = `the limit is ${MAX_INPUT_BYTES} bytes. Use a file`;
    else problem = await record.input.write(input, end);
    if (problem) throw new Error(`Cannot write to ${formatLabel(record)}: ${problem}.`);
  }

  list(): ProcessInfo[] {
    return this.records().map((record) => record.info());
  }

  get(id: string): ProcessInfo | undefined {
    return this.find(id)?.info();
  }

  /** Brings `ports` up to date. They also are by themselves, soon after a process prints. */
  refreshPorts(): Promise<void> {
    return this.ports.refresh();
  }

  getLogs(id: string, tailLines: number = MAX_LOG_ENTRIES): LogLine[] {
    return this.record(id).log.tail(tailLines);
  }

  /** How many lines were evicted. */
  getLogOffset(id: string): number {
    return this.record(id).log.first - 1;
  }

  getOutput(id: string, tailLines: number = DEFAULT_TAIL_LINES): ProcessOutput {
    const record = this.record(id);
    const tail = (stream: Stream): string[] => record.log.tailOf(stream, tailLines);
    return { stdout: tail("stdout"), stderr: tail("stderr"), status: record.info().status };
  }

  getCombinedOutput(id: string, tailLines: number = DEFAULT_TAIL_LINES): { type: Stream; text: string }[] {
    return this.getLogs(id, tailLines).map(({ stream, text }) => ({ type: stream, text }));
  }

  /** Undefined when the log folder could not be made. */
  getLogFiles(id: string): LogFilePaths | undefined {
    return this.record(id).files.paths;
  }

  /** Removes the finished processes with their files, and counts them. One that is being restarted stays. */
  clearFinished(): number {
    const finished = this.records().filter(({ isLive, name }) => !isLive && !this.queue.pending(name));
    this.remove(finished);
    return finished.length;
  }

  /** Stops everything in parallel, and removes the records and the log folder. The manager can be used again. */
  shutdown(): Promise<void> {
    const stop = ({ life, plan }: ProcessRecord): Promise<boolean> => life.stop(plan.graceMs, "caller");
    return (this.closing ??= Promise.all([...this.live().map(stop), this.queue.drained()]).then(() => {
      this.closing = undefined;
      this.cleanup();
    }));
  }

  /** Sends SIGKILL to everything, without waiting. */
  shutdownKillAll(): void {
    this.epoch++;
    for (const record of this.live()) record.life.killSync();
  }

  /** `shutdownKillAll`, and the removal of the records and the log folder. */
  cleanup(): void {
    this.shutdownKillAll();
    this.remove(this.records());
    this.ports.stop();
    this.folder.remove();
    this.watchdog.dismiss();
  }

  // The extension's own parts work on records, which stay readable after they are replaced or removed.

  /** @internal */
  async spawn(name: string, command: string, cwd: string, options: StartOptions): Promise<ProcessRecord> {
    const plan = this.plan(name, command, resolve(cwd), options);
    const { epoch } = this;
    return this.queue.run(name, () => this.launch(plan, epoch));
  }

  /** @internal */
  respawn(id: string, { command, by = "caller", signal, ...ready }: RestartOptions): Promise<ProcessRecord> {
    const { epoch } = this;
    return this.inTurn(id, async (old) => {
      const { name, cwd, options, command: oldCommand } = old.plan;
      const kept = (command ?? oldCommand) === oldCommand ? options : {};
      const plan = this.plan(name, command ?? oldCommand, cwd, {
        ...options,
        startDelay: ready.startDelay,
        readyPattern: ready.readyPattern ?? kept.readyPattern,
        readyPort: ready.readyPort ?? kept.readyPort,
      });
      if (plan.readyPort) await this.checkPort(plan.readyPort, old);
      await stopOrThrow(old, by);
      return this.launch(plan, epoch, signal);
    });
  }

  /** @internal Stops a process and removes its record. */
  dispose(id: string): Promise<ProcessRecord> {
    return this.inTurn(id, async (record) => {
      await stopOrThrow(record, "caller");
      this.remove([record]);
      return record;
    });
  }

  /** @internal */
  records(): ProcessRecord[] {
    return [...this.byName.values()].sort((a, b) => a.rank - b.rank);
  }

  /** @internal */
  record(id: string): ProcessRecord {
    const record = this.find(id);
    if (!record) throw refusals.unknownProcess(id, this.records());
    return record;
  }

  /** @internal Like `record`, but lets a start of this name that is under way spawn first. */
  async spawned(id: string): Promise<ProcessRecord> {
    if (!this.find(id)?.isLive) await this.queue.pending(id);
    return this.record(id);
  }

  private find(id: string): ProcessRecord | undefined {
    return this.byName.get(id) ?? this.records().find((record) => record.id === id);
  }

  private live(): ProcessRecord[] {
    return this.records().filter((record) => record.isLive);
  }

  private inTurn<T>(id: string, operation: (record: ProcessRecord) => Promise<T>): Promise<T> {
    return this.queue.run(this.find(id)?.name ?? id, async () => operation(this.record(id)));
  }

  private plan(name: string, command: string, cwd: string, options: StartOptions): LaunchPlan {
    const shell = options.shell ?? defaultShell(this.options.getConfiguredShellPath?.());
    return planLaunch(name, command, cwd, options, shell);
  }

  private async launch(plan: LaunchPlan, epoch: number, signal?: AbortSignal): Promise<ProcessRecord> {
    const { name, readyPort } = plan;
    const isOutdated = (): boolean => epoch !== this.epoch || this.closing !== undefined;
    const old = this.byName.get(name);
    if (isOutdated()) throw refusals.shuttingDown();
    if (old?.isLive) throw refusals.nameTaken(old);
    if (!old && this.byName.size + this.reserved.size >= MAX_PROCESSES) throw refusals.tooManyProcesses(this.records());
    if (!old) this.reserved.add(name);
    // Numbered now, so that parallel starts count in the order of their calls.
    const serial = ++this.lastSerial;
    try {
      const folder = this.folder.ensure();
      this.watchdog.start();
      if (readyPort) await this.checkPort(readyPort);
      const pipes = await openPipes(folder instanceof Error ? undefined : folder);
      if (isOutdated() || signal?.aborted) {
        pipes.discard();
        signal?.throwIfAborted();
        throw refusals.shuttingDown();
      }
      return await spawnShell(plan, pipes, (child) => this.adopt({ serial, plan, child, pipes, folder }));
    } finally {
      this.reserved.delete(name);
    }
  }

  private adopt(birth: Birth): ProcessRecord {
    const record = new ProcessRecord(birth, {
      ports: this.ports,
      emit: (event) => this.events.emit(event),
      onTargetsChange: () => this.watchdog.update(),
    });
    const old = this.byName.get(record.name);
    this.byName.set(record.name, record);
    this.reserved.delete(record.name);
    this.watchdog.update();
    if (old) record.succeed(old);
    this.ports.noteSpawn();
    this.events.emit({ type: "process_started", info: record.info() });
    this.events.emit({ type: "processes_changed" });
    return record;
  }

  /** A port that is held by the process about to be stopped is as good as free. */
  private async checkPort(port: number, leaving?: ProcessRecord): Promise<void> {
    await this.ports.refresh();
    const holder = this.live().find((record) => record.ports.has(port));
    if (leaving?.isLive && (holder === leaving || !leaving.ports.isComplete)) return;
    if (holder ?? (await isPortOpen(port))) throw refusals.portTaken(port, holder);
  }

  private remove(records: ProcessRecord[]): void {
    for (const record of records) {
      this.byName.delete(record.name);
      record.removeFiles();
    }
    if (records.length > 0) this.events.emit({ type: "processes_changed" });
  }
}

async function stopOrThrow(record: ProcessRecord, by: Stopper): Promise<void> {
  if (!(await record.life.stop(record.plan.graceMs, by))) throw refusals.survivedKill(record);
}
