import { join } from "node:path";
import { parseEnv } from "node:util";
import { oneLine } from "../format.ts";
import type { Definition } from "../process/definition.ts";
import { badLine, readText } from "./project-files.ts";

const PROCFILES = ["Procfile.dev", "Procfile"];
/** As foreman counts them. */
const [FIRST_PORT, PORT_STEP] = [5000, 100];
const BLANK_OR_COMMENT = /^\s*(?:#.*)?$/;
/** One line of `.env`, or more if its value is quoted. A quote that is never closed does not match. */
const ENV_STATEMENT =
  /[ \t]*(?:#.*|(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*("[^"]*"|'[^']*'|`[^`]*`|(?![ \t"'`]).*)[ \t]*(?:#.*)?)?(?:\n|$)/y;

export type ProcfileEntry = Pick<Definition, "name" | "command" | "procfilePort">;

/** The entries of the folder's Procfile, or undefined if it has none. Throws for a bad line, there or in `.env`. */
export function readProcfile(cwd: string): ProcfileEntry[] | undefined {
  for (const path of PROCFILES.map((name) => join(cwd, name))) {
    const text = readText(path);
    if (text === undefined) continue;
    const firstPort = Number(readEnvFile(cwd).PORT ?? process.env.PORT) || FIRST_PORT;
    const entries: ProcfileEntry[] = [];
    text.split("\n").forEach((line, index) => {
      if (BLANK_OR_COMMENT.test(line)) return;
      const [, name, command] = /^\s*([\p{L}\p{N}_.-]+)\s*:\s*(\S.*)$/u.exec(line) ?? [];
      if (!name || !command) throw badLine(path, index + 1, line, `"${oneLine(line, 60)}" is not "name: command"`);
      if (entries.some((entry) => entry.name === name))
        throw badLine(path, index + 1, line, `the name "${name}" is used twice`);
      entries.push({ name, command: command.trimEnd(), procfilePort: firstPort + PORT_STEP * entries.length });
    });
    return entries;
  }
  return undefined;
}

/** The variables of a Procfile entry. They are read at each start, so that no secret is stored with the session. */
export function procfileEnv({ name, cwd, procfilePort }: Definition): NodeJS.ProcessEnv | undefined {
  return procfilePort === undefined ? undefined : { ...readEnvFile(cwd), PORT: String(procfilePort), PS: `${name}.1` };
}

/** Node's parser passes over a bad line in silence, so it gets one checked assignment at a time. */
function readEnvFile(cwd: string): NodeJS.ProcessEnv {
  const path = join(cwd, ".env");
  const text = readText(path) ?? "";
  const env: NodeJS.ProcessEnv = {};
  for (let at = 0; at < text.length; at = ENV_STATEMENT.lastIndex) {
    ENV_STATEMENT.lastIndex = at;
    const found = ENV_STATEMENT.exec(text);
    // The line may hold a secret, so it is not quoted.
    if (!found)
      throw badLine(
        path,
        text.slice(0, at).split("\n").length,
        text,
        "it is not NAME=value, or its quotes do not enclose the value",
      );
    const [, key, value] = found;
    if (key) env[key] = value ? (parseEnv(`KEY=${value}\n`) as NodeJS.ProcessEnv).KEY : "";
  }
  return env;
}
