import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { MAX_PROCESSES } from "../limits.ts";
import type { ProcessManager } from "../process-manager.ts";
import type { Definition } from "../process/definition.ts";
import { stoppedNotice } from "../tools/results/alert-text.ts";
import { storeStoppedNotice } from "./stopped-notice.ts";

/** A custom entry `{ version, name, definition }`. The last one of a name counts, and `null` withdraws it. */
const DEFINITION_ENTRY = "pi-processes:definition";
const VERSION = 1;

const FIELD_TYPES: Record<keyof Definition, string> = {
  ...{ name: "string", command: "string", cwd: "string", kind: "string", tty: "boolean", isUsers: "boolean" },
  ...{
    readyPattern: "string",
    readyPort: "number",
    startDelay: "number",
    stopTimeout: "number",
    procfilePort: "number",
  },
  ...{ alertOnSuccess: "boolean", alertOnFailure: "boolean", alertOnKill: "boolean", alertOnPattern: "string" },
};

/** Keeps in the session file what would be stopped if pi ended now, so that a resumed session can say so and bring it back. */
export class StoredState {
  readonly definitions = new Map<string, Definition>();
  /** Undefined while the stored one is not known. */
  private notice: string | undefined;
  private readonly pi: ExtensionAPI;

  /** Processes belong to the session and not to a branch, so it reads all entries. A damaged one is passed over. */
  constructor(pi: ExtensionAPI, ctx: ExtensionContext, isReloaded: boolean) {
    this.notice = isReloaded ? undefined : "";
    this.pi = pi;
    for (const entry of ctx.sessionManager.getEntries()) {
      if (entry.type !== "custom" || entry.customType !== DEFINITION_ENTRY) continue;
      const { version, name, definition } = (entry.data ?? {}) as Record<string, unknown>;
      if (version !== VERSION || typeof name !== "string") continue;
      if (definition === null) this.definitions.delete(name);
      else if (isDefinition(definition) && definition.name === name && this.definitions.size < 2 * MAX_PROCESSES)
        this.definitions.set(name, definition);
    }
  }

  /** `undelivered` is what else the agent must be told. */
  update(manager: ProcessManager, undelivered = ""): void {
    const running = manager.runs().flatMap((run) => (run.isLive ? run.definition : []));
    const notice = [undelivered, stoppedNotice(running)].filter(Boolean).join("\n");
    if (notice !== this.notice) storeStoppedNotice(this.pi, (this.notice = notice));
    this.storeDefinitions([...manager.dormant.values(), ...running]);
  }

  /** The notice is read from the branch, and another branch has an older one. */
  noteBranchChange(): void {
    this.notice = undefined;
  }

  private storeDefinitions(definitions: readonly Definition[]): void {
    const wanted = new Map(definitions.map((definition) => [definition.name, definition]));
    for (const name of new Set([...this.definitions.keys(), ...wanted.keys()])) {
      const definition = wanted.get(name);
      if (definition === this.definitions.get(name)) continue;
      if (definition) this.definitions.set(name, definition);
      else this.definitions.delete(name);
      this.pi.appendEntry(DEFINITION_ENTRY, { version: VERSION, name, definition: definition ?? null });
    }
  }
}

function isDefinition(value: unknown): value is Definition {
  const fields = (value ?? {}) as Record<string, unknown>;
  const isTyped = Object.entries(FIELD_TYPES).every(
    ([key, type]) => fields[key] === undefined || typeof fields[key] === type,
  );
  return isTyped && Boolean(fields.command && fields.cwd) && (fields.kind === "server" || fields.kind === "job");
}
