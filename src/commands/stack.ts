import type { Outbox } from "../agent/outbox.ts";
import { messageOf } from "../format.ts";
import type { LaunchOptions, ProcessManager } from "../process-manager.ts";
import { checkDefinition, type Definition } from "../process/definition.ts";
import { nameFor } from "../process/names.ts";
import type { Run } from "../process/run.ts";
import type { UserActions } from "../ui/screens.ts";
import { readPackageScripts } from "./package-scripts.ts";
import { readProcfile, type ProcfileEntry } from "./procfile.ts";

/** The person watches what they start, so nothing about it wakes the agent. */
const USERS_PROCESS = { kind: "server", isUsers: true, tty: true, startDelay: 0.5, alertOnFailure: false } as const;

/** What the person does by hand. It is not gated, and the agent hears of it with its next request. */
export class Stack implements UserActions {
  private readonly manager: ProcessManager;
  private readonly outbox: Outbox;
  private readonly cwd: string;
  private readonly launch: LaunchOptions;

  constructor(manager: ProcessManager, outbox: Outbox, cwd: string, prepare: LaunchOptions["prepare"]) {
    this.manager = manager;
    this.outbox = outbox;
    this.cwd = cwd;
    this.launch = { prepare, by: "user" };
  }

  async start(text: string): Promise<Run> {
    const line = text.trim();
    if (line === "")
      throw new Error("Say what to start: /ps start [NAME:] COMMAND, a package script or a Procfile entry.");
    if (this.manager.dormant.has(line) || this.manager.find(line)?.isLive === false) return this.relaunch(line);
    return this.startEntry(this.entryFor(line));
  }

  /** Starts what was stopped with the session, or else what the Procfile has and is not running. */
  async up(): Promise<Run[]> {
    const { manager, cwd } = this;
    const dormant = [...manager.dormant.values()];
    const entries = dormant.length > 0 ? [] : readProcfile(cwd);
    if (!entries)
      throw new Error("There is no Procfile.dev or Procfile here, and nothing was stopped with this session.");
    if (entries.length + dormant.length === 0)
      throw new Error('The Procfile has no entries. Add lines of the form "name: command".');
    const wanted = entries.filter(({ name }) => !manager.find(name)?.isLive);
    for (const entry of wanted) checkDefinition({ ...USERS_PROCESS, ...entry, cwd });
    const runs: Run[] = [];
    const failures: string[] = [];
    for (const start of [
      ...dormant.map(
        ({ name }) =>
          () =>
            this.relaunch(name),
      ),
      ...wanted.map((entry) => () => this.startEntry(entry)),
    ]) {
      await start().then(
        (run) => runs.push(run),
        (error: unknown) => failures.push(messageOf(error)),
      );
    }
    if (failures.length > 0)
      throw new Error(`Started ${runs.length} of ${runs.length + failures.length}. ${failures.join(" ")}`);
    return runs;
  }

  async restart(name: string): Promise<void> {
    await this.relaunch(name);
  }

  /** It does not queue behind the agent's calls, one of which may be waiting on this very process. */
  async stop(name: string): Promise<void> {
    await this.manager.get(name).stop("user");
  }

  private entryFor(line: string): ProcfileEntry {
    const named = /^\S+$/.test(line) ? [...(readProcfile(this.cwd) ?? []), ...readPackageScripts(this.cwd)] : [];
    const [, name, command = line] = /^([^\s:]+):\s+(\S[^]*)$/.exec(line) ?? [];
    const isTaken = (each: string): boolean =>
      this.manager.find(each)?.isLive === true || this.manager.dormant.has(each);
    return named.find((entry) => entry.name === line) ?? { name: name ?? nameFor(command, isTaken), command };
  }

  private async startEntry(entry: ProcfileEntry): Promise<Run> {
    const definition: Definition = { ...USERS_PROCESS, ...entry, cwd: this.cwd };
    const run = await this.manager.start(definition, this.launch).catch((error: unknown) => {
      if ((error as Error).name !== "NoTerminalError") throw error;
      return this.manager.start({ ...definition, tty: false }, this.launch);
    });
    this.outbox.post({ type: "user_started", info: run.info() }, run);
    return run;
  }

  private async relaunch(name: string): Promise<Run> {
    const old = this.manager.find(name);
    // A write that waits for its reply would hold the restart up.
    if (old?.isLive && this.manager.isBusy(name)) void old.stop("user").catch(() => undefined);
    const run = await this.manager.restart(name, (definition) => definition, this.launch);
    this.outbox.post({ type: old ? "user_restarted" : "user_started", info: run.info() }, run);
    return run;
  }
}
