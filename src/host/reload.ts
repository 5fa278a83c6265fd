import { RELOAD_CLAIM_MS } from "../limits.ts";
import type { SessionState } from "./session.ts";

/** Raise it whenever `SessionState`, or anything that is reached through it, changes in a way that new code would notice. */
const STATE_VERSION = 1;
const PARKED = Symbol.for("pi-processes:parked");

/** Every release must keep this shape, so that it can at least stop what another one has parked. */
interface Parked {
  version: number;
  state: unknown;
  expiry: NodeJS.Timeout;
  stop(): Promise<void>;
}

/** By session id. A reload makes every module anew, and leaves only the global object. */
function parked(): Map<string, Parked> {
  return ((globalThis as { [PARKED]?: Map<string, Parked> })[PARKED] ??= new Map<string, Parked>());
}

/** Keeps a session's processes for the reloaded extension. If it was removed, nothing claims them and they are stopped. */
export function park(sessionId: string, state: SessionState): void {
  const stop = (): Promise<void> => state.manager.shutdown();
  const expiry = setTimeout(() => parked().delete(sessionId) && void stop(), RELOAD_CLAIM_MS).unref();
  parked().set(sessionId, { version: STATE_VERSION, state, expiry, stop });
}

/** Call it as the extension loads: it is still there, however long the other extensions take. */
export function extendParking(): void {
  for (const { expiry } of parked().values()) expiry.refresh();
}

/** Hands what was parked to `take`, or stops it if that is not possible. Gives whether it was taken. */
export async function claim(sessionId: string, take: (state: SessionState) => Promise<unknown>): Promise<boolean> {
  const found = parked().get(sessionId);
  if (!found) return false;
  parked().delete(sessionId);
  clearTimeout(found.expiry);
  const isTaken =
    found.version === STATE_VERSION &&
    (await take(found.state as SessionState).then(
      () => true,
      () => false,
    ));
  if (!isTaken) await found.stop();
  return isTaken;
}
