import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { fit, wrap } from "../fit-text.ts";
import type { Hint } from "./dialog-frame.ts";
import type { LogPane } from "./log-pane.ts";
import type { Item } from "./process-list.ts";

const KEY_WIDTH = 11;
const MIN_COLUMN_WIDTH = 39;

/** A row is "key|meaning", with a colour for a symbol; without a bar it is a heading. */
const COLUMNS = [
  `
Read
Tab ⇧Tab|next, previous process
↑↓ PgUp/Dn|move; Shift selects
Home End|oldest line; follow
/|filter by text or regex
Esc|drop the filter; close
n N|next, previous match
m|merge all logs by time
w t|wrap lines; hide times
Enter|insert lines in the draft
y|copy lines
p|path of the log file
d|dock above the editor`,
  `
Run
i|type in; Ctrl+] leaves
a|start a new process
r|restart it
x|stop it; again to kill
c|clear finished processes

Symbols
● ◐|ready; starting, stopping|success
?|waiting for input|warning
!|port lost, or shell failed|error
✓ ✗|exited with 0; failed|text
■ ○|stopped; not started|muted
! in a log|printed to stderr|error`,
];

/** Every key and symbol, in two columns where they fit. */
export function drawHelp(width: number, theme: Theme): string[] {
  const isSplit = width >= 2 * MIN_COLUMN_WIDTH;
  const columnWidth = isSplit ? Math.min(50, Math.floor(width / 2)) : width;
  const drawRow = (row: string): string[] => {
    const [key = "", meaning, colour = "accent"] = row.split("|");
    if (!meaning) return [` ${theme.bold(key)}`];
    const label = (index: number): string => theme.fg(colour as ThemeColor, (index ? "" : key).padEnd(KEY_WIDTH));
    return wrap(meaning, Math.max(2, columnWidth - KEY_WIDTH - 1)).map((text, index) => ` ${label(index)}${text}`);
  };
  const [left = [], right = []] = COLUMNS.map((column) => column.split("\n").flatMap(drawRow));
  const rows = isSplit ? right.map((row, index) => fit(left[index] ?? "", columnWidth) + row) : [...left, ...right];
  return rows.map((row) => fit(row, width));
}

/** The keys for the bottom of the dialog, the most needed first. */
export function hintsFor(item: Item | undefined, pane: LogPane): Hint[] {
  const info = item?.run?.info();
  const when = (condition: unknown, ...hints: Hint[]): Hint[] => (condition ? hints : []);
  const { hasSelection } = pane.viewport;
  const quoting: Hint[] = [
    ["Ctrl+Enter/Enter", "insert"],
    ["y", "copy"],
  ];
  return [
    ["Esc", pane.isFiltered ? "show context" : "close"],
    ["?", "help"],
    ...when(hasSelection, ...quoting),
    ...when(info?.waitingForInput, ["i", "answer"]),
    ...when(pane.filter, ["n/N", "match"]),
    ...when(item, ["Tab", "switch"], ["r", info ? "restart" : "start it"]),
    ...when(info?.running, ["x", info?.stoppedBy ? "force kill" : "stop"]),
    ...when(info?.running && !info.waitingForInput, ["i", "type"]),
    ["a", "start new"],
    ...when(info, ["/", "filter"], ["m", pane.isMerged ? "unmerge" : "merge"], ["w", pane.wraps ? "unwrap" : "wrap"]),
    ...when(info && !hasSelection, ["Shift+↑↓", "select"], ...quoting),
    ...when(item, ["c", "clear finished"]),
  ];
}
