/* eslint-disable no-control-regex */
import { visibleWidth } from "@earendil-works/pi-tui";
import fc from "fast-check";
import { expect } from "vitest";

export { theme } from "./theme.js";

export const uncoloured = (text) => text.replace(/\x1b\[[\d;:]*m/g, "");

/** What programs print that could harm a screen. */
export const hostileText = fc
  .array(
    fc.oneof(
      fc.constantFrom(
        "\x1b[2J",
        "\x1b[5;5H",
        "\x1b]0;title\x07",
        "\x1b[?25l",
        "\x1b[?1049h",
        "\x1b",
        "\x1b[",
        "\x9b2J",
      ),
      fc.constantFrom("\x1b[31m", "\x1b[0m", "\x1b[38:2::1:2:3m", "\t", "\r", "\b", "\n", "\n", "\u202e", "\u2028"),
      fc.constantFrom(
        "日本語",
        "👨‍👩‍👧",
        "🇳🇴",
        "☺",
        "\ufe0f",
        "e\u0301",
        "กำ",
        "word ",
        "x".repeat(9000),
        "語".repeat(400),
      ),
      fc.string({ unit: "binary", maxLength: 6 }),
    ),
    { maxLength: 25, size: "max" },
  )
  .map((parts) => parts.join(""));

export function expectSafeRows(rows, width) {
  for (const row of rows) {
    expect(uncoloured(row)).not.toMatch(/[\p{Cc}\u2028-\u202e]/u);
    expect(visibleWidth(row)).toBeLessThanOrEqual(width);
  }
}
