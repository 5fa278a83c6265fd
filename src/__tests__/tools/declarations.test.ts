import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_MAX_BYTES, DEFAULT_MAX_LINES } from "@earendil-works/pi-coding-agent";
import { expect, it } from "vitest";
import { MAX_RESULT_BYTES, MAX_RESULT_LINES } from "../../limits.ts";
import { DECLARATIONS, PROCESS, PROCESS_LOGS, START_PROCESS } from "../../tools/declarations.ts";
import { ROOT } from "../helpers/host.js";

it.each(DECLARATIONS)("the manual lists the parameters of $name, with their types", ({ name, parameters }) => {
  const section = readFileSync(join(ROOT, "docs/tools.md"), "utf8")
    .split(/^## /m)
    .find((text) => text.startsWith(`${name}\n`));
  const documented = [...section.matchAll(/^\| `(\w+)` +\| (string|number|boolean|array)(, required)? /gm)];
  expect(Object.fromEntries(documented.map(([, key, type, required]) => [key, [type, Boolean(required)]]))).toEqual(
    Object.fromEntries(
      Object.entries(parameters.properties).map(([key, { type }]) => [
        key,
        [type, parameters.required?.includes(key) ?? false],
      ]),
    ),
  );
});

it("has guidelines that name their tool", () => {
  for (const { name, promptGuidelines = [] } of DECLARATIONS)
    for (const line of promptGuidelines) expect(line).toContain(name);
});

it("uses pi's limits for a result", () => {
  expect([MAX_RESULT_BYTES, MAX_RESULT_LINES]).toEqual([DEFAULT_MAX_BYTES, DEFAULT_MAX_LINES]);
});

it.each([
  [
    START_PROCESS,
    { id: "a", readyPort: 0, "Ready-Pattern": "up", alertOnPattern: "E" },
    { name: "a", ready_port: 0, ready_pattern: "up", alert_pattern: "E" },
  ],
  [START_PROCESS, { name: "", cwd: "", stop_timeout: 0, start_delay: 0, env: null }, { name: "", start_delay: 0 }],
  [PROCESS_LOGS, { name: "a", id: "b", wait_for: "x", head: 0, end: 0, context: 0 }, { name: "a", waitFor: "x" }],
  [PROCESS, { input: "", id: "", end: false, alert_pattern: "E" }, { input: "", end: false, alertOnPattern: "E" }],
  [PROCESS, { keys: "Down Enter" }, { keys: ["Down", "Enter"] }],
  [PROCESS, { keys: '["C-c"]' }, { keys: ["C-c"] }],
])("understands slip %#", (declaration, given, meant) => {
  expect(declaration.prepareArguments(given)).toEqual(meant);
});

it("refuses an unknown argument, naming the known ones", () => {
  expect(() => START_PROCESS.prepareArguments({ env: { A: "1" } })).toThrow(
    /"env".*name, command, cwd.*PORT=1 npm start/,
  );
  expect(() => PROCESS.prepareArguments({ ready_port: 80 })).toThrow(/"ready_port".*action, name/);
});
