import { expect, it } from "vitest";
import { HOLD, gate, server } from "../helpers/children.ts";
import { embeddedPi } from "../helpers/embedded.ts";
import { script } from "../helpers/model.js";
import { job, toldSoFar } from "../helpers/pi.ts";

// What reaches the model in an embedder's session.

const headlines = (told) => told.join("\n").match(/^Process .*/gm);

it("tells a branch of every kind of thing that it has missed, without waking", async () => {
  const pi = await embeddedPi();
  const app = server(0, 'setInterval(() => require("fs").existsSync("go") && process.exit(1), 10)');
  await pi.calls(
    job("same", HOLD),
    job("replaced", HOLD),
    job("matched", `${gate()}; echo FATAL; ${HOLD}`, { alertOnPattern: "FATAL" }),
    job("failed", `${gate()}; sleep 120 & exit 3`),
    job("asking", `${gate()}; printf 'Sure? '; read answer`),
    job("ended", `${gate()}; exit 4`),
    ["start_process", { name: "web", command: `${app}; ${HOLD}`, ready_port: 0 }],
  );
  const before = pi.session.sessionManager.getLeafId();
  await pi.calls(["restart_process", { name: "replaced", start_delay: 0 }]);
  pi.write("go");
  for (const news of [/FATAL/, /"failed"/, /Sure\?/, /"ended"/]) await pi.stored(news);
  await expect.poll(async () => (await pi.call("list_processes")).text).toContain("not listening");

  const wakes = pi.model.wakes().length;
  await pi.session.navigateTree(before);
  expect(headlines(await toldSoFar(pi)).sort()).toEqual([
    expect.stringMatching(/"asking" .* is waiting for input/),
    expect.stringMatching(/"ended" .* code 4/),
    expect.stringMatching(/"failed" .* its shell exited with code 3/),
    expect.stringMatching(/"matched" .* matched its alert pattern/),
    expect.stringMatching(/"replaced" .* no longer exists/),
    expect.stringMatching(/"replaced" .* another branch/),
    expect.stringMatching(/"web" .* is not listening/),
  ]);
  expect(pi.model.wakes()).toHaveLength(wakes);
});

it.runIf(process.platform === "linux")("says that a job which asks without a prompt may need a terminal", async () => {
  const pi = await embeddedPi();
  await pi.calls(job("blind", `${gate()}; read -p 'Name? ' name`));
  pi.write("go");
  expect((await pi.stored(/"blind"/)).message.content).toMatch(/waiting for input.*no prompt.*tty=true/);
});

it("ends a wait for another's failure, and for a queued message", async () => {
  const pi = await embeddedPi();
  const wait = (timeout) => ["process", { action: "wait", id: "api", timeout }];
  await pi.calls(job("db", `${gate()}; exit 37`), job("api", HOLD));
  const [waited] = await pi.calls(wait(50), ["bash", { command: "touch go" }]);
  expect(waited.text).toContain('there is news of "db"');

  const from = pi.events.length;
  pi.prompt(script(wait(50)));
  await pi.event(({ type }) => type === "tool_execution_start", from);
  pi.prompt("SAY afterwards");
  const { result } = await pi.event(({ type }) => type === "tool_execution_end", from);
  expect(result.content[0].text).toContain("the user has sent a message");
  await pi.event(({ type, message }) => type === "message_end" && /SAY afterwards/.test(JSON.stringify(message)), from);
});
