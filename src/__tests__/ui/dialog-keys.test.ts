import { expect, it } from "vitest";
import { commandOf, moveOf } from "../../ui/dialog/dialog-keys.ts";
import { plainKeys } from "../../ui/dialog/plain-keys.ts";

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
  ["previousMatch", ["N", "\x1b[110:78;2u", "\x1b[27;2;78~"]],
  ["help", ["?", "\x1b[47:63;2u", "\x1b[27;2;63~"]],
  [undefined, ["X", "\x1bx", "\x18", "\x1b[200~x\x1b[201~"]],
])("reads the command %s as each terminal sends it", (command, sequences) => {
  expect(sequences.map(commandOf)).toEqual(sequences.map(() => command));
});

it.each([
  ["a", ["a", "\x1b[97u", "\x1b[97;1:2u", "\x1b[97;129u"]],
  ["A", ["\x1b[97:65;2u", "\x1b[97;2u", "\x1b[27;2;65~"]],
  ["\x03", ["\x03", "\x1b[99;5u", "\x1b[27;5;99~", "\x1b[1089::99;5u"]],
  ["\x1d", ["\x1b[93;5u", "\x1b[27;5;93~"]],
  ["\x1bb", ["\x1bb", "\x1b[98;3u"]],
  ["\x1b", ["\x1b", "\x1b[27u"]],
  ["\r", ["\r", "\x1bOM", "\x1b[13u", "\x1b[57414u", "\x1b[13;2u"]],
  ["\x1b[Z", ["\x1b[Z", "\x1b[9;2u"]],
  ["\x1b[A", ["\x1bOA", "\x1b[1;1:2A", "\x1b[1;129A"]],
  ["\x1b[1;5C", ["\x1b[1;5C", "\x1b[1;133:1C"]],
  ["\x1b[H", ["\x1b[1~", "\x1bOH"]],
  ["\x1b[3~", ["\x1b[3~", "\x1b[3;129~"]],
  ["\x1bOP", ["\x1bOP", "\x1b[P"]],
  ["1", ["\x1b[57400u"]],
  ["x:3u\ny", ["\x1b[200~x:3u\ny\x1b[201~"]],
  ["", ["\x1b[97;1:3u", "\x1b[1;1:3A", "\x1b[57441;2u", "\x1b[99;9u"]],
])("gives a child %j as a plain terminal would", (plain, sequences) => {
  expect(sequences.map(plainKeys)).toEqual(sequences.map(() => plain));
});
