/** Runs the operations on one name one after another. Different names never wait for each other. */
export class NameQueue {
  private readonly tails = new Map<string, Promise<void>>();

  run<T>(name: string, operation: () => Promise<T>): Promise<T> {
    const result = this.tails.get(name)?.then(operation) ?? operation();
    const release = (): void => {
      if (this.tails.get(name) === tail) this.tails.delete(name);
    };
    const tail = result.then(release, release);
    this.tails.set(name, tail);
    return result;
  }

  /** Settles when the operations queued so far on this name have; undefined if there are none. */
  pending(name: string): Promise<void> | undefined {
    return this.tails.get(name);
  }

  async drained(): Promise<void> {
    await Promise.all(this.tails.values());
  }
}
