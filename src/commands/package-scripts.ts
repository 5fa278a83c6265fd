import { existsSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../format.ts";
import { readText } from "./project-files.ts";

const LOCK_FILES = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };

/** The folder's package scripts, each with the command that runs it. A package.json that npm cannot read has none. */
export function readPackageScripts(cwd: string): { name: string; command: string }[] {
  try {
    const { scripts = {}, packageManager = "" } = JSON.parse(readText(join(cwd, "package.json")) ?? "{}") as {
      scripts?: object;
      packageManager?: string;
    };
    const locked = Object.entries(LOCK_FILES).find(([file]) => existsSync(join(cwd, file)))?.[1];
    const runner = /^(?:npm|pnpm|yarn|bun)(?=@)/.exec(packageManager)?.[0] ?? locked ?? "npm";
    return Object.keys(scripts).map((name) => ({ name, command: `${runner} run ${shellWord(name)}` }));
  } catch {
    return [];
  }
}
