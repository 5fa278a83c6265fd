import type { Theme } from "@earendil-works/pi-coding-agent";
import { visibleWidth, type Input } from "@earendil-works/pi-tui";
import { oneLine } from "../../format.ts";
import { colouredText } from "../../logs/terminal-text.ts";
import { fit, wrap } from "../fit-text.ts";
import { DialogFrame, type Hint, type Size } from "./dialog-frame.ts";
import { drawHelp, hintsFor } from "./help.ts";
import type { LogPane } from "./log-pane.ts";
import { drawList, drawTabs, listWidthFor, type Item } from "./process-list.ts";
import type { Typing } from "./typing.ts";

const NO_PROCESSES =
  'No processes yet.\n\nPress a to start one, or ask the agent: "start the dev server".\nIts log appears here as it is printed.';
const DORMANT = "It was stopped with the last session. Press r to start it.";
/** Below these heights the frame gives the log its command rule, and its second row of hints. */
const MIN_HEIGHT_FOR_COMMAND = 14;
const MIN_HEIGHT_FOR_MORE_HINTS = 24;
/** Below this width the marks and names of a row may not fit. */
const SAFE_WIDTH = 16;

/** Who gets the keys. */
export type Mode =
  | { kind: "log" }
  | { kind: "filter"; input: Input; isRegex?: boolean }
  | { kind: "start"; input: Input }
  | { kind: "typing"; typing: Typing }
  | { kind: "help"; top: number };

export interface DialogState {
  items: Item[];
  active: number;
  pane: LogPane;
  mode: Mode;
  /** Shown until the next key. */
  notice?: { text: string; isError?: boolean; path?: string | undefined } | undefined;
}

export interface Drawing {
  rows: string[];
  /** The index of the item that a click here opens. */
  itemAt(x: number, y: number): number | undefined;
}

/** The whole dialog, at exactly this size unless the height is too small for the frame. */
export function drawDialog(state: DialogState, { width, height }: Size, theme: Theme): Drawing {
  const { items, active, pane, mode } = state;
  const item = items[active];
  const listWidth = mode.kind === "help" ? 0 : listWidthFor(items, width);
  const frame = new DialogFrame(theme, width, listWidth);
  const title = theme.fg("accent", theme.bold("Process Logs"));
  const command = pane.isMerged ? "all processes, merged by time" : `$ ${oneLine(item?.command ?? "", width)}`;
  const subject = theme.fg("muted", command);
  const tabs = listWidth || mode.kind === "help" ? [] : drawTabs(items, active, frame.inner, theme);

  const above = [listWidth ? frame.rule("╭┬╮", subject, title) : frame.rule("╭╮", title)];
  if (tabs.length > 0)
    above.push(
      frame.row(
        tabs
          .map(({ text }) => text)
          .join("")
          .trimEnd(),
      ),
    );
  if (tabs.length > 0 && height >= MIN_HEIGHT_FOR_COMMAND) above.push(frame.rule("├┤", subject));
  const below = [...drawFooter(state, frame, height, theme), frame.rule("╰╯")];
  const room = Math.max(1, height - above.length - below.length - 1);
  const size = { width: Math.max(1, frame.inner - (listWidth && listWidth + 1)), height: room };
  const { rows: body, status } = drawBody(state, size, theme);
  const list = listWidth ? drawList(items, active, { width: listWidth, height: room }, theme) : [];
  const middle = Array.from({ length: room }, (_, y) => {
    const left = listWidth ? (list[y]?.text ?? " ".repeat(listWidth)) + frame.side : "";
    return frame.side + left + (body[y] ?? " ".repeat(size.width)) + frame.side;
  });
  const rows = [...above, ...middle, frame.rule("├┴┤", status), ...below];
  return {
    rows: width < SAFE_WIDTH ? rows.map((row) => fit(row, width)) : rows,
    itemAt(x, y) {
      if (listWidth) return x <= listWidth ? list[y - 1]?.index : undefined;
      let end = 2;
      return y === 1 ? tabs.find(({ text }) => x < (end += visibleWidth(text)))?.index : undefined;
    },
  };
}

function drawBody({ items, active, pane, mode }: DialogState, size: Size, theme: Theme): ReturnType<LogPane["render"]> {
  if (mode.kind === "help") {
    const rows = drawHelp(size.width, theme);
    mode.top = Math.max(0, Math.min(mode.top, rows.length - size.height));
    return {
      rows: rows.slice(mode.top),
      status: mode.top + size.height < rows.length ? theme.fg("dim", "↓ more") : "",
    };
  }
  const typing = mode.kind === "typing" ? mode.typing : undefined;
  const live = typing?.render(size);
  const { rows, status } = live ? { rows: live, status: "" } : pane.render(size, theme);
  const typed = typing?.run.isLive ? `typing into ${oneLine(typing.run.name, 24)}` : "it has ended";
  const empty = pane.runs.length > 0 ? pane.describeEmpty() : items[active] ? DORMANT : NO_PROCESSES;
  const message = (): string[] => ["", ...empty.split("\n")].flatMap((line) => wrap(line, Math.max(1, size.width - 4)));
  return {
    rows: rows.length > 0 ? rows : message().map((row) => fit(`  ${theme.fg("muted", row)}`, size.width)),
    status: typing ? theme.fg("warning", theme.bold(typed)) : status,
  };
}

function drawFooter(
  { items, active, pane, mode, notice }: DialogState,
  frame: DialogFrame,
  height: number,
  theme: Theme,
): string[] {
  const item = items[active];
  const message = notice && theme.fg(notice.isError ? "error" : "accent", notice.text);
  const notices = message ? frame.paragraph(message, Math.max(1, Math.floor(height / 5))) : [];
  const facts = item ? [frame.diagnostics(item.run?.info(), pane.isMerged ? item.name : undefined)] : [];
  const field = (label: string, input: Input, isSecret = false): string => {
    const width = Math.max(4, frame.inner - label.length - 2);
    // pi's input begins with a prompt of two columns.
    const text = isSecret
      ? ` ${"•".repeat(Math.min(width, input.getValue().length))}`
      : colouredText(input.render(width + 1)[0] ?? "").slice(1);
    return frame.row(theme.fg("accent", label) + text);
  };
  const hints = (...list: Hint[]): string[] => frame.hints(list, 1);
  switch (mode.kind) {
    case "help":
      return hints(["Esc", "back"], ["↑↓", "scroll"]);
    case "filter": {
      const [label, other] = pane.filter?.isRegex || mode.isRegex ? ["Regex:", "as text"] : ["Filter:", "as regex"];
      return [
        field(label, mode.input),
        ...hints(["Enter", "keep"], ["Esc", "show context"], ["Ctrl+R", other], ["↑↓", "move"]),
      ];
    }
    case "start":
      return [...notices, field("Start:", mode.input), ...hints(["Enter", "run [NAME:] COMMAND"], ["Esc", "cancel"])];
    case "typing": {
      const { line, run, isSecret } = mode.typing;
      return [
        ...notices,
        ...(line && run.isLive ? [field("Send:", line, isSecret)] : facts),
        ...hints(...mode.typing.hints),
      ];
    }
    case "log":
      return [
        ...(message ? notices : facts),
        ...frame.hints(hintsFor(item, pane), height < MIN_HEIGHT_FOR_MORE_HINTS ? 1 : 2),
      ];
  }
}
