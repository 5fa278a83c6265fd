import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const SOURCE_FOLDER = dirname(dirname(fileURLToPath(import.meta.url)));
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

/**
 * Imports a part of the extension that pi's start did not need. The import reads the disk as it is now, so after an
 * update it would mix new files with the loaded ones.
 */
export async function loadPart<T>(part: () => Promise<T>): Promise<T> {
  const stamp = stampOf(SOURCE_FOLDER);
  if (stamp === undefined)
    throw new Error(`pi-processes cannot read ${SOURCE_FOLDER}. Try again, or ask the user to reinstall it.`);
  if (stamp !== stampAtStart)
    throw new Error("pi-processes was updated on disk. The user must run /reload before this works.");
  return part();
}
