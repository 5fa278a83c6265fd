import fc from "fast-check";
import { expect, it } from "vitest";
import { Batch } from "../../logs/batch.ts";
import { LineMatcher } from "../../logs/line-matcher.ts";
import { plainText } from "../../logs/terminal-text.ts";
import { TimeLimit } from "../../logs/time-limit.ts";

const offsetsIn = (matcher, lines) =>
  matcher
    .findInBatch(new Batch(0, lines.length, Buffer.from(`${lines.join("\n")}\n`)), 0, lines.length - 1)
    .map(({ number }) => number);

it.each([
  ["[warn]", { literal: true, ignoreCase: true }, [0]],
  ["(?i)ERROR", {}, [1]],
  [".*error|^\\[", {}, [0, 1]],
  ["\\p{Script=Han}", {}, [2]],
  ["日本", {}, [2]],
  ["(?i)ÉCHEC", {}, [3]],
])("finds %s", (pattern, options, expected) => {
  const lines = ["[WARN] disk", "an error", "日本", "échec", " ".repeat(5000)];
  expect(offsetsIn(new LineMatcher("grep", pattern, options), lines)).toEqual(expected);
});

it("finds in printed lines what the plain regex finds in their text", () => {
  const atoms = String.raw`ab ba a b A é 🎉 . .* .+ a* b+ a? b{2} a{0} * + ? ^ $ | | \b \s \w+ \. \x61 \u0062 [^a] [a|(] [\]b] (ab|ba) (?:ab)? (?<n>ab)+ (a|) (?!ab) (?=ab) (?<=ab) (?<!ab) \1 {`;
  const pattern = fc
    .array(fc.constantFrom(...atoms.split(" ")), { minLength: 1, maxLength: 5 })
    .map((parts) => parts.join(""));
  const unit = fc.constantFrom(
    "a",
    "b",
    "ab",
    "ab",
    "AB",
    "é",
    "🎉",
    " ",
    ".",
    "\u2028",
    "\x1b[31m",
    "\x1b[2K",
    "\x1b(B",
    "\x1b[",
    "\r",
    "\b",
    "\0",
    "\x07",
  );
  const lines = fc.array(fc.string({ unit, maxLength: 5 }), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(
      pattern,
      lines,
      fc.boolean(),
      fc.boolean(),
      fc.boolean(),
      (source, printed, ignoreCase, isSparse, isColoured) => {
        let regex;
        try {
          regex = new RegExp(source, ignoreCase ? "is" : "s");
        } catch {
          return;
        }
        const all = isSparse ? [...printed, ...Array(500).fill(isColoured ? "\x1b[1m-\x1b[m" : "---------")] : printed;
        const expected = all.flatMap((line, index) => (regex.test(plainText(line)) ? index : []));
        expect(offsetsIn(new LineMatcher("grep", source, { ignoreCase }), all)).toEqual(expected);
      },
    ),
    { seed: 1, numRuns: 6000 },
  );
});

it.each([".*ERROR.*|.*FATAL.*", "(.*ERROR.*)|(.*FATAL.*)", "(?i).*(error|fatal).*", "\\s+error", ".*\\d+z"])(
  "keeps the everyday pattern %s on long lines",
  (pattern) => {
    const matcher = new LineMatcher("grep", pattern);
    const lines = Array(60).fill(`${"x ".repeat(500)}`);
    for (let batch = 0; batch < 50; batch++) expect(offsetsIn(matcher, lines)).toEqual([]);
  },
);

it("names what is wrong with a pattern", () => {
  expect(() => new LineMatcher("grep", "(")).toThrow(
    /grep \/\(\/ is an invalid regex: Unterminated group.*grepLiteral/,
  );
  expect(() => new LineMatcher("waitFor", ".**")).toThrow(/waitFor .* invalid regex.*escape/);
  expect(() => new LineMatcher("grep", "a".repeat(10_001))).toThrow(/limit is 10000/);
});

it.each([
  ["once for long", [400]],
  ["often", Array(24).fill(50)],
])("keeps a sound pattern when a busy machine holds pi up %s", (_how, holdUps) => {
  const limit = new TimeLimit();
  const work = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, holdUps.pop() ?? 0);
  while (holdUps.length > 0) expect(limit.run(work, 8)).toBe(true);
});

it("stops a pattern that runs away on one line, or is slow on all", () => {
  expect(() => new LineMatcher("grep", "^(a+)+$").find([`${"a".repeat(50)}!`])).toThrow(/took too long/);
  const slow = new LineMatcher("grep", "^(a+)+$");
  expect(() => Array.from({ length: 5000 }, () => slow.find([`${"a".repeat(20)}!`]))).toThrow(/took too long/);
});
