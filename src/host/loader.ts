import { readFileSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";

const SOURCE_FOLDER = dirname(dirname(fileURLToPath(import.meta.url)));
const OWN_IMPORT = /^import (?!type )[^;]*? from "(\.[^"]+)";/gm;
const loaded = new Set<string>();
const stampAtStart = stampOf(SOURCE_FOLDER);

/** Changes when any source file does. Gives undefined while the folder cannot be read. */
function stampOf(folder: string): string | undefined {
  try {
    const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => name !== "__tests__");
    const stamps = entries.map((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? stampOf(path) : entry.name.endsWith(".ts") ? statSync(path).ctimeMs : "";
    });
    return stamps.join(" ").trim().replace(/ +/g, " ");
  } catch {
    return undefined;
  }
}

/** Imports a part of the extension that pi's start did not need. `path` is relative to the source folder. */
export async function loadPart<Module>(path: string): Promise<Module> {
  checkUnchanged();
  const module = await importLeavesFirst(join(SOURCE_FOLDER, path));
  checkUnchanged();
  return module as Module;
}

/** An import reads the disk as it is now, so after an update it would mix new files with the loaded ones. */
function checkUnchanged(): void {
  const stamp = stampOf(SOURCE_FOLDER);
  if (stamp === undefined)
    throw new Error(`pi-processes cannot read ${SOURCE_FOLDER}. Try again, or ask the user to reinstall it.`);
  if (stamp !== stampAtStart)
    throw new Error("pi-processes was updated on disk. The user must run /reload before this works.");
}

/**
 * pi compiles all that one import reaches without a pause, which takes seconds after an install, and keeps the
 * half-loaded importers of a file that failed. One file at a time avoids both.
 */
async function importLeavesFirst(file: string): Promise<unknown> {
  for (const [, path = ""] of readFileSync(file, "utf8").matchAll(OWN_IMPORT)) {
    const imported = join(dirname(file), path);
    if (!loaded.has(imported)) await importLeavesFirst(imported);
  }
  await nextTurn();
  const module: unknown = await import(pathToFileURL(file).href);
  loaded.add(file);
  return module;
}
