import { adoptChild, type ForeignChild } from "./io/pipes/pipe-io.ts";
import { MAX_PROCESSES } from "./limits.ts";
import { newMark } from "./os/marks.ts";
import { isPortOpen, systemPorts } from "./os/ports.ts";
import { nameProcess } from "./os/process-table.ts";
import { checkDefinition, checkShell, type Definition } from "./process/definition.ts";
import { ManagerEvents, type ManagerListener, type SubscribeOptions } from "./process/manager-events.ts";
import { NameQueue } from "./process/name-queue.ts";
import { ProcessRecord, type SpawnResult } from "./process/process-record.ts";
import * as refusals from "./process/refusals.ts";
import type { Run } from "./process/run.ts";
import { Spawner } from "./process/spawner.ts";
import type { Shell, Stopper } from "./types.ts";
import { unlessAborted } from "./waiting.ts";

export interface LaunchOptions {
  /** Gives what really runs, or throws to refuse it. It is asked once a run, before anything is stopped. */
  prepare: (definition: Definition) => Promise<{ command: string; shell: Shell }>;
  /** Once aborted, a stop goes on and nothing new is spawned. */
  signal?: AbortSignal | undefined;
  by?: Stopper;
}

/** The processes of one session. Every `id` is a `proc_N` or a name; an unknown one throws. */
export class ProcessManager {
  /** The definitions of processes that were stopped with an earlier session, by name. */
  readonly dormant = new Map<string, Definition>();
  private readonly byName = new Map<string, ProcessRecord>();
  /** Names that are being spawned. They count towards the cap. */
  private readonly reserved = new Set<string>();
  private readonly queue = new NameQueue();
  private readonly spawner = new Spawner();
  private readonly events = new ManagerEvents(() => this.live().length > 0);
  private lastSerial = 0;
  /** Aborts at each shutdown, so that a start from before it never spawns after it. */
  private open = new AbortController();
  private closing: Promise<void> | undefined;

  /** Returns a function that unsubscribes. */
  onEvent(listener: ManagerListener, options?: SubscribeOptions): () => void {
    return this.events.subscribe(listener, options);
  }

  runs(): Run[] {
    return this.records();
  }

  find(id: string): Run | undefined {
    return this.findRecord(id);
  }

  get(id: string): Run {
    return this.record(id);
  }

  /** Runs an operation after the earlier ones on that name, on the run that the name has by then. */
  inTurn<T>(id: string, operation: (run: Run) => Promise<T> | T): Promise<T> {
    const name = this.nameOf(id);
    return this.queue.run(name, async () => operation(this.record(name)));
  }

  /** Whether an operation on that name is under way. */
  isBusy(id: string): boolean {
    return this.queue.pending(this.nameOf(id)) !== undefined;
  }

  /** Settles when the operations that are queued on any name have. */
  settled(): Promise<void> {
    return this.queue.drained();
  }

  /** Resolves at the spawn. A finished process of the same name is replaced. */
  async start(definition: Definition, options: LaunchOptions): Promise<Run> {
    const { signal } = this.open;
    return this.queue.run(definition.name, () => this.launch(definition, options, signal));
  }

  /** Stops a process and spawns it anew, with what `change` makes of its definition. A dormant one is just spawned. */
  restart(id: string, change: (old: Definition) => Definition, options: LaunchOptions): Promise<Run> {
    const [name, { signal }] = [this.nameOf(id), this.open];
    return this.queue.run(name, async () => {
      const definition = change(this.dormant.get(name) ?? this.record(name).definition);
      return this.launch(definition, options, signal, this.byName.get(name));
    });
  }

  /** Takes over a running child that someone else has spawned in a session of its own. */
  adopt(definition: Definition, child: ForeignChild): Run {
    const conditions = checkDefinition(definition);
    this.checkRoom(definition.name);
    const folder = this.spawner.ensureFolder();
    const io = adoptChild(child, typeof folder === "string" ? folder : undefined);
    return this.announce(this.add({ serial: ++this.lastSerial, definition, conditions, io, mark: undefined, folder }));
  }

  /** Stops a process and removes its record. Gives undefined for a dormant one, which is forgotten. */
  remove(id: string): Promise<Run | undefined> {
    const name = this.nameOf(id);
    return this.queue.run(name, async () => {
      if (this.dormant.delete(name)) return void this.events.emit({ type: "processes_changed" });
      const record = this.record(name);
      await record.stop("caller");
      this.removeRecords([record]);
      return record;
    });
  }

  /** Brings states and ports up to date. They also are by themselves, soon after a process prints. */
  async refresh(): Promise<void> {
    await Promise.all(this.live().map((record) => record.refresh()));
  }

  /** Removes the finished and the dormant processes, and counts them. One that is being restarted stays. */
  clearFinished(): number {
    const finished = this.records().filter(({ isLive, name }) => !isLive && !this.isBusy(name));
    const count = finished.length + this.dormant.size;
    this.dormant.clear();
    this.removeRecords(finished);
    return count;
  }

