import type { Theme } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import type { ProcessManager } from "../../process-manager.ts";
import type { Run } from "../../process/run.ts";
import { fit } from "../fit-text.ts";
import { formatPorts, lookOf, shortenNames } from "../process-state.ts";
import type { Size } from "./dialog-frame.ts";

/** From this width on, a list beside the log takes the place of the tabs. */
const MIN_WIDTH_FOR_LIST = 100;
/** The marks, the gaps and the longest usual state. */
const LIST_FRAME_WIDTH = 19;
const TAB_NAME_LENGTH = 24;
/** Room for the marks that say how many tabs lie to either side. */
const TAB_OVERFLOW_WIDTH = 9;

/** A process, or without a run, a definition that was stopped with an earlier session. */
export interface Item {
  name: string;
  command: string;
  run?: Run;
}

/** A row of the list, or a tab, and the item that a click on it opens. */
export interface Choice {
  text: string;
  index: number;
}

export function itemsOf(manager: ProcessManager): Item[] {
  const runs = manager.runs().map((run) => ({ name: run.name, command: run.definition.command, run }));
  return [...runs, ...manager.dormant.values()];
}

/** 0 where there is no room. States do not count, so that the log does not shift when one changes. */
export function listWidthFor(items: Item[], width: number): number {
  if (width < MIN_WIDTH_FOR_LIST || items.length === 0) return 0;
  const longest = Math.max(...items.map(({ name }) => name.length));
  return Math.min(longest + LIST_FRAME_WIDTH, Math.floor(width * 0.3), 50);
}

/** As many rows as fit around the active one. */
export function drawList(items: Item[], active: number, { width, height }: Size, theme: Theme): Choice[] {
  const names = shortenNames(items, width - LIST_FRAME_WIDTH);
  const from = Math.max(0, Math.min(active - Math.floor(height / 2), items.length - height));
  const to = Math.min(items.length, from + height);
  return items.slice(from, to).map(({ run }, offset) => {
    const index = from + offset;
    const more = (text: string): Choice => ({ text: theme.fg("dim", fit(`   ${text} more`, width)), index });
    if (index !== active && index === from && from > 0) return more(`↑ ${from + 1}`);
    if (index !== active && index === to - 1 && to < items.length) return more(`↓ ${items.length - index}`);
    const info = run?.info();
    const { symbol, colour, word, urgency } = lookOf(info);
    const name = names[index] as string;
    const ports = urgency === 0 ? formatPorts(info) : "";
    const detail = ports || (info?.waitingForInput ? "needs input" : word);
    const detailWidth = Math.min(detail.length, Math.max(width - visibleWidth(name) - 6, LIST_FRAME_WIDTH - 6));
    const label = fit(name, width - detailWidth - 6);
    const state = theme.fg(ports ? "accent" : urgency > 0 ? colour : "dim", fit(detail, detailWidth));
    if (index !== active) return { text: `  ${theme.fg(colour, symbol)} ${label} ${state} `, index };
    const text = `${theme.fg("accent", "›")} ${theme.fg(colour, symbol)} ${theme.fg("accent", theme.bold(label))} ${state} `;
    return { text: theme.bg("selectedBg", text), index };
  });
}

/** As many tabs as fit around the active one. Each ends in a space. */
export function drawTabs(items: Item[], active: number, width: number, theme: Theme): Choice[] {
  const names = shortenNames(items, Math.max(7, Math.min(TAB_NAME_LENGTH, width - TAB_OVERFLOW_WIDTH - 6)));
  const tabs = items.map(({ run }, index) => {
    const { symbol, colour } = lookOf(run?.info());
    const [mark, name] = [theme.fg(colour, symbol), names[index] as string];
    if (index !== active) return { text: ` ${mark} ${theme.fg("muted", name)}  `, index };
    return { text: `${theme.bg("selectedBg", `[${mark} ${theme.fg("accent", theme.bold(name))}]`)} `, index };
  });
  if (visibleWidth(tabs.map(({ text }) => text).join("")) < width) return tabs;
  let [from, to] = [active, active + 1];
  let room = width - TAB_OVERFLOW_WIDTH - visibleWidth(tabs[active]?.text ?? "");
  const fits = (tab: Choice | undefined): boolean => tab !== undefined && (room -= visibleWidth(tab.text)) >= 0;
  for (let grew = true; grew;) {
    const [left, right] = [fits(tabs[from - 1]), fits(tabs[to])];
    [from, to, grew] = [from - Number(left), to + Number(right), left || right];
  }
  const before = from > 0 ? [{ text: theme.fg("dim", `‹${from} `), index: from - 1 }] : [];
  const after = to < tabs.length ? [{ text: theme.fg("dim", `${tabs.length - to}›`), index: to }] : [];
  return [...before, ...tabs.slice(from, to), ...after];
}
