import { basename } from "node:path";

/** Words that only lead to the program that matters. */
const LAUNCHERS =
  /^(?:-.*|\w+=.*|exec|env|sudo|time|npm|npx|pnpm|yarn|bunx?|uvx?|poetry|bundle|run|node|python[\d.]*)$/;

/** A short, free name for a command that came without one: "dev" for `npm run dev`. */
export function nameFor(command: string, isTaken: (name: string) => boolean): string {
  const words = (command.split(/&&|[;\n]/).findLast((part) => part.trim()) ?? "").trim().split(/\s+/);
  const word = words.find((each) => !LAUNCHERS.test(each)) ?? words[0] ?? "";
  const stem = /^(?!proc_)[\p{L}\p{N}][\p{L}\p{N}_.:-]{0,23}/u.exec(basename(word))?.[0] ?? "job";
  let name = stem;
  for (let count = 2; isTaken(name); count++) name = `${stem}-${count}`;
  return name;
}
