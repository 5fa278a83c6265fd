import { closeSync, constants, openSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { messageOf, oneLine } from "../../format.ts";
import { TERMINAL_SIZE } from "../../limits.ts";
import { runSystem } from "../../os/system.ts";
import type { Size } from "./screen/screen.ts";

/** The library's own `spawn` loses output at exit and keeps pi alive, so only its native calls are used. */
interface NativePty {
  open(columns: number, rows: number): { master: number; slave: number; pty: string };
  resize(fd: number, columns: number, rows: number, pixelWidth: number, pixelHeight: number): void;
}

/** A pseudo-terminal. We keep its slave open, so that no output is lost when the last process closes it. */
export interface Pty {
  master: number;
  slavePath: string;
  resize(size: Size): void;
  /** Whether the kernel gathers input into lines, which it cuts at a fixed length. */
  isCanonical(): Promise<boolean>;
  closeSlave(): void;
}

/** The error for libraries that are missing, or a platform that they do not support. */
export class NoTerminalError extends Error {
  override readonly name = "NoTerminalError";

  constructor(cause: unknown) {
    const root = fileURLToPath(new URL("../../..", import.meta.url));
    const fix =
      process.platform === "win32"
        ? "Leave tty out"
        : `Run "npm install --omit=dev" in ${root} and /reload, or leave tty out`;
    super(`No terminal is available (${oneLine(messageOf(cause).split("\n")[0] ?? "")}). ${fix}.`, { cause });
  }
}

export async function openPty(): Promise<Pty> {
  const library = (await import("@lydell/node-pty").catch((error: unknown) => {
    throw new NoTerminalError(error);
  })) as { native?: NativePty | null };
  const { native } = library;
  if (!native) throw new NoTerminalError(`${process.platform} is not supported`);
  const { master, slave, pty: slavePath } = native.open(TERMINAL_SIZE.columns, TERMINAL_SIZE.rows);
  // Opened anew, so that later children do not inherit it.
  const ownSlave = openSync(slavePath, constants.O_RDWR | constants.O_NOCTTY);
  closeSync(slave);
  return {
    master,
    slavePath,
    resize: ({ columns, rows }) => native.resize(master, columns, rows, 0, 0),
    isCanonical: async () =>
      /\sicanon/.test((await runSystem("stty", [process.platform === "linux" ? "-F" : "-f", slavePath, "-a"])) ?? ""),
    closeSlave: () => closeSync(ownSlave),
  };
}
