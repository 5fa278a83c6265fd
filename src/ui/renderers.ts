import type { MessageRenderer, Theme, ThemeColor, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { visibleWidth, type Component } from "@earendil-works/pi-tui";
import { oneLine, plural } from "../format.ts";
import { plainText } from "../logs/terminal-text.ts";
import type { AlertItem } from "../types.ts";
import { fit, wrap } from "./fit-text.ts";

// Saved history may hold any shape, and arguments arrive half streamed, so nothing here trusts a field.

const COMMAND_LENGTH = 2000;
const HEAD_ARGUMENTS = ["action", "name", "id", "command"];
const LOG_ROW = /^\[\d+\] \+\d+ms \[std(?:out|err)\] ?/;
const MAX_COLLAPSED_ITEMS = 5;
const MAX_HEADLINE_ROWS = 3;
// eslint-disable-next-line no-control-regex -- `fit` pads before its reset
const PADDING = / +(\x1b\[0m)?$/;
/** An exception with its message, as Node, Python, Java, Go and Rust print it. */
const EXCEPTION = /^\W{0,8}(?:[\w.]{0,80}(?:Error|Exception)\b[^:]{0,40}: |panic: |thread .{0,80} panicked)/;
const TROUBLE = /\b(?:error|fatal|fail(?:ed|ure)?|cannot|denied|not found|no such)\b/i;
/** What follows an error and says nothing of it. */
const AFTERMATH = /^(?:Node\.js v\d|\s+at |npm (?:error|ERR!) (?:code|path|command|A complete)|\s*ELIFECYCLE|\W*$)/;

/** With `isList`, the output is the entries of a list. */
type ShownAlert = AlertItem & { isList?: boolean };

interface Row {
  text: string;
  /** Stands before each row of the text. */
  bar?: string;
  /** Stays in sight when the text is cut. */
  end?: string;
  /** How many rows it may wrap to in the collapsed view. */
  maxRows?: number;
}

/** Draws lines for any width. A row that is too wide would crash pi. */
class Lines implements Component {
  private cache: { width: number; rows: string[] } | undefined;
  private readonly lines: Row[];
  private readonly isExpanded: boolean;

  constructor(lines: Row[], isExpanded: boolean) {
    this.lines = lines;
    this.isExpanded = isExpanded;
  }

  render(width: number): string[] {
    if (this.cache?.width !== width) {
      const rows = this.lines.flatMap(({ text, bar = "", end = "", maxRows }) => {
        const room = Math.max(1, width - visibleWidth(bar + end));
        const parts =
          this.isExpanded || maxRows ? wrap(text, room, this.isExpanded ? Infinity : maxRows) : [fit(text, room)];
        return parts.map((part) => (bar || end ? fit(bar + part.replace(PADDING, "$1") + end, width) : part));
      });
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
    renderCall: (args, theme, { expanded }) => new Lines([{ text: describeCall(tool, args, theme) }], expanded),
    renderResult(result, { expanded, isPartial }, theme, { isError }) {
      const lines = linesOf(result.content);
      const paint = (line: string, index: number): Row => ({
        text: theme.fg(isError && index === 0 ? "error" : "toolOutput", line),
      });
      if (expanded || isPartial) return new Lines(lines.map(paint), expanded);
      const summary = summarize(lines, result.details, isError);
      return new Lines(withMore(summary.map(paint), lines.length - summary.length, theme), false);
    },
  };
}

export const renderAlert: MessageRenderer = ({ content, details }, { expanded }, theme) => {
  const { isBad, items } = fieldsOf(details);
  const alerts =
    Array.isArray(items) && items.length > 0 ? items.map(itemOf) : parseAlert(linesOf(content), isBad === true);
  const shown = expanded ? alerts : alerts.slice(0, MAX_COLLAPSED_ITEMS);
  const rows = shown.flatMap(({ headline, isBad: isFailure, output, isList }) => {
    const bar = ` ${theme.fg(isFailure ? "error" : "accent", "▎")}`;
    const telling = isList ? output.slice(0, MAX_COLLAPSED_ITEMS) : tellingLine(output, isFailure);
    const lines = (expanded ? output : telling).map((line) => ({
      bar,
      text: theme.fg("muted", `${isList ? "-" : ">"} ${line}`),
    }));
    return withMore(
      [{ bar, text: headline, maxRows: MAX_HEADLINE_ROWS }, ...lines],
      output.length - lines.length,
      theme,
    );
  });
  if (shown.length < alerts.length) rows.push({ text: theme.fg("dim", `  +${alerts.length - shown.length} more`) });
  return new Lines(rows, expanded);
};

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
function summarize(lines: string[], details: unknown, isError: boolean): string[] {
  const { processes, returnedLines, logs, ports, outcome, process } = fieldsOf(details);
  if (Array.isArray(processes) && processes.length > 1) {
    const infos = processes.map(fieldsOf);
    const names = infos.map(
      ({ name, running }) => (typeof name === "string" ? name : "?") + (running ? "" : " (ended)"),
    );
    const running = infos.filter((info) => info.running).length;
    return [`${infos.length} processes, ${running} running`, oneLine(names.join(", "), COMMAND_LENGTH)];
  }
  const [headline = "", ...rest] = lines.filter((line) => line.trim() !== "");
  const output = (typeof logs === "string" ? linesOf(logs) : rest).map((line) => line.replace(LOG_ROW, ""));
  const said = output.filter((line) => line.trim() !== "");
  if (typeof returnedLines === "number" && returnedLines > 0 && said.length > 0) return said.slice(-2);
  const open = Array.isArray(ports) ? ports.filter((port) => typeof port === "number") : [];
  if (open.length > 0) return [headline, `Listening on ${open.map((port) => `:${port}`).join(" ")}`];
  const ending = fieldsOf(process);
  const hasFailed = process === undefined ? outcome === "ended" : ending.success === false && !ending.stoppedBy;
  return [headline, ...tellingLine(said, isError || hasFailed)];
}

/** The error, if there was one, and otherwise the last line. */
function tellingLine(lines: string[], hasFailed: boolean): string[] {
  const said = lines.filter((line) => (hasFailed ? !AFTERMATH.test(line) : line.trim() !== ""));
  const error = said.findLast((line) => EXCEPTION.test(line)) ?? said.find((line) => TROUBLE.test(line));
  const line = (hasFailed ? error : undefined) ?? said.at(-1);
  return line === undefined ? [] : [line.trim()];
}

function withMore(rows: Row[], hidden: number, theme: Theme): Row[] {
  const end = theme.fg("dim", ` (+${plural(hidden, "line")})`);
  return rows.map((row, index) => (hidden > 0 && index === rows.length - 1 ? { ...row, end, maxRows: 0 } : row));
}

function itemOf(saved: unknown): ShownAlert {
  const { headline, isBad, output } = fieldsOf(saved);
  const lines = Array.isArray(output) ? output.flatMap(linesOf) : [];
  return { headline: linesOf(headline).join(" "), isBad: isBad === true, output: lines };
}

/** For a message that has only its text: headings, each over "- " or "> " lines. */
function parseAlert(lines: string[], isBad: boolean): ShownAlert[] {
  const items: ShownAlert[] = [];
  for (const line of lines) {
    const item = items.at(-1);
    if (item && /^[->](?: |$)/.test(line)) {
      item.output.push(line.slice(2));
      item.isList = line.startsWith("-");
    } else if (line !== "" && !(item && line.startsWith("Its output")))
      items.push({ headline: line, isBad, output: [] });
  }
  return items;
}

function linesOf(content: unknown): string[] {
  const parts = Array.isArray(content) ? content.map((part) => fieldsOf(part).text) : [content];
  return parts.flatMap((text) => (typeof text === "string" ? text.split("\n").map(plainText) : []));
}

function fieldsOf(value: unknown): Partial<Record<string, unknown>> {
  return typeof value === "object" && value !== null ? value : {};
}
