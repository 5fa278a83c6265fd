import { expect, it } from "vitest";
import { commandOf, moveOf } from "../../ui/dialog-keys.ts";

it.each([
  ["home", false, ["\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~"]],
  ["end", false, ["\x1b[F", "\x1bOF", "\x1b[4~", "\x1b[8~"]],
  ["up", false, ["\x1b[A", "\x1bOA", "\x1b[1;1:2A", "\x1b[1;129A"]],
  ["up", true, ["\x1b[1;2A", "\x1b[a"]],
  ["pageDown", true, ["\x1b[6;2~", "\x1b[6$"]],
  ["tab", true, ["\x1b[Z", "\x1b[9;2u", "\x1b[27;2;9~"]],
])("knows %s (shift: %s) as each terminal sends it", (key, shift, sequences) => {
  expect(sequences.map(moveOf)).toEqual(sequences.map(() => ({ key, shift })));
});

it.each([
  ["insert", ["\r", "\n", "\x1bOM", "\x1b[13;5u", "\x1b[27;5;13~"]],
  ["cancel", ["\x1b", "\x1b[27u", "\x03"]],
  ["close", ["q", "\x1b\x10", "\x1b[112;7u"]],
  ["stop", ["x", "\x1b[120u"]],
  ["filter", ["/", "\x1b[47u"]],
  [undefined, ["X", "\x1bx", "\x18", "\x1b[200~x\x1b[201~"]],
])("reads the command %s as each terminal sends it", (command, sequences) => {
  expect(sequences.map(commandOf)).toEqual(sequences.map(() => command));
});
