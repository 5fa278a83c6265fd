import { MAX_LISTED_PORTS, PORT_LOST_MS } from "../limits.ts";
import { isPortOpen, systemPorts, type Listener, type PortSource } from "../os/ports.ts";
import type { ProcessTree } from "../os/process-tree.ts";
import { shared } from "../waiting.ts";

export interface PortOwner {
  /** A server adopts the escaped descendants that listen on a port. */
  isServer: boolean;
  /** The port that its start is waiting for, where 0 is any. */
  awaitedPort(): number | undefined;
  onAwaitedPort(): void;
  onChange(): void;
  onLost(): void;
}

/** What is known of the ports that one tree listens on. Readiness, lists and alerts all read this one fact. */
export class TreePorts {
  /** False when the system, or a member that runs as another user, could not be asked. */
  isComplete = true;
  /** It had a port, and has had none for PORT_LOST_MS. */
  isLost = false;
  /** Looks now. */
  readonly update = shared(() => this.look(false));
  /** The same, but takes a socket that did not listen the last time for one that still does not, which saves 7 ms. */
  readonly updateQuickly = shared(() => this.look(this.owner.awaitedPort() === undefined));
  private listeners: Listener[] = [];
  private all: number[] = [];
  private lostTimer: NodeJS.Timeout | undefined;
  private readonly tree: ProcessTree;
  private readonly owner: PortOwner;
  private readonly source: PortSource;

  constructor(tree: ProcessTree, owner: PortOwner, source: PortSource = systemPorts) {
    this.tree = tree;
    this.owner = owner;
    this.source = source;
  }

  get listed(): number[] {
    return this.all.slice(0, MAX_LISTED_PORTS);
  }

  get isAwaited(): boolean {
    return this.owner.awaitedPort() !== undefined;
  }

  /** Whether it is a server whose sockets can be checked for next to nothing. */
  get isWatchable(): boolean {
    return this.owner.isServer && this.listeners.some(({ isOpen }) => isOpen);
  }

  get hasClosedSocket(): boolean {
    return this.listeners.some(({ isOpen }) => isOpen?.() === false);
  }

  /** 0 stands for any port. */
  has(port: number): boolean {
    return port === 0 ? this.all.length > 0 : this.all.includes(port);
  }

  stop(): void {
    clearTimeout(this.lostTimer);
  }

  private async look(trustCache: boolean): Promise<void> {
    const { tree, owner } = this;
    const escaped = await tree.survey();
    const candidates = owner.isServer ? escaped : [];
    const found = await this.source.listenersOf([...(tree.members ?? []), ...candidates], trustCache);
    const daemons = candidates.filter(({ pid }) => found.listeners.some((listener) => listener.pid === pid));
    if (daemons.length > 0) tree.adopt(daemons);
    this.isComplete = found.isComplete && tree.members !== undefined;
    this.listeners = found.listeners;

    // Who owns the port decides, so that a stranger's never counts. It connects only where owners cannot be seen.
    const awaited = owner.awaitedPort();
    const isOpen = Boolean(awaited) && !this.isComplete && (await isPortOpen(awaited as number));
    this.setPorts([...new Set(found.listeners.map(({ port }) => port))].sort((a, b) => a - b));
    if (awaited !== undefined && (isOpen || this.has(awaited))) owner.onAwaitedPort();
  }

  private setPorts(ports: number[]): void {
    if (ports.join() === this.all.join()) return;
    this.all = ports;
    this.isLost = false;
    this.stop();
    if (ports.length === 0 && this.owner.isServer)
      this.lostTimer = setTimeout(() => void this.confirmLoss(), PORT_LOST_MS).unref();
    this.owner.onChange();
  }

  private async confirmLoss(): Promise<void> {
    await this.update();
    this.isLost = this.all.length === 0 && this.isComplete;
    if (this.isLost) this.owner.onLost();
  }
}
