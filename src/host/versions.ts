import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

// What we ask of pi about itself, and where 0.74 and 1.x differ.

/** What pi 0.74 lacks. */
export type AnyContext = Omit<ExtensionContext, "mode"> & Partial<Pick<ExtensionContext, "mode">>;
export type AnyApi = Partial<Pick<ExtensionAPI, "getSettings">>;

/** pi 0.74 steers every message that comes during a run, and calls itself idle while it compacts. */
export function isOldHost(ctx: AnyContext): boolean {
  return ctx.mode === undefined;
}

/** A context throws once its session is over, which an embedder's `dispose()` brings about with no event. */
export function isSessionOver(ctx: ExtensionContext): boolean {
  try {
    ctx.isIdle();
    return false;
  } catch {
    return true;
  }
}

/** Whose `bash` the model has. Ask at each call: extensions change it as they go. */
export function bashSource(pi: ExtensionAPI): "builtin" | "off" | { path: string } {
  const { sourceInfo } = pi.getAllTools().find(({ name }) => name === "bash") ?? {};
  if (!sourceInfo || !pi.getActiveTools().includes("bash")) return "off";
  return sourceInfo.source === "builtin" ? "builtin" : sourceInfo;
}
