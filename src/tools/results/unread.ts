import type { Told } from "../../agent/knowledge.ts";
import { plural } from "../../format.ts";
import type { LogPosition } from "../../logs/log-position.ts";
import type { Run } from "../../process/run.ts";
import type { ProcessInfo } from "../../types.ts";
import { excerpt, rangeHeading, readCall, unreadRange } from "./excerpt.ts";
import { queryLogs } from "./query-logs.ts";

/** The new output of a run, and its state at the same moment. */
export interface Unread extends Told {
  info: ProcessInfo;
  shown: number[];
  readTo: LogPosition;
  /** A digest under its range of numbers, or nothing. */
  text: string;
  /** The same lines in the specified form, as many of the newest as fit. */
  rows: string[];
}

export async function readUnread(run: Run, since: LogPosition, keep?: number): Promise<Unread> {
  const [info, { question }, { position, fullScreenFrom }, range] = [run.info(), run, run.log, unreadRange(run, since)];
  const [digested, { rows }] = await Promise.all([excerpt(run, range, { keep }), queryLogs(run.log, { since })]);
  const heading = `[${rangeHeading(range)}${fullScreenFrom === undefined ? "" : `; a full screen from ${fullScreenFrom}`}]`;
  const text = range[0] <= range[1] ? [heading, ...digested.rows].join("\n") : "";
  return { run, info, question, shown: digested.shown, readTo: position, text, rows };
}

/** For a read that marks the log as read, and begins after lines that were never shown. */
export function describeSkipped(run: Run, since: LogPosition, firstShown: number): string | undefined {
  const [from] = unreadRange(run, since);
  return from < firstShown
    ? `[Skipped ${plural(firstShown - from, "unread line")}: ${readCall(from, firstShown - 1)}]`
    : undefined;
}
