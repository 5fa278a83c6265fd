import type { LogLine } from "../types.ts";
import { isSameLine } from "./log-position.ts";

const MAX_ANSWERS = 16;
const MAX_ECHO_LINES = 2000;

type Prompt = Pick<LogLine, "stream" | "ordinal" | "text">;

interface Answer {
  prompt: Prompt;
  /** What a terminal echoes on the prompt's own line. */
  echo: string;
  /** The further lines that were typed, each with the ordinal of its echo once that was seen. */
  later: { text: string; ordinal?: number }[];
}

/** Remembers the latest writes, so that a pattern matches neither the prompt that was answered nor the echo. */
export class AnsweredPrompts {
  private answers: Answer[] = [];

  get prompts(): Prompt[] {
    return this.answers.map(({ prompt }) => prompt);
  }

  add(prompts: readonly Prompt[], echoed: string): void {
    const [echo = "", ...rest] = echoed.split(/\r\n|[\r\n]/, MAX_ECHO_LINES).map((line) => line.trim());
    const later = rest.filter(Boolean).map((text) => ({ text }));
    const kept = this.answers.filter(({ prompt }) => !prompts.some((each) => isSameLine(each, prompt)));
    this.answers = [...kept, ...prompts.map((prompt) => ({ prompt, echo, later }))].slice(-MAX_ANSWERS);
  }

  /** What the program itself has said on this line since it was answered, or undefined if nothing. */
  saidOn(line: LogLine): string | undefined {
    const own = this.answers.find(({ prompt }) => isSameLine(prompt, line));
    if (own && line.text.startsWith(own.prompt.text.trimEnd())) {
      const rest = line.text.slice(own.prompt.text.length);
      if (own.echo.startsWith(rest.trim())) return undefined;
      return own.echo && rest.trimStart().startsWith(own.echo) ? rest.trimStart().slice(own.echo.length) : rest;
    }
    const { later = [] } = this.answers.findLast(({ prompt }) => prompt.ordinal < line.ordinal) ?? {};
    const text = line.text.trimEnd();
    const typed = later.find((each) => (each.ordinal ?? line.ordinal) === line.ordinal && text.endsWith(each.text));
    if (typed) typed.ordinal = line.ordinal;
    return typed ? undefined : line.text;
  }
}