  /** Stops everything in parallel, and removes the records and the log folder. The manager can be used again. */
  shutdown(): Promise<void> {
    this.open.abort();
    const stops = (): Promise<unknown> => Promise.allSettled(this.live().map((record) => record.stop("caller")));
    return (this.closing ??= Promise.all([stops(), this.queue.drained()]).then(() => {
      this.closing = undefined;
      this.cleanup();
    }));
  }

  /** Sends SIGKILL to everything, without waiting. */
  shutdownKillAll(): void {
    this.open.abort();
    if (!this.closing) this.open = new AbortController();
    for (const record of this.live()) record.killSync();
  }

  /** `shutdownKillAll`, and the removal of the records and the log folder. */
  cleanup(): void {
    this.shutdownKillAll();
    this.removeRecords(this.records());
    this.spawner.cleanup();
  }

  private records(): ProcessRecord[] {
    return [...this.byName.values()].sort((a, b) => a.rank - b.rank);
  }

  private live(): ProcessRecord[] {
    return this.records().filter((record) => record.isLive);
  }

  private findRecord(id: string): ProcessRecord | undefined {
    return this.byName.get(id) ?? this.records().find((record) => record.id === id);
  }

  private record(id: string): ProcessRecord {
    const record = this.findRecord(id);
    if (record) return record;
    throw this.dormant.has(id) ? refusals.isDormant(id) : refusals.unknownProcess(id, this.records());
  }

  private nameOf(id: string): string {
    return this.findRecord(id)?.name ?? id;
  }

  private checkRoom(name: string, leaving?: ProcessRecord): void {
    const old = this.byName.get(name);
    if (old?.isLive && old !== leaving) throw refusals.nameTaken(old);
    if (!old && this.byName.size + this.reserved.size >= MAX_PROCESSES) throw refusals.tooManyProcesses(this.records());
  }

  /** Everything that can refuse comes before `leaving` is stopped. */
  private async launch(
    definition: Definition,
    options: LaunchOptions,
    open: AbortSignal,
    leaving?: ProcessRecord,
  ): Promise<Run> {
    const { name, cwd, readyPort, tty } = definition;
    const conditions = checkDefinition(definition);
    const checkWanted = (): void => {
      if (open.aborted) throw refusals.shuttingDown();
      if (options.signal?.aborted) throw refusals.interrupted();
    };
    checkWanted();
    this.checkRoom(name, leaving);
    if (!this.byName.has(name)) this.reserved.add(name);
    // Numbered now, so that parallel starts count in the order of their calls.
    const serial = ++this.lastSerial;
    try {
      const wanted = AbortSignal.any([open, options.signal ?? open]);
      const prepared = await unlessAborted(options.prepare(definition), wanted);
      if (typeof prepared === "string") throw open.aborted ? refusals.shuttingDown() : refusals.interrupted();
      checkShell(prepared.shell);
      if (readyPort) await this.checkPort(readyPort, leaving);
      checkWanted();
      const folder = this.spawner.ensureFolder();
      const opened = await this.spawner.open(tty);
      try {
        await leaving?.stop(options.by ?? "caller");
        if (leaving && readyPort) await this.checkPort(readyPort);
        checkWanted();
      } catch (error) {
        opened.discard();
        throw error;
      }
      const mark = newMark();
      const io = opened.spawn({ ...prepared, cwd, mark });
      if (io instanceof Promise) throw await io;
      const record = this.add({ serial, definition, conditions, io, mark, folder });
      await unlessAborted(io.started, open);
      return this.announce(record);
    } finally {
      this.reserved.delete(name);
    }
  }

  /** Runs in the tick of the spawn, so that the child is never unguarded. */
  private add(spawned: SpawnResult): ProcessRecord {
    const record = new ProcessRecord(spawned, (event, run) => {
      if (event.type === "process_ended" && !this.closing) this.spawner.guardFolder();
      this.events.emit(event, run);
    });
    const old = this.byName.get(record.name);
    this.byName.set(record.name, record);
    this.reserved.delete(record.name);
    this.dormant.delete(record.name);
    if (old) record.replace(old);
    return record;
  }

  private announce(run: Run): Run {
    this.events.emit({ type: "process_started", info: run.info() }, run);
    this.events.emit({ type: "processes_changed" }, run);
    return run;
  }

  /** A port that is held by the process about to be stopped is as good as free. */
  private async checkPort(port: number, leaving?: ProcessRecord): Promise<void> {
    await Promise.all(this.live().map((record) => record.ports.update()));
    const holder = this.live().find((record) => record.ports.has(port));
    if (leaving?.isLive && (holder === leaving || !leaving.ports.isComplete)) return;
    if (holder) throw refusals.portTaken(port, holder);
    if (!(await isPortOpen(port))) return;
    const pid = await systemPorts.holderOf(port);
    throw refusals.portTaken(port, pid === undefined ? undefined : await nameProcess(pid));
  }

  private removeRecords(records: ProcessRecord[]): void {
    for (const record of records) {
      this.byName.delete(record.name);
      record.removeFiles();
    }
    this.events.emit({ type: "processes_changed" });
  }
}
