import { constants } from "node:os";
import { resolve } from "node:path";
import { defaultShell } from "../io/spawn-shell.ts";
import { DEFAULT_TAIL_LINES, DEFAULT_TIMEOUT_SECONDS, MAX_LOG_ENTRIES, TERMINATE_TIMEOUT_MS } from "../limits.ts";
import { ProcessManager, type LaunchOptions } from "../process-manager.ts";
import { redefine } from "../process/definition.ts";
import type { SubscribeOptions } from "../process/manager-events.ts";
import type { Run } from "../process/run.ts";
import type {
  KillOptions,
  KillOutcome,
  LogFilePaths,
  LogLine,
  ManagerEvent,
  ProcessInfo,
  ProcessOutput,
  RestartOptions,
  Shell,
  StartOptions,
  StartupOutcome,
  Stopper,
  Stream,
  WaitOptions,
} from "../types.ts";

export interface ProcessManagerOptions {
  getConfiguredShellPath?: () => string | undefined;
}

/** The manager as the embedding API has it: ids in, snapshots out. An unknown id throws. */
export class EmbeddedManager {
  private readonly options: ProcessManagerOptions;
  private readonly core: ProcessManager;
  /** The shells that starts have named, for their restarts. */
  private readonly shells = new WeakMap<Run, Shell | undefined>();

  constructor(options: ProcessManagerOptions = {}, core: ProcessManager = new ProcessManager()) {
    this.options = options;
    this.core = core;
  }

  /** Returns a function that unsubscribes. */
  onEvent(listener: (event: ManagerEvent) => void, options?: SubscribeOptions): () => void {
    return this.core.onEvent((event) => listener(event), options);
  }

  /** Resolves at the spawn. A finished process of the same name is replaced. With a ready condition it is a server. */
  async start(
    name: string,
    command: string,
    cwd: string,
    { shell, ...options }: StartOptions = {},
  ): Promise<ProcessInfo> {
    const kind = (options.readyPattern ?? options.readyPort ?? options.startDelay) === undefined ? "job" : "server";
    const run = await this.core.start(
      { ...options, name, command, cwd: resolve(cwd), kind },
      { prepare: prepareWith(this.options, shell) },
    );
    this.shells.set(run, shell);
    return run.info();
  }

  /** Stops a process and spawns it anew. The ready conditions carry over unless the command changes. */
  async restart(id: string, { by, signal, ...changes }: RestartOptions = {}): Promise<ProcessInfo> {
    let shell: Shell | undefined;
    const prepare: LaunchOptions["prepare"] = (definition) =>
      prepareWith(this.options, (shell = this.shells.get(this.core.get(definition.name))))(definition);
    const run = await this.core.restart(id, (old) => redefine(old, changes), { prepare, by, signal });
    this.shells.set(run, shell);
    return run.info();
  }

  /** Throws if the ready pattern runs away. */
  async waitForStartup(id: string, options: Partial<WaitOptions> = {}): Promise<StartupOutcome> {
    const { reason } = await this.core
      .get(id)
      .wait({ ready: true }, { timeoutMs: DEFAULT_TIMEOUT_SECONDS * 1000, ...options });
    return reason as StartupOutcome;
  }

  /** Signals the tree and waits for its end. It neither escalates nor removes the record. */
  async kill(id: string, options: KillOptions = {}): Promise<KillOutcome> {
    const { signal = "SIGTERM", timeoutMs = TERMINATE_TIMEOUT_MS, by = "caller" } = options;
    if (!(signal in constants.signals)) throw new Error(`Unknown signal ${signal}. Use a name such as SIGTERM.`);
    const kill = async (run: Run): Promise<KillOutcome> =>
      (await run.kill({ signal, timeoutMs, by }))
        ? { ok: true, info: run.info() }
        : { ok: false, reason: "timeout", info: run.info() };
    const run = this.core.find(id);
    return signal === "SIGKILL" && run?.isLive ? kill(run) : this.core.inTurn(id, kill);
  }

  /** Sends SIGTERM, and SIGKILL after the grace. Throws if even that does not end the tree. */
  stop(id: string, by: Stopper = "caller"): Promise<ProcessInfo> {
    return this.core.inTurn(id, (run) => run.stop(by).then(() => run.info()));
  }

  /** Sends the input, then the keys, then the end of input. Throws unless all was taken. */
  write(id: string, input: string, { end, keys }: { end?: boolean; keys?: string[] } = {}): Promise<void> {
    return this.core.inTurn(id, (run) => run.write({ text: input, keys, end }));
  }

  list(): ProcessInfo[] {
    return this.core.runs().map((run) => run.info());
  }

  get(id: string): ProcessInfo | undefined {
    return this.core.find(id)?.info();
  }

  /** Brings `ports` up to date. They also are by themselves, soon after a process prints. */
  async refreshPorts(): Promise<void> {
    await Promise.all(this.core.runs().map(async (run) => run.isLive && run.refreshPorts()));
  }

  getLogs(id: string, tailLines: number = MAX_LOG_ENTRIES): LogLine[] {
    return this.core.get(id).log.tail(tailLines);
  }

  /** How many lines were evicted. */
  getLogOffset(id: string): number {
    return this.core.get(id).log.first - 1;
  }

  getOutput(id: string, tailLines: number = DEFAULT_TAIL_LINES): ProcessOutput {
    const run = this.core.get(id);
    const tail = (stream: Stream): string[] =>
      Array.from(run.log.tailOf(stream, tailLines), ({ text }) => text).reverse();
    return { stdout: tail("stdout"), stderr: tail("stderr"), status: run.info().status };
  }

  getCombinedOutput(id: string, tailLines: number = DEFAULT_TAIL_LINES): { type: Stream; text: string }[] {
    return this.getLogs(id, tailLines).map(({ stream, text }) => ({ type: stream, text }));
  }

  /** Undefined when the log folder could not be made. The first call builds the combined file. */
  getLogFiles(id: string): LogFilePaths | undefined {
    return this.core.get(id).filePaths();
  }

  /** Removes the finished processes with their files, and counts them. One that is being restarted stays. */
  clearFinished(): number {
    return this.core.clearFinished();
  }

  /** Stops everything in parallel, and removes the records and the log folder. The manager can be used again. */
  shutdown(): Promise<void> {
    return this.core.shutdown();
  }

  /** Sends SIGKILL to everything, without waiting. */
  shutdownKillAll(): void {
    this.core.shutdownKillAll();
  }

  /** `shutdownKillAll`, and the removal of the records and the log folder. */
  cleanup(): void {
    this.core.cleanup();
  }
}

/** Outside pi there are no gates: a command runs as it is. */
export function prepareWith(options: ProcessManagerOptions, shell?: Shell): LaunchOptions["prepare"] {
  return ({ command }) =>
    Promise.resolve({ command, shell: shell ?? defaultShell(options.getConfiguredShellPath?.()) });
}
