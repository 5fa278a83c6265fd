import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
import { expect, it, vi } from "vitest";
import { embeddedPi } from "../helpers/embedded.ts";
import { script } from "../helpers/model.js";
import { theme } from "../helpers/theme.js";

// An embedder's session, whose gates and tools are factories and whose questions go to its own UI.

const toucher = (name) => ["start_process", { name, command: `touch ${name}` }];
const made = (pi, name) => existsSync(join(pi.cwd, name));
const otherBash = (pi) => pi.registerTool(createBashToolDefinition(process.cwd()));
const noBash = (pi) => pi.on("session_start", () => pi.setActiveTools(["start_process"]));

async function askingPi(extension, choose) {
  const select = vi.fn(async (_title, choices) => choose(choices));
  const uiContext = { theme, setStatus() {}, notify() {}, select };
  return { select, pi: await embeddedPi({ uiContext, extensions: [extension] }) };
}

it("obeys a gate that gives no reason", async () => {
  const gate = (pi) => pi.on("tool_call", ({ toolName }) => (toolName === "bash" ? { block: true } : undefined));
  const pi = await embeddedPi({ extensions: [gate] });
  await expect(pi.call(...toucher("a"))).rejects.toThrow("An extension blocked this command.");
  expect(made(pi, "a")).toBe(false);
});

it("takes a dismissed question for a no, and offers no lasting yes with bash switched off", async () => {
  const { pi, select } = await askingPi(noBash, () => undefined);
  await expect(pi.call(...toucher("a"))).rejects.toThrow(/switched off.*did not allow/);
  expect([select.mock.calls[0][1], made(pi, "a")]).toEqual([["No", "Yes, in this session"], false]);
});

it("asks once for a session, and stores nothing", async () => {
  const { pi, select } = await askingPi(otherBash, ([, session]) => session);
  await pi.calls(toucher("a"), toucher("b"));
  expect([select.mock.calls.length, made(pi, "a"), made(pi, "b")]).toEqual([1, true, true]);
  expect(existsSync(join(pi.agentDir, "pi-processes.json"))).toBe(false);
});

it.each([
  ["a BOM and CRLF", '\ufeff{\r\n"unconfinedBeside": ["/other.ts"]\r\n}\r\n', ["/other.ts"]],
  ["the wrong shape", '{ "unconfinedBeside": true }', []],
])("adds a lasting yes to a file with %s", async (_what, content, kept) => {
  const { pi } = await askingPi(otherBash, ([, , always]) => always);
  const file = join(pi.agentDir, "pi-processes.json");
  writeFileSync(file, content);
  await pi.call(...toucher("a"));
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({
    version: 1,
    unconfinedBeside: [...kept, expect.any(String)],
  });
});

it("gives up an unanswered question at Esc, and asks again at the next start", async () => {
  const { pi, select } = await askingPi(otherBash, ([, session]) => session);
  select.mockReturnValueOnce(new Promise(() => {}));
  pi.prompt(script(toucher("a")));
  await expect.poll(() => select).toHaveBeenCalledOnce();
  await pi.session.abort();
  await pi.call(...toucher("b"));
  expect([select.mock.calls.length, made(pi, "a"), made(pi, "b")]).toEqual([2, false, true]);
});
