import { expect, it } from "vitest";
import { isIdle, sampleServer } from "../../os/idle-server.ts";
import { server } from "../helpers/children.ts";
import { makeEngine } from "../helpers/engine.ts";

it.each([
  ["a server", server(), { ready_port: 0 }, true],
  ["a server beside a sleep", `sleep 120 & ${server()}`, { ready_port: 0 }, false],
  ["a program with no port", "echo up; exec cat", { ready_pattern: "up" }, false],
])("samples the CPU time of %s only if it could be stuck", async (_what, command, ready, isSampled) => {
  const { details } = await makeEngine().start({ name: "a", command, ...ready });
  expect(await sampleServer(details.pid)).toEqual(isSampled ? expect.any(Number) : undefined);
});

it("takes timers for idleness, and not work", () => {
  expect([isIdle([2, 2.05, 2.1]), isIdle([2, 2, 3])]).toEqual([true, false]);
});
