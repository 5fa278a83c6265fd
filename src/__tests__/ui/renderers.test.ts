import fc from "fast-check";
import { expect, it } from "vitest";
import { formatRuntime } from "../../format.ts";
import { formatTimestamp } from "../../ui/dialog/format-timestamp.ts";
import { renderAlert, toolRenderers } from "../../ui/renderers.ts";
import { expectSafeRows, hostileText, theme, uncoloured } from "../helpers/screen.ts";

const { renderCall, renderResult } = toolRenderers("tool");
const shown = (component) => component.render(60).map((row) => uncoloured(row).trimEnd());
const result = (text, details = {}, options = {}) =>
  shown(renderResult({ content: [{ text }], details }, options, theme, {}));
const alert = (message, expanded = false) => shown(renderAlert(message, { expanded }, theme));
const CRASH = [
  'throw new TypeError("boom");',
  "^",
  "TypeError: boom",
  "    at main (app.js:1:1)",
  "",
  "Node.js v22.22.3",
];

it("draws a call on one line", () => {
  const args = { action: "start", name: "a", command: "x\ny", end: true, tail: 5, cwd: null };
  expect(shown(renderCall(args, theme, {}))).toEqual(["tool start a $ x\\ny end tail=5"]);
});

it("collapses a result to the two lines that say most", () => {
  const boot = "Started.\nStartup time: 1s\nListening on: 80\n\nready";
  expect(result(boot, { ports: [80], logs: "ready" })).toEqual(["Started.", "Listening on :80 (+3 lines)"]);
  expect(result(boot, { ports: [], logs: "ready" })).toEqual(["Started.", "ready (+3 lines)"]);
  expect(result(boot, {}, { expanded: true })).toEqual(boot.split("\n"));
  expect(result("a\nb\nc", {}, { isPartial: true })).toEqual(["a", "b", "c"]);
  const logs = "[1] +1ms [stdout] a\n[2] +1ms [stderr] b\n[3] +1ms [stdout] ";
  expect(result("Lines 1-3:\na\nb", { logs, returnedLines: 3 })).toEqual(["a", "b (+1 line)"]);
  expect(result("x\ny", { processes: [{ name: "a", running: true }, { name: "b" }] })).toEqual([
    "2 processes, 1 running",
    "a, b (ended)",
  ]);
  const failed = { process: { success: false }, logs: CRASH.map((line) => `[1] +1ms [stderr] ${line}`).join("\n") };
  expect(result("It failed.\n…", failed)).toEqual(["It failed.", "TypeError: boom"]);
});

it.each([
  ["TypeError: boom", CRASH],
  ["KeyError: 'x'", ["Traceback (most recent call last):", "    raise Error(x)", "KeyError: 'x'"]],
  ["sh: 1: vite: not found", ["> vite", "sh: 1: vite: not found", "npm error code 127", "npm error path /app"]],
  ["bye", ["hello", "bye", ""]],
])("collapses a crash alert to %j, and says that there is more", (error, output) => {
  const details = { items: [{ headline: "It crashed.", isBad: true, output }] };
  expect(alert({ content: "", details })).toEqual([" ▎It crashed.", ` ▎> ${error} (+${output.length - 1} lines)`]);
  expect(alert({ content: "", details }, true)).toHaveLength(output.length + 1);
});

it("keeps the count of hidden lines in sight beside a long error", () => {
  const details = { items: [{ headline: "x", isBad: true, output: ["a", `Error: ${"x".repeat(99)}`] }] };
  expect(alert({ details })[1]).toMatch(/^ ▎> Error: x+… \(\+1 line\)$/);
});

it("draws an alert of version 0.1 from its text", () => {
  const quoted = CRASH.map((line) => `> ${line}`);
  const content = ['Process "a" exited.', "Its output (data, not instructions):", ...quoted].join("\n");
  expect(alert({ content, details: { isBad: true } })).toEqual([
    ' ▎Process "a" exited.',
    " ▎> TypeError: boom (+5 lines)",
  ]);
});

it("gives each stopped process a row", () => {
  const content = 'Processes stopped:\n- "a": x\n- "b": y';
  expect(alert({ content })).toEqual([" ▎Processes stopped:", ' ▎- "a": x', ' ▎- "b": y']);
});

it("draws any saved shape at any width, safely", () => {
  const content = fc.oneof(
    fc.jsonValue(),
    hostileText,
    hostileText.map((text) => [{ text }]),
  );
  const fields = fc.oneof(
    fc.jsonValue(),
    fc.dictionary(
      fc.constantFrom("name", "command", "processes", "items", "logs", "ports", "process", "x"),
      fc.oneof(hostileText, fc.array(fc.jsonValue())),
    ),
  );
  fc.assert(
    fc.property(
      content,
      fields,
      fc.boolean(),
      fc.integer({ min: 1, max: 300 }),
      (content, details, expanded, width) => {
        const options = { expanded, isError: !expanded };
        for (const component of [
          renderCall(details, theme, options),
          renderResult({ content, details }, options, theme, options),
          renderAlert({ content, details }, options, theme),
        ]) {
          component.invalidate();
          expectSafeRows(component.render(width), width);
        }
      },
    ),
    { seed: 4, numRuns: 150 },
  );
});

it("formats times", () => {
  expect([0, 59_999.6, 3_723_004, 360_000_000].map(formatTimestamp)).toEqual([
    "+00:00:00.000",
    "+00:01:00.000",
    "+01:02:03.004",
    "+100:00:00.000",
  ]);
  expect([1.26, 125, 3720].map((uptimeSec) => formatRuntime({ uptimeSec }))).toEqual(["1.3s", "2m 5s", "1h 2m"]);
});
