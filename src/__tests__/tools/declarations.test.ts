import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_MAX_BYTES, DEFAULT_MAX_LINES } from "@earendil-works/pi-coding-agent";
import { expect, it } from "vitest";
import { MAX_RESULT_BYTES, MAX_RESULT_LINES } from "../../limits.ts";
import { DECLARATIONS } from "../../tools/declarations.ts";
import { ROOT } from "../helpers/host.js";

it.each(DECLARATIONS)("the manual lists the parameters of $name, with their types", ({ name, parameters }) => {
  const section = readFileSync(join(ROOT, "docs/tools.md"), "utf8")
    .split(/^## /m)
    .find((text) => text.startsWith(`${name}\n`));
  const documented = [...section.matchAll(/^\| `(\w+)` +\| (string|number|boolean)(, required)? /gm)];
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
