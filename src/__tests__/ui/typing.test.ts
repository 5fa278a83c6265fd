import { expect, it } from "vitest";
import { HOLD } from "../helpers/children.ts";
import { makeEngine } from "../helpers/engine.ts";
import { KEY, openDialog } from "./open-dialog.ts";

const LEAVE = "\x1d";

async function typingInto(command, options?) {
  const engine = makeEngine();
  await engine.spawn("app", command, options);
  const dialog = openDialog(engine);
  dialog.press("i");
  dialog.screen();
  return { ...engine, ...dialog };
}

it("sends an edited line to pipes at Enter, pasted lines as lines, and the end of input at Ctrl+D", async () => {
  const { press, screen, texts, ended } = await typingInto("cat");
  press(..."qx", "\x7f", "r");
  expect(screen()).toMatch(/typing into app.*Send: qr/s);
  press("\r", "\x1b[200~one\r\ntwo\x1b[201~", "!", "\r", "\x04");
  await ended("app");
  expect(texts("app")).toEqual(["qr", "one", "two!"]);
});

it("hides a password that is typed for pipes, and interrupts at Ctrl+C", async () => {
  const { press, screen, ended } = await typingInto("printf 'Password: '; exec cat");
  await expect.poll(screen).toContain("│ Password:");
  press(..."hunter2");
  expect(screen()).toMatch(/Send: •{7} /);
  press("\x03");
  expect((await ended("app")).signal).toBe("SIGINT");
});

it("draws a terminal at the pane's size, keeps keys in order, and restores the size at Ctrl+]", async () => {
  const command = 'while read line; do echo "$line $(stty size)"; done';
  const { press, screen, painted, core, texts } = await typingInto(command, { tty: true });
  press(..."the quick", "\x1b[120u", "\x1b[120;1:3u", "\x1b[200~ fox\x1b[201~", "\r");
  await expect.poll(screen).toMatch(/^│the quickx fox 10 78 +│$/m);
  expect(painted()).toContain("\x1b[7m \x1b[27m");
  press(LEAVE);
  await core.get("app").write({ text: "then\n" });
  await expect.poll(() => texts("app").at(-1)).toBe("then 40 120");
});

it("gives Esc, Tab and Ctrl+C to a terminal, and shows nothing of a password", async () => {
  const command = "stty raw -echo; echo ready; head -c 9 | wc -c; " + HOLD;
  const { press, screen, close, texts } = await typingInto(command, { tty: true });
  await expect.poll(screen).toContain("│ready");
  press(KEY.escape, KEY.tab, "\x03", ..."sesame");
  await expect.poll(screen).toMatch(/│ *9 /);
  expect(screen() + texts("app").join()).not.toContain("sesame");
  expect(close).not.toHaveBeenCalled();
});

it("takes no key for a command when the process ends under the typist's hands", async () => {
  const { press, screen, ended, core } = await typingInto("read line; exit 1", { tty: true });
  press("\r");
  await ended("app");
  press("c");
  expect([core.runs().length, screen()]).toEqual([1, expect.stringContaining("it has ended")]);
  press(KEY.escape, "i");
  expect(screen()).toContain("It is not running");
});

it("shows why input was not taken", async () => {
  const { press, screen } = await typingInto(HOLD);
  press("\x04", "a", "\r");
  await expect.poll(screen).toMatch(/stdin\s.*closed/s);
});

it("shows the top of a full-screen program when no one types, and lets the reader move down it", async () => {
  const { press, lines, screen } = await typingInto(`read x; printf '\\033[?1049h\\033[H'; seq 30; ${HOLD}`, {
    tty: true,
  });
  press(LEAVE);
  expect(screen()).not.toContain("typing");
  press("i", "\r", LEAVE);
  await expect.poll(() => lines().slice(0, 2)).toEqual(["1", "2"]);
  press(KEY.pageDown, KEY.pageDown, KEY.pageDown, KEY.down);
  expect(lines().at(-1)).toBe("30");
  press(KEY.end);
  expect(lines()[0]).toBe("1");
});
