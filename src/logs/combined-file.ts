import { FILE_FLUSH_MS } from "../limits.ts";
import { Throttle, WorkSlice, shared } from "../waiting.ts";
import type { LineStore } from "./line-store.ts";
import type { LogFile } from "./log-file.ts";

/** The file with the lines of both streams. It is built when it is first asked for, and kept current from then on. */
export class CombinedFile {
  /** Writes the lines that the file lacks, in slices. */
  readonly update = shared(() => this.copy());
  readonly updateSoon = new Throttle(() => void this.update(), FILE_FLUSH_MS).request;
  private copied = 0;
  private readonly file: LogFile;
  private readonly store: LineStore;

  constructor(file: LogFile, store: LineStore) {
    this.file = file;
    this.store = store;
  }

  /** For a caller who cannot wait. Only before any update. */
  buildSync(): void {
    while (this.copied < this.store.count) this.file.writeSync(this.nextLines());
  }

  private async copy(): Promise<void> {
    const slice = new WorkSlice();
    for (const { count } = this.store; this.copied < count && !this.file.failure;) {
      this.file.writeCopy(this.nextLines());
      await this.file.congestion;
      if (slice.isSpent) await slice.next();
    }
    await this.file.flush();
  }

  private nextLines(): Buffer {
    const batch = this.store.batchAt(this.copied + 1);
    const lines = batch.slice(this.copied + 1, batch.lastNumber);
    this.copied = batch.lastNumber;
    return lines ?? Buffer.alloc(0);
  }
}
