import { expect, it } from "vitest";
import { HOLD } from "../helpers/children.ts";
import { makeEngine } from "../helpers/engine.ts";

// A start promises only the wakes that can come.

it.each([
  ["run only", { alertOnSuccess: true }, /Nothing can wake you here.*action=wait/],
  ["held run", {}, /Nothing can wake you here.*action=wait/],
  ["held run", { alertOnSuccess: true }, /You are woken if it ends or asks for input\./],
])("of a job where alerts reach %s, with %j", async (alertReach, flags, promise) => {
  const { text } = await makeEngine().act({ action: "start", name: "a", command: HOLD, ...flags }, { alertReach });
  expect(text).toMatch(promise);
});

it("of a server in a run that cannot be held for it", async () => {
  const { text } = await makeEngine().start({ name: "a", command: HOLD, start_delay: 0 }, { alertReach: "held run" });
  expect(text).toMatch(/it is stopped when you end your turn\.$/);
});
