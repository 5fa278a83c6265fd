import {
  LAST_CHECK_MS,
  PORT_CHECK_BUSY_MS,
  PORT_CHECK_FIRST_MS,
  PORT_POLL_MS,
  WATCHER_INTERVAL_MS,
} from "../limits.ts";
import type { TreePorts } from "./tree-ports.ts";

/** A look at a tree with thousands of sockets takes long, so the pause after it is this many times as long. */
const REST_FACTOR = 20;

/** Decides when one tree's ports are looked at: soon after activity, then ever more rarely, then never. */
export class PortWatcher {
  private timer: NodeJS.Timeout | undefined;
  private delayMs = Infinity;
  private isStopped = false;
  private readonly ports: TreePorts;
  private readonly isWaitedFor: () => boolean;

  constructor(ports: TreePorts, isWaitedFor: () => boolean) {
    this.ports = ports;
    this.isWaitedFor = isWaitedFor;
    this.lookIn(ports.isAwaited ? PORT_POLL_MS : PORT_CHECK_FIRST_MS);
  }

  /** For output, and for the start of a wait. */
  noteActivity(): void {
    const delayMs = this.isUrgent ? PORT_POLL_MS : PORT_CHECK_BUSY_MS;
    if (this.delayMs > delayMs) this.lookIn(delayMs);
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
    this.ports.stop();
  }

  private get isUrgent(): boolean {
    return this.ports.isAwaited && this.isWaitedFor();
  }

  private lookIn(delayMs: number): void {
    this.delayMs = delayMs;
    this.after(delayMs, () => void this.look());
  }

  private async look(): Promise<void> {
    const [began, delayMs] = [performance.now(), this.delayMs];
    // Output cannot bring the next look forward until this one has had its rest.
    this.delayMs = 0;
    await this.ports.update();
    if (this.isUrgent) return this.lookIn(PORT_POLL_MS);
    const nextMs = Math.min(delayMs * 2, this.ports.isAwaited ? WATCHER_INTERVAL_MS : Infinity);
    const restMs = Math.min((performance.now() - began) * REST_FACTOR, WATCHER_INTERVAL_MS);
    if (restMs > Math.max(nextMs, PORT_CHECK_BUSY_MS)) this.after(restMs, () => this.lookIn(nextMs));
    else if (nextMs <= LAST_CHECK_MS) this.lookIn(nextMs);
    else this.watchSockets();
  }

  /** An app that dies under its reloader may print nothing. */
  private watchSockets(): void {
    this.delayMs = Infinity;
    if (!this.ports.isWatchable) return;
    this.after(WATCHER_INTERVAL_MS, () =>
      this.ports.hasClosedSocket ? this.lookIn(PORT_POLL_MS) : this.watchSockets(),
    );
  }

  private after(delayMs: number, step: () => void): void {
    clearTimeout(this.timer);
    if (!this.isStopped) this.timer = setTimeout(step, delayMs).unref();
  }
}
