import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { MAX_PROCESSES } from "../limits.ts";
import type { Definition } from "../process/definition.ts";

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

/** Keeps in the session file what would be stopped if pi ended now, so that a resumed session can bring it back. */
export class StoredDefinitions {
  readonly stored = new Map<string, Definition>();
  private readonly pi: ExtensionAPI;

  /** Processes belong to the session and not to a branch, so it reads all entries. A damaged one is passed over. */
  constructor(pi: ExtensionAPI, ctx: ExtensionContext) {
    this.pi = pi;
    for (const entry of ctx.sessionManager.getEntries()) {
      if (entry.type !== "custom" || entry.customType !== DEFINITION_ENTRY) continue;
      const { version, name, definition } = (entry.data ?? {}) as Record<string, unknown>;
      if (version !== VERSION || typeof name !== "string") continue;
      if (definition === null) this.stored.delete(name);
      else if (isDefinition(definition) && definition.name === name && this.stored.size < 2 * MAX_PROCESSES)
        this.stored.set(name, definition);
    }
  }

  update(definitions: readonly Definition[]): void {
    const wanted = new Map(definitions.map((definition) => [definition.name, definition]));
    for (const name of new Set([...this.stored.keys(), ...wanted.keys()])) {
      const definition = wanted.get(name);
      if (definition === this.stored.get(name)) continue;
      if (definition) this.stored.set(name, definition);
      else this.stored.delete(name);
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
