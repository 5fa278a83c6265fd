import { readFileSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";

const SOURCE_FOLDER = dirname(dirname(fileURLToPath(import.meta.url)));
const OWN_IMPORT = /^import (?!type )[^;]*? from "(\.[^"]+)";/gm;
const MAX_CLOCK_LEAD_MS = 60_000;
const loaded = new Set<string>();
const atStart = { time: Date.now(), inode: statSync(SOURCE_FOLDER).ino };

/** Imports a part of the extension that pi's start did not need. `path` is relative to the source folder. */
export async function loadPart<Module>(path: string): Promise<Module> {
  checkUnchanged();
  const module = await importLeavesFirst(join(SOURCE_FOLDER, path));
  checkUnchanged();
  return module as Module;
}

/** An import reads the disk as it is now, so after an update it would mix new files with the loaded ones. */
function checkUnchanged(): void {
  let isUpdated: boolean;
  try {
    isUpdated = statSync(SOURCE_FOLDER).ino !== atStart.inode || hasNewerFile(SOURCE_FOLDER);
  } catch (error) {
    throw new Error(`pi-processes cannot read ${SOURCE_FOLDER}. Try again, or ask the user to reinstall it.`, {
      cause: error,
    });
  }
  if (isUpdated) throw new Error("pi-processes was updated on disk. The user must run /reload before this works.");
}

/** A time in the future comes from a file server's clock, and says nothing. */
function hasNewerFile(folder: string): boolean {
  return readdirSync(folder, { withFileTypes: true }).some((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name !== "__tests__" && hasNewerFile(path);
    const changedAt = entry.name.endsWith(".ts") ? statSync(path).ctimeMs : 0;
    return changedAt > atStart.time && changedAt < Date.now() + MAX_CLOCK_LEAD_MS;
  });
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
