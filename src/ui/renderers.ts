import type { MessageRenderer, Theme, ThemeColor, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem, Component } from "@earendil-works/pi-tui";
import { oneLine, plural } from "../format.ts";
import { plainText } from "../logs/terminal-text.ts";
import type { ProcessInfo } from "../types.ts";
import { fit, wrap } from "./fit-text.ts";

// Saved history may hold any shape, and arguments arrive half streamed, so nothing here trusts a field.

const COMMAND_LENGTH = 2000;
const HEAD_ARGUMENTS = ["action", "name", "id", "command"];
const LOG_ROW = /^\[\d+\] \+\d+ms \[std(?:out|err)\] ?/;

/** Draws lines for any width, one row each unless they are to wrap. A row that is too wide would crash pi. */
class Lines implements Component {
  private cache: { width: number; rows: string[] } | undefined;
  private readonly lines: string[];
  private readonly wraps: boolean;

  constructor(lines: string[], wraps: boolean) {
    this.lines = lines;
    this.wraps = wraps;
  }

  render(width: number): string[] {
    if (this.cache?.width !== width) {
      const rows = this.lines.flatMap((line) => (this.wraps ? wrap(line, width) : fit(line, width)));
      // A full reset would also end the background of pi's box.
      this.cache = { width, rows: rows.map((row) => row.replaceAll("\x1b[0m", "\x1b[22;39m")) };
    }
    return this.cache.rows;
  }

  invalidate(): void {
    this.cache = undefined;
  }
}

export function toolRenderers(tool: string): Pick<ToolDefinition, "renderCall" | "renderResult"> {
  return {
    renderCall: (args, theme, { expanded }) => new Lines([describeCall(tool, args, theme)], expanded),
    renderResult(result, { expanded, isPartial }, theme, { isError }) {
      const lines = linesOf(result.content);
      const paint = (line: string, index: number): string =>
        theme.fg(isError && index === 0 ? "error" : "toolOutput", line);
      if (expanded || isPartial) return new Lines(lines.map(paint), expanded);
      const summary = summarize(lines, result.details);
      const hidden = lines.length - summary.length;
      const more = hidden > 0 ? theme.fg("dim", ` … +${plural(hidden, "line")}`) : "";
      return new Lines(
        summary.map((line, index) => paint(line, index) + (index === summary.length - 1 ? more : "")),
        false,
      );
    },
  };
}

export const renderAlert: MessageRenderer = ({ content, details }, { expanded }, theme) => {
  const colour: ThemeColor = fieldsOf(details).isBad === true ? "error" : "accent";
  const lines = linesOf(content);
  const isOutput = (line: string): boolean => line.startsWith("> ");
  const isHeadline = (line: string): boolean => line.startsWith("Process");
  const paint = (line: string): string =>
    isHeadline(line) ? ` ${theme.fg(colour, "▎")}${line}` : ` ${theme.fg(colour, "▎")}${theme.fg("muted", line)}`;
  if (expanded) return new Lines(lines.map(paint), true);
  const [first = "", ...others] = lines.filter((line) => isHeadline(line) || line.startsWith("- "));
  const second = others.length > 0 ? others.join(" ") : lines.findLast((line) => isOutput(line) && line.trim() !== ">");
  return new Lines([first, ...(second ? [second] : [])].map(paint), false);
};

/** For `/ps`. A name that cannot be typed is completed as its id. */
export function completionsFor(processes: ProcessInfo[], prefix: string): AutocompleteItem[] | null {
  const items = processes
    .filter(({ name, id }) => name.startsWith(prefix) || id.startsWith(prefix))
    .map(({ name, id, command }) => {
      const label = oneLine(name);
      return { value: label === name.trim() ? name : id, label, description: oneLine(command) };
    });
  return items.length > 0 ? items : null;
}

function describeCall(tool: string, args: unknown, theme: Theme): string {
  const fields = fieldsOf(args);
  const show = (key: string, colour: ThemeColor, prefix = ""): string[] => {
    const value = fields[key];
    return typeof value === "string" ? [theme.fg(colour, prefix + oneLine(value, COMMAND_LENGTH))] : [];
  };
  const options = Object.entries(fields)
    .filter(([key, value]) => !HEAD_ARGUMENTS.includes(key) && value !== null && value !== undefined)
    .map(([key, value]) => theme.fg("dim", oneLine(value === true ? key : `${key}=${JSON.stringify(value)}`)));
  const head = [...show("action", "toolTitle"), ...show("name", "accent"), ...show("id", "accent")];
  return [theme.fg("toolTitle", theme.bold(tool)), ...head, ...show("command", "muted", "$ "), ...options].join(" ");
}

/** The one or two lines that say most. */
function summarize(lines: string[], details: unknown): string[] {
  const { processes, returnedLines } = fieldsOf(details);
  const told = lines.filter((line) => line.replace(LOG_ROW, "").trim() !== "");
  if (Array.isArray(processes) && processes.length > 1) {
    const infos = processes.map(fieldsOf);
    const names = infos.map(
      ({ name, running }) => (typeof name === "string" ? name : "?") + (running ? "" : " (ended)"),
    );
    const running = infos.filter((info) => info.running).length;
    return [`${infos.length} processes, ${running} running`, oneLine(names.join(", "), COMMAND_LENGTH)];
  }
  if (typeof returnedLines === "number") return told.slice(-2).map((line) => line.replace(LOG_ROW, ""));
  const [first = "", ...rest] = told;
  const output = rest.filter((line) => !/^(?:Logs|Max log delay|Previous run)\b/.test(line));
  const second = output.find((line) => line.startsWith("Listening on:")) ?? output.at(-1);
  return second ? [first, second] : [first];
}

function linesOf(content: unknown): string[] {
  const parts = Array.isArray(content) ? content.map((part) => fieldsOf(part).text) : [content];
  return parts.flatMap((text) => (typeof text === "string" ? text.split("\n").map(plainText) : []));
}

function fieldsOf(value: unknown): Partial<Record<string, unknown>> {
  return typeof value === "object" && value !== null ? value : {};
}
