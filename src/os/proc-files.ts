import { closeSync, openSync, readSync, readdirSync, readlinkSync } from "node:fs";

// Reads of /proc take microseconds, far less than a trip through the thread pool. A process may end at any moment.

const buffer = Buffer.alloc(16_384);

/** Gives null if we may not read it, and undefined if it is gone. */
function attempt<T>(read: () => T): T | null | undefined {
  try {
    return read();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === "EACCES" || code === "EPERM" ? null : undefined;
  }
}

/** The start of a file, one byte a character; or `length` bytes from `position`. */
export function readProc(path: string, length = buffer.length, position = 0): string | null | undefined {
  return attempt(() => {
    const fd = openSync(`/proc/${path}`, "r");
    try {
      return buffer.toString("latin1", 0, readSync(fd, buffer, 0, Math.min(length, buffer.length), position));
    } finally {
      closeSync(fd);
    }
  });
}

export function listProc(path: string): string[] | null | undefined {
  return attempt(() => readdirSync(`/proc/${path}`));
}

/** What a descriptor is open on, such as "pipe:[123]" or "/dev/pts/4". */
export function descriptorName(pid: number, fd: number | string): string | null | undefined {
  return attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`));
}
