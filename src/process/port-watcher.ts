import { MAX_LISTED_PORTS, PORT_LOOK_BUSY_MS, PORT_LOOK_FIRST_MS, PORT_LOOK_LAST_MS } from "../limits.ts";
import { shared } from "../waiting.ts";
import { systemListeners, type ListenerSource, type Listeners } from "./ports.ts";
import type { ProcessTree } from "./process-tree.ts";

/** What is known of the ports that one tree listens on. */
export class TreePorts {
  private all: number[] = [];
  /** False when the system, or a member that runs as another user, could not be asked. */
  isComplete = true;
  private key: string | undefined;
  private readonly tree: ProcessTree;
  private readonly onChange: () => void;

  constructor(tree: ProcessTree, onChange: () => void) {
    this.tree = tree;
    this.onChange = onChange;
  }

  get listed(): number[] {
    return this.all.slice(0, MAX_LISTED_PORTS);
  }

  /** 0 stands for any port. */
  has(port: number): boolean {
    return port === 0 ? this.all.length > 0 : this.all.includes(port);
  }

  async update(listeners: Listeners | undefined): Promise<void> {
    if (listeners && listeners.key === this.key) return;
    const pids = listeners && (await this.tree.pids());
    const found = pids ? await Promise.all(pids.map((pid) => listeners.portsOf(pid))) : [undefined];
    const ports = [...new Set(found.flatMap((each) => each ?? []))].sort((a, b) => a - b);
    this.key = listeners?.key;
    this.isComplete = !found.includes(undefined);
    if (ports.join() === this.all.join()) return;
    this.all = ports;
    this.onChange();
  }
}

/** Keeps the ports of all trees current with one look at the system: soon after activity, ever more rarely, then never. */
export class PortWatcher {
  /** Looks now. */
  readonly refresh: () => Promise<void>;
  private timer: NodeJS.Timeout | undefined;
  private delayMs = Infinity;
  private readonly trees: () => TreePorts[];

  constructor(trees: () => TreePorts[], source: ListenerSource = systemListeners) {
    this.trees = trees;
    this.refresh = shared(async () => {
      const live = trees();
      const listeners = live.length > 0 ? await source() : undefined;
      await Promise.all(live.map((ports) => ports.update(listeners)));
    });
  }

  noteSpawn(): void {
    this.lookIn(PORT_LOOK_FIRST_MS);
  }

  noteOutput(): void {
    if (this.delayMs > PORT_LOOK_BUSY_MS) this.lookIn(PORT_LOOK_BUSY_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.delayMs = Infinity;
  }

  private lookIn(delayMs: number): void {
    this.stop();
    if (delayMs > PORT_LOOK_LAST_MS || this.trees().length === 0) return;
    this.delayMs = delayMs;
    this.timer = setTimeout(() => {
      void this.refresh();
      this.lookIn(delayMs * 2);
    }, delayMs).unref();
  }
}
