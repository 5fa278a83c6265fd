import { SettingsManager } from "@earendil-works/pi-coding-agent";
import { expect, it, vi } from "vitest";
import { HOLD, SLEEPER, gate, isAlive, notedPids, server } from "./helpers/children.ts";
import { embeddedPi } from "./helpers/embedded.ts";
import { HOST } from "./helpers/host.js";
import { job } from "./helpers/pi.ts";
import { theme, uncoloured } from "./helpers/screen.ts";

/** The terminal that an embedder gives pi. */
function makeTerminal() {
  const terminal = { status: undefined, draft: "", dialog: undefined };
  const tui = { terminal: { rows: 24 }, requestRender: vi.fn() };
  const uiContext = {
    theme,
    setStatus: (_key, text) => (terminal.status = text && uncoloured(text)),
    getEditorText: () => terminal.draft,
    pasteToEditor: (text) => (terminal.draft += text),
    custom: (factory) =>
      new Promise((resolve) => {
        terminal.dialog = factory(tui, theme, {}, (result) => {
          terminal.dialog.dispose();
          terminal.dialog = undefined;
          resolve(result);
        });
      }),
  };
  async function open(pi, command) {
    pi.prompt(command);
    await expect.poll(() => terminal.dialog).toBeDefined();
    return (key) => (terminal.dialog.render(80), terminal.dialog.handleInput(key));
  }
  return { terminal, uiContext, open };
}

it("shows live and failed processes in the footer, and nothing when there are none", async () => {
  const { terminal, uiContext } = makeTerminal();
  const pi = await embeddedPi({ uiContext });
  await pi.calls(job("web", server()), job("fine", "true"), job("bad", "exit 2", { alertOnFailure: false }));
  await expect.poll(() => terminal.status).toMatch(/^✗ bad exited \(2\) · ● web :\d+ · \/ps$/);
  await pi.calls(["kill_process", { name: "web" }], ["process", { action: "clear" }]);
  expect(terminal.status).toBeUndefined();
});

it("inserts below the draft, and tells the agent of the user's restart and stop without a turn", async () => {
  const { terminal, uiContext, open } = makeTerminal();
  const pi = await embeddedPi({ uiContext });
  await pi.calls(job("other", HOLD), [
    "start_process",
    { name: "web", command: `echo up; ${HOLD}`, ready_pattern: "up" },
  ]);
  terminal.draft = "why?";
  (await open(pi, "/ps web"))("\r");
  await expect.poll(() => terminal.draft).toBe('why?\nOutput of process "web" (line 1):\nup\n');

  const press = await open(pi, "/ps web");
  press("r");
  await pi.stored(/"web" was restarted by the user, and is now proc_3/);
  press("x");
  await pi.stored(/\(proc_3\) was stopped by the user/);
  expect(pi.model.wakes()).toEqual([]);

  await pi.session.reload();
  expect([terminal.dialog, terminal.status]).toEqual([undefined, "● other · /ps"]);
});

it.each([
  ["a reload", (pi) => pi.session.reload()],
  ["a compaction", (pi) => pi.send({ type: "compact" })],
])("keeps a half-typed line of the person's through %s", async (what, interrupt) => {
  const { terminal, uiContext, open } = makeTerminal();
  const pi = await embeddedPi({ uiContext });
  await pi.call("start_process", { name: "sh", command: "bash --norc -i", tty: true });
  const press = await open(pi, "/ps sh");
  for (const key of ["i", ..."stty si"]) press(key);
  await expect.poll(() => uncoloured(terminal.dialog.render(80).join(""))).toContain("stty si");
  await interrupt(pi);
  const size = what === "a reload" ? /\n40 120\n/ : /\n\d+ 78\n/;
  expect((await pi.call("process", { action: "write", id: "sh", input: "ze\n" })).text).toMatch(size);
});

it("uses the shell, the prefix and the PATH of pi's bash tool", async () => {
  const pi = await embeddedPi({ settings: { shellPath: "/bin/sh", shellCommandPrefix: "X=prefixed" } });
  const { details } = await pi.call("start_process", { name: "a", command: 'echo $0 $X "${PATH%%:*}" $PI_MODEL' });
  expect(details.logs).toBe(`/bin/sh prefixed ${pi.agentDir}/bin script`);
});

it.skipIf(HOST.isOld)("takes an embedder's in-memory prefix", async () => {
  const settingsManager = SettingsManager.inMemory({
    defaultProvider: "local",
    defaultModel: "script",
    shellCommandPrefix: "X=memory",
  });
  const pi = await embeddedPi({ settingsManager });
  expect((await pi.call("start_process", { name: "a", command: "echo $X" })).details.logs).toBe("memory");
});

it("names a configured shell that is missing", async () => {
  const pi = await embeddedPi({ settings: { shellPath: "/no/such/shell" } });
  await expect(pi.call(...job("a", "true"))).rejects.toThrow(/\/no\/such\/shell\n.*correct shellPath/);
});

it("ends its processes when an embedder disposes of the session without a shutdown", async () => {
  const pi = await embeddedPi();
  await pi.calls(job("a", SLEEPER), job("b", gate()));
  const pids = await notedPids(pi.cwd, 1);
  pi.session.dispose();
  await expect.poll(() => [pids.filter(isAlive), pi.logFolders()]).toEqual([[], []]);
});
