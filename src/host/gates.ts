import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { getAgentDir, type ExtensionAPI, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readText } from "../commands/project-files.ts";
import { oneLine } from "../format.ts";
import { GATE_CALL_SUFFIX, UNCONFINED_FLAG } from "../limits.ts";
import { interrupted } from "../process/refusals.ts";
import { unlessAborted } from "../waiting.ts";
import { reachGates } from "./gate-runner.ts";
import { bashSource } from "./versions.ts";

const [NO, THIS_SESSION, ALWAYS] = ["No", "Yes, in this session", "Yes, always beside that extension"];

/** A reason why our commands would escape what the user has set up. */
interface Escape {
  reason: string;
  /** The extension that replaced `bash`, for which a lasting answer can be stored. */
  extension?: string;
}

/** Lets a command of the agent's through only as far as a `bash` call would get. */
export class Gates {
  /** Gates ask questions, and pi shows one at a time. */
  private queue: Promise<unknown> = Promise.resolve();
  private readonly pi: ExtensionAPI;
  /** The reasons that the user has accepted for this session. */
  private readonly accepted: Set<string>;

  constructor(pi: ExtensionAPI, accepted: Set<string>) {
    this.pi = pi;
    this.accepted = accepted;
  }

  /** Gives the command that may run, or throws the refusal. */
  async check(ctx: ExtensionContext, toolCallId: string, command: string, signal: AbortSignal): Promise<string> {
    const checked = this.queue.then(async () => {
      signal.throwIfAborted();
      const runGates = reachGates(ctx);
      for (const escape of this.escapes(runGates !== undefined)) await this.confirm(ctx, escape, command, signal);
      return runGates?.(toolCallId + GATE_CALL_SUFFIX, command) ?? command;
    });
    const answered = unlessAborted(
      checked.then((text) => ({ text })),
      signal,
    );
    this.queue = answered.catch(() => undefined);
    const outcome = await answered;
    if (typeof outcome === "string") throw interrupted();
    return outcome.text;
  }

  private escapes(canReachGates: boolean): Escape[] {
    const found: Escape[] = canReachGates
      ? []
      : [{ reason: "The permission checks for bash cannot be reached in this version of pi" }];
    const source = bashSource(this.pi);
    if (source === "off") found.push({ reason: "The bash tool is switched off" });
    else if (source !== "builtin")
      found.push({ reason: `The bash tool is replaced by ${oneLine(source.path)}`, extension: source.path });
    return found;
  }

  private async confirm(
    ctx: ExtensionContext,
    { reason, extension }: Escape,
    command: string,
    signal: AbortSignal,
  ): Promise<void> {
    if (this.pi.getFlag(UNCONFINED_FLAG) === true || this.accepted.has(reason)) return;
    if (extension && readAllowed().includes(extension)) return;
    const problem = `${reason}, and managed processes would run outside that`;
    if (!ctx.hasUI)
      throw new Error(`${problem}, so nothing was started. The user can allow it with --${UNCONFINED_FLAG}.`);
    const choices = extension ? [NO, THIS_SESSION, ALWAYS] : [NO, THIS_SESSION];
    const answer = await ctx.ui.select(
      `${problem}.\n$ ${oneLine(command)}\nRun them directly on this machine?`,
      choices,
      { signal },
    );
    if (answer !== THIS_SESSION && answer !== ALWAYS)
      throw new Error(`${problem}. The user did not allow it, so nothing was started.`);
    this.accepted.add(reason);
    if (answer === ALWAYS)
      writeFileSync(
        allowedFile(),
        `${JSON.stringify({ version: 1, unconfinedBeside: [...readAllowed(), extension] }, null, 2)}\n`,
      );
  }
}

function allowedFile(): string {
  return join(getAgentDir(), "pi-processes.json");
}

/** A file that is missing or damaged allows nothing. */
function readAllowed(): unknown[] {
  try {
    const { unconfinedBeside } = JSON.parse(readText(allowedFile()) ?? "{}") as Record<string, unknown>;
    return Array.isArray(unconfinedBeside) ? unconfinedBeside : [];
  } catch {
    return [];
  }
}
