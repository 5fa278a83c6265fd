import { describe, expect, it } from "vitest";
import { HOLD, NOTE_PID, gate, isAlive, notedPids, pageAt, server } from "../helpers/children.ts";
import { embeddedPi } from "../helpers/embedded.ts";
import { rowsOf } from "../helpers/engine.ts";
import { PROBE, ROOT } from "../helpers/host.js";
import { script } from "../helpers/model.js";
import { expectNothingLeft, extensionErrors, testPi, testTui } from "../helpers/pi.ts";
import { hasTmux } from "../helpers/tui.js";

it("takes over a server that is stuck in bash, and only that, and keeps it through Esc and a reload", async () => {
  const pi = await testPi({ extensions: [ROOT, PROBE] });
  pi.write("index.html", "hello");
  const stuck = `${NOTE_PID}; exec python3 -u -m http.server 0 --bind 127.0.0.1`;
  // These three end by themselves once the first has been taken over.
  const leaving = 'setInterval(() => require("fs").existsSync("go") && process.exit(), 200)';
  const from = pi.events.length;
  const results = pi.calls(
    ["bash", { command: stuck }],
    ["bash", { command: server(0, leaving), timeout: 100 }],
    ["bash", { command: server(0, `${leaving}; setInterval(console.log, 500, "busy")`) }],
    ["bash", { command: `python3 -c 'import os, time\nwhile not os.path.exists("go"): time.sleep(0.2)'` }],
  );
  await pi.event(({ type }) => type === "tool_execution_end", from);
  pi.write("go");
  const [taken, ...others] = await results;
  expect(taken.text).toMatch(/^Serving HTTP[^]*runs on as process "http.server" \(proc_1\).*woken if it ends/);
  expect(others.filter(({ text, isError }) => isError || text.includes("proc_"))).toEqual([]);

  await pi.send({ type: "abort" });
  await pi.prompt("/again");
  const { processes } = (await pi.call("list_processes")).details;
  expect([processes.length, await pageAt(processes[0].ports[0])]).toEqual([1, "hello"]);
  expect(rowsOf(await pi.call("process_logs", { name: "proc_1", waitFor: "GET /" }))).toHaveLength(1);
  expect(extensionErrors(pi)).toEqual([]);
  pi.child.kill("SIGKILL");
  await expectNothingLeft(pi, await notedPids(pi.cwd, 1));
});

describe("Ctrl+Alt+B", () => {
  const build = `echo early; ${NOTE_PID}; ${gate()}; echo late >&2; exit 37`;

  it.skipIf(!hasTmux)("makes the running call a job, in the terminal", async () => {
    const pi = await testTui();
    pi.submit(script(["bash", { command: build, timeout: 100 }]));
    await notedPids(pi.cwd, 1);
    pi.type("\x1b\x02");
    await expect.poll(() => pi.model.requests).toHaveLength(2);
    expect(pi.model.requests[1].body.messages.at(-1).content).toMatch(/^early\n[^]*moved it to the background/);
    pi.write("go");
    await expect.poll(() => pi.model.wakes()).toEqual([expect.stringMatching(/code 37[^]*> early\n> late/)]);
  });

  it("leaves alone a call that it cannot tell from another, and says when there is none", async () => {
    const said = [];
    const pi = await embeddedPi();
    const { handler } = pi.session.extensionRunner.getShortcuts({}).get("ctrl+alt+b");
    const press = () =>
      handler(
        Object.create(pi.session.extensionRunner.createContext(), {
          ui: { value: { notify: (text) => said.push(text) } },
        }),
      );
    await press();
    const twin = ["bash", { command: `${NOTE_PID}; ${gate()}` }];
    const results = pi.calls(twin, twin, ["bash", { command: `${NOTE_PID}; ${HOLD}` }]);
    const pids = await notedPids(pi.cwd, 3);
    await press();
    pi.write("go");
    expect((await results).map(({ text }) => text.includes("background"))).toEqual([false, false, true]);
    await pi.call("kill_process", { name: "proc_1" });
    expect([pids.filter(isAlive), said]).toEqual([[], ["No bash command can be moved to the background now."]]);
  });
});
