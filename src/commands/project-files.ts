import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { oneLine } from "../format.ts";

/** The text of a file with no BOM and with plain line feeds, or undefined if there is no such file. */
export function readText(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path)).replace(/\r\n?/g, "\n");
  } catch (error) {
    // A Python environment is often a folder named .env.
    if (["ENOENT", "EISDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

export function badLine(path: string, number: number, text: string, problem: string): Error {
  const cause = text.includes("\0") ? "the file is not UTF-8. Save it as UTF-8" : problem;
  return new Error(`${oneLine(basename(path))}, line ${number}: ${cause}. Nothing was started.`);
}
