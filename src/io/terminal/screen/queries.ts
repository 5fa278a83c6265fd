import type { Terminal } from "@xterm/headless";

/** A program that asks and never reads must not fill the queue of its input. */
const MAX_ANSWERS_PER_SECOND = 1000;
/** Text, background and cursor, by OSC number. Headless xterm has no colours of its own to report. */
const COLOURS = { 10: "ffff/ffff/ffff", 11: "0000/0000/0000", 12: "ffff/ffff/ffff" };

/** Gathers the terminal's answers to queries. Returns a function that takes those gathered so far. */
export function collectAnswers(terminal: Terminal): () => string {
  let answers = "";
  let second = 0;
  let count = 0;

  function add(answer: string): void {
    const now = Math.floor(Date.now() / 1000);
    count = now === second ? count + 1 : 1;
    second = now;
    if (count <= MAX_ANSWERS_PER_SECOND) answers += answer;
  }

  terminal.onData(add);
  for (const [code, colour] of Object.entries(COLOURS))
    terminal.parser.registerOscHandler(Number(code), (request) => {
      if (request === "?") add(`\x1b]${code};rgb:${colour}\x1b\\`);
      return true;
    });

  return () => {
    const taken = answers;
    answers = "";
    return taken;
  };
}
