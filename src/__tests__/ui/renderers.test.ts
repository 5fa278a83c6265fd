import fc from "fast-check";
import { expect, it } from "vitest";
import { formatRuntime } from "../../format.ts";
import { formatTimestamp } from "../../ui/format-timestamp.ts";
import { completionsFor, renderAlert, toolRenderers } from "../../ui/renderers.ts";
import { expectSafeRows, hostileText, theme, uncoloured } from "../helpers/screen.ts";

const { renderCall, renderResult } = toolRenderers("tool");
const shown = (component) => component.render(60).map((row) => uncoloured(row).trimEnd());
const result = (text, details = {}, options = {}) =>
  shown(renderResult({ content: [{ text }], details }, options, theme, {}));

it("draws a call on one line", () => {
  const args = { action: "start", name: "a", command: "x\ny", end: true, tail: 5, cwd: null };
  expect(shown(renderCall(args, theme, {}))).toEqual(["tool start a $ x\\ny end tail=5"]);
});

it("collapses a result to the two lines that say most", () => {
  const boot = "Process 'a' started (PID 1).\nStartup time: 1s\nListening on: 80\n\nready";
  expect(result(boot)).toEqual(["Process 'a' started (PID 1).", "Listening on: 80 … +3 lines"]);
  expect(result(boot, {}, { expanded: true })).toEqual(boot.split("\n"));
  expect(result("a\nb\nc", {}, { isPartial: true })).toEqual(["a", "b", "c"]);
  expect(result("[1] +1ms [stdout] a\n[2] +1ms [stderr] b\n[3] +1ms [stdout] ", { returnedLines: 3 })).toEqual([
    "a",
    "b … +1 line",
  ]);
  expect(result("x\ny", { processes: [{ name: "a", running: true }, { name: "b" }] })).toEqual([
    "2 processes, 1 running",
    "a, b (ended)",
  ]);
});

it("collapses an alert to its headline and its last line", () => {
  const content = 'Process "a" exited.\nIts output:\n> one\n> boom\n> ';
  expect(shown(renderAlert({ content, details: { isBad: true } }, {}, theme))).toEqual([
    ' ▎Process "a" exited.',
    " ▎> boom",
  ]);
  expect(shown(renderAlert({ content }, { expanded: true }, theme))).toHaveLength(5);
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
      fc.constantFrom("name", "command", "processes", "x"),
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

it("completes names, and ids for names that cannot be typed", () => {
  const processes = [
    { name: "web", id: "proc_1", command: "x" },
    { name: "w\n", id: "proc_2", command: "y" },
  ];
  expect(completionsFor(processes, "w").map(({ value }) => value)).toEqual(["web", "proc_2"]);
  expect(completionsFor(processes, "z")).toBeNull();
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
