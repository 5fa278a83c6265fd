import { expect, it } from "vitest";
import { isPortOpen } from "../../os/ports.ts";
import { NODE, pageAt } from "../helpers/children.ts";
import { rowsOf } from "../helpers/engine.ts";
import { addWebProject, testPi } from "../helpers/pi.ts";

// Real tools, driven as the guidelines tell the model to: with no sleep, and no line read twice.

it("starts Vite, restarts it on its port, and frees the port", async () => {
  const pi = await testPi();
  addWebProject(pi);
  const { details } = await pi.call("start_process", { name: "web", command: "npm run dev", ready_port: 0 });
  const [port] = details.ports;
  expect(await pageAt(port)).toContain("hello from vite");

  const command = `npm run dev -- --strictPort --port ${port}`;
  const again = await pi.call("restart_process", { name: "web", command, ready_port: port, ready_pattern: "Local:" });
  expect(again.text).toMatch(new RegExp(`Listening on: ${port}\n[^]*Local: +http://127.0.0.1:${port}/`));
  expect(await pageAt(port)).toContain("hello from vite");

  await pi.call("kill_process", { name: "web" });
  expect(await isPortOpen(port)).toBe(false);
});

it("gets a new error from tsc --watch in one call", async () => {
  const pi = await testPi();
  addWebProject(pi);
  pi.write("tsconfig.json", JSON.stringify({ files: ["a.ts"], compilerOptions: { types: [], lib: ["es5"] } }));
  pi.write("a.ts", "const a: number = 1;");
  const found = "Found \\d+ error";
  await pi.call("start_process", { name: "tsc", command: "npx tsc --watch --noEmit", ready_pattern: found });
  pi.write("a.ts", 'const a: number = "one";');
  const { text } = await pi.call("process_logs", { name: "tsc", waitFor: found });
  expect(text).toMatch(/error TS2322[^]*Found 1 error[^]*\[Matched line/);
  expect(text).not.toContain("Found 0 errors");
});

it("gets a new failure from vitest --watch in one call", async () => {
  const pi = await testPi();
  addWebProject(pi);
  const expecting = (sum) => `import { expect, it } from "vitest"; it("adds", () => expect(1 + 1).toBe(${sum}));`;
  pi.write("a.test.js", expecting(2));
  await pi.call("start_process", { name: "tests", command: "npx vitest --watch", ready_pattern: "Waiting for file" });
  pi.write("a.test.js", expecting(3));
  const { text } = await pi.call("process_logs", { name: "tests", waitFor: "Watching for file" });
  expect(text).toContain("expected 2 to be 3");
  expect(text).not.toContain("1 passed");
});

it("learns the port that Python's http.server picked", async () => {
  const pi = await testPi();
  pi.write("index.html", "hello from python");
  const command = "python3 -m http.server --bind 127.0.0.1 0";
  const { details } = await pi.call("start_process", { name: "py", command, ready_port: 0, ready_pattern: "Serving" });
  expect(details.logs).toContain(`port ${details.ports[0]} `);
  expect(await pageAt(details.ports[0])).toBe("hello from python");
});

it("evaluates expressions in a REPL", async () => {
  const pi = await testPi();
  await pi.call("start_process", { name: "repl", command: `${NODE} -i`, ready_pattern: "^> $" });
  for (const [input, answer] of [
    ["6 * 7\n", "> 42"],
    ["_ + 1\n", "> 43"],
  ]) {
    const [, read] = await pi.calls(
      ["process", { action: "write", id: "repl", input }],
      ["process_logs", { name: "repl", waitFor: "\\d" }],
    );
    expect(rowsOf(read).filter((row) => row !== "> ")).toEqual([answer]);
  }
});
