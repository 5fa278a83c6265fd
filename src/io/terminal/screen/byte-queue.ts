/** Bytes that wait their turn, in one buffer that is reused, so that a flood makes no garbage. */
export class ByteQueue {
  private store = Buffer.alloc(0);
  private start = 0;
  private end = 0;

  get length(): number {
    return this.end - this.start;
  }

  /** Valid until the next push. */
  get bytes(): Buffer {
    return this.store.subarray(this.start, this.end);
  }

  push(bytes: Buffer): void {
    if (this.end + bytes.length > this.store.length) {
      const needed = this.length + bytes.length;
      const store = needed > this.store.length ? Buffer.allocUnsafeSlow(Math.ceil(needed * 1.5)) : this.store;
      this.end = this.store.copy(store, 0, this.start, this.end);
      this.start = 0;
      this.store = store;
    }
    this.store.set(bytes, this.end);
    this.end += bytes.length;
  }

  drop(length: number): void {
    this.start += length;
  }

  release(): void {
    this.store = Buffer.alloc(0);
    this.start = this.end = 0;
  }
}
