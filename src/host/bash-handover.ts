import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { Readable } from "node:stream";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { ForeignChild } from "../io/pipes/pipe-io.ts";
import { STUCK_BASH_MS } from "../limits.ts";
import { loadPart } from "./loader.ts";
import { bashSource } from "./versions.ts";

// This file leans on pi's internals: its bash tool reads a child's "data" events, and returns at the child's "close".

const CHECK_MS = 2000;
const KEPT_OUTPUT_BYTES = 1024 * 1024;

/** Makes the child a managed process, and gives the words that end the call. Throws if it cannot. */
export type Adopt = (call: { id: string; command: string; kind: "job" | "server" }, child: ForeignChild) => string;

interface BashCall {
  /** Gates may still rewrite it. */
  input: { command?: unknown; timeout?: unknown };
  running?: ForeignChild & { lastOutputAt: number };
  timer?: NodeJS.Timeout;
}

/** Follows the calls of pi's own bash tool, so that one that is stuck can become a managed process. Any doubt leaves it alone. */
export class BashCalls {
  private readonly calls = new Map<string, BashCall>();
  private readonly pi: ExtensionAPI;
  private readonly getAdopt: () => Promise<Adopt>;

  constructor(pi: ExtensionAPI, getAdopt: () => Promise<Adopt>) {
    this.pi = pi;
    this.getAdopt = getAdopt;
  }

  begin(toolCallId: string, input: BashCall["input"]): void {
    if (process.platform === "win32" || bashSource(this.pi) !== "builtin") return;
    if (this.calls.size === 0) subscribe("child_process", this.onChild);
    this.calls.set(toolCallId, { input });
  }

  /** With no id, for all calls. */
  end(toolCallId?: string): void {
    for (const id of toolCallId === undefined ? [...this.calls.keys()] : [toolCallId]) {
      clearTimeout(this.calls.get(id)?.timer);
      if (this.calls.delete(id) && this.calls.size === 0) unsubscribe("child_process", this.onChild);
    }
  }

  /** Gives how many were handed over. */
  async handOverAll(): Promise<number> {
    const done = await Promise.all([...this.calls.keys()].map((id) => this.handOver(id, "job")));
    return done.filter(Boolean).length;
  }

  /** Node announces a child before it has its arguments. */
  private readonly onChild = (message: unknown): void => {
    process.nextTick(() => this.match((message as { process: ChildProcess }).process));
  };

  private match(child: ChildProcess): void {
    const { spawnargs = [], stdin, stdout, stderr, pid } = child as Partial<ChildProcess>;
    if (spawnargs.length !== 3 || stdin || !stdout || !stderr || !pid) return;
    const fits = [...this.calls].filter(
      ([, { input, running }]) => !running && `\n${spawnargs[2] ?? ""}`.endsWith(`\n${String(input.command)}`),
    );
    const [id, call] = fits[0] ?? [];
    if (!id || !call || fits.length > 1) return;

    const running = (call.running = {
      child: child as ForeignChild["child"],
      printed: [] as ForeignChild["printed"],
      lastOutputAt: performance.now(),
    });
    let keptBytes = 0;
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream]?.on("data", (bytes: Buffer) => {
        running.lastOutputAt = performance.now();
        running.printed.push({ stream, bytes });
        keptBytes += bytes.length;
        if (keptBytes < 2 * KEPT_OUTPUT_BYTES) return;
        const dropped = running.printed.findIndex((chunk) => (keptBytes -= chunk.bytes.length) <= KEPT_OUTPUT_BYTES);
        running.printed.splice(0, dropped + 1);
      });
    }
    if (!call.input.timeout) this.watchForServer(id, call, pid, []);
  }

  /** `samples` has the tree's CPU time at each check since it has been a silent listener. */
  private watchForServer(id: string, call: BashCall, pid: number, samples: number[]): void {
    const check = async (): Promise<void> => {
      const { isIdle, sampleServer } = await loadPart<typeof import("../os/idle-server.ts")>("os/idle-server.ts");
      const isSilent = performance.now() - (call.running?.lastOutputAt ?? Infinity) > CHECK_MS / 2;
      const cpu = isSilent ? await sampleServer(pid) : undefined;
      const recent = cpu === undefined ? [] : [...samples, cpu].slice(-1 - STUCK_BASH_MS / CHECK_MS);
      const silentMs = performance.now() - (call.running?.lastOutputAt ?? Infinity);
      if (silentMs >= STUCK_BASH_MS && recent.length > STUCK_BASH_MS / CHECK_MS && isIdle(recent))
        await this.handOver(id, "server");
      else if (this.calls.get(id) === call) this.watchForServer(id, call, pid, recent);
    };
    call.timer = setTimeout(() => void check().catch(() => undefined), CHECK_MS).unref();
  }

  private async handOver(id: string, kind: "job" | "server"): Promise<boolean> {
    const call = this.calls.get(id);
    if (!call?.running) return false;
    const adopt = await this.getAdopt();
    const { child } = call.running;
    const outputs = [child.stdout, child.stderr] as Readable[];
    const isAsKnown =
      child.listenerCount("close") === 1 &&
      outputs.every((output) => !output.destroyed && output.listenerCount("data") > 1);
    if (this.calls.get(id) !== call || child.exitCode !== null || child.signalCode !== null || !isAsKnown) return false;

    const readers = outputs.map((output) => output.listeners("data") as ((bytes: Buffer) => void)[]);
    const note = adopt({ id, command: String(call.input.command), kind }, call.running);
    this.end(id);
    readers[0]?.[0]?.(Buffer.from(`\n${note}`));
    outputs.forEach((output, index) => {
      for (const reader of readers[index] ?? []) output.off("data", reader);
      // pi destroys both as it returns.
      Object.assign(output, { destroy: () => output });
    });
    child.emit("close", 0, null);
    for (const output of outputs) Reflect.deleteProperty(output, "destroy");
    return true;
  }
}
