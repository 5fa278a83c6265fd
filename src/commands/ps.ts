import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { formatLabel, oneLine } from "../format.ts";
import type { ProcessManager } from "../process-manager.ts";
import type { Screens } from "../ui/screens.ts";
import { readPackageScripts } from "./package-scripts.ts";
import { readProcfile } from "./procfile.ts";
import type { Stack } from "./stack.ts";

export interface PsContext {
  manager: ProcessManager;
  stack: Stack;
  screens: Screens;
  cwd: string;
}

const SUB_COMMANDS = {
  start: "Start a command, a package script or a Procfile entry",
  up: "Start what was stopped with the session, or the Procfile",
  stop: "Stop a process",
  restart: "Restart a process",
  dock: "Show or hide the newest lines above the editor",
};

/** `/ps` and its sub-commands. A process's name wins over a sub-command's. */
export async function runPs(
  args: string,
  ctx: ExtensionContext,
  { manager, stack, screens }: PsContext,
): Promise<void> {
  const whole = args.trim();
  const isName = manager.find(whole) !== undefined || manager.dormant.has(whole);
  const [, word, rest = ""] = (isName ? undefined : /^(\S+)\s*([^]*)$/.exec(whole)) ?? [];
  if (word === "start") {
    await stack.start(rest);
  } else if (word === "up") {
    if ((await stack.up()).length === 0) ctx.ui.notify("Everything in the Procfile is running already.");
  } else if (word === "stop" || word === "restart") {
    await stack[word](rest || onlyLive(manager, word));
  } else if (word === "dock") {
    screens.toggleDock();
  } else if (ctx.hasUI) {
    await screens.openDialog(ctx, whole);
  }
}

function onlyLive(manager: ProcessManager, verb: string): string {
  const [only, ...others] = manager.runs().filter((run) => run.isLive);
  if (only && others.length === 0) return only.name;
  throw new Error(
    only ? `Say which to ${verb}: ${[only, ...others].map(formatLabel).join(", ")}.` : "No process is running.",
  );
}

export function completePs(prefix: string, { manager, cwd }: PsContext): AutocompleteItem[] | null {
  // A name that cannot be typed is completed as its id.
  const runs = manager.runs().map(({ name, id, isLive, definition }) => ({
    name: oneLine(name) === name.trim() ? name : id,
    command: definition.command,
    isLive,
  }));
  const known = [
    ...runs,
    ...[...manager.dormant.values()].map(({ name, command }) => ({ name, command, isLive: false })),
  ];
  const [lead = "", word] = /^(start|stop|restart) +/.exec(prefix) ?? [];
  const subCommands = Object.entries(SUB_COMMANDS).map(([name, command]) => ({ name, command }));
  let choices: { name: string; command: string }[] = word ? known : [...known, ...subCommands];
  if (word === "stop") choices = known.filter(({ isLive }) => isLive);
  if (word === "start") choices = [...known.filter(({ isLive }) => !isLive), ...startable(cwd)];
  const items = choices
    .filter(
      ({ name }, index) =>
        name.startsWith(prefix.slice(lead.length)) && choices.findIndex((it) => it.name === name) === index,
    )
    .map(({ name, command }) => ({ value: lead + name, label: oneLine(name), description: oneLine(command) }));
  return items.length > 0 ? items : null;
}

function startable(cwd: string): { name: string; command: string }[] {
  try {
    return [...(readProcfile(cwd) ?? []), ...readPackageScripts(cwd)];
  } catch {
    // The start itself will name the bad line.
    return readPackageScripts(cwd);
  }
}
