import { afterEach, expect, it, vi } from "vitest";
import { claim, extendParking, park } from "../../host/reload.ts";
import { RELOAD_CLAIM_MS } from "../../limits.ts";
import { HOLD } from "../helpers/children.ts";
import { makeEngine } from "../helpers/engine.ts";

afterEach(() => vi.useRealTimers());

async function runningState() {
  const { core, spawn } = makeEngine();
  await spawn("a", HOLD);
  return { state: { manager: core }, run: core.get("a") };
}

it("hands a parked session over once", async () => {
  const { state, run } = await runningState();
  const take = vi.fn(async () => {});
  park("session", state);
  expect([await claim("session", take), await claim("session", take)]).toEqual([true, false]);
  expect([take.mock.calls.length, take.mock.calls[0][0] === state, run.isLive]).toEqual([1, true, true]);
});

it("stops what the new code cannot take", async () => {
  const { state, run } = await runningState();
  park("session", state);
  expect([await claim("session", () => Promise.reject(new Error("broken"))), run.isLive]).toEqual([false, false]);
});

it("stops what nothing claims", async () => {
  const { state, run } = await runningState();
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  park("session", state);
  extendParking();
  vi.advanceTimersByTime(RELOAD_CLAIM_MS);
  vi.useRealTimers();
  await expect.poll(() => run.isLive).toBe(false);
  expect(await claim("session", async () => {})).toBe(false);
});
