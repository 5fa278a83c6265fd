import { hasFailedShell } from "../format.ts";
import { MAX_PATTERN_WAKES } from "../limits.ts";
import type { ProcessManager } from "../process-manager.ts";
import { classify } from "../process/ending.ts";
import type { Question, Run } from "../process/run.ts";
import type { AlertFlags, ManagerEvent, ProcessInfo, ShellExit } from "../types.ts";
import { Changes } from "../waiting.ts";
import type { Knowledge } from "./knowledge.ts";

/** What the agent can be told of a run: the manager's events, and what the person or `/tree` did. */
export type News =
  | Exclude<ManagerEvent, { type: "processes_changed" | "process_started" }>
  | { type: "user_started" | "user_restarted" | "still_running" | "gone" | "held_too_long"; info: ProcessInfo };

export type Alert = News & {
  /** Missing for one that is gone. */
  run?: Run;
  question?: Question | undefined;
  /** Whether it is worth a model request of its own. Otherwise it only reaches the context. */
  wakes: boolean;
  postedAt: number;
};

/** Decides which events the agent hears of, and holds them until they can be delivered. */
export class Outbox {
  private readonly changes = new Changes();
  readonly onChange = this.changes.onChange;
  private alerts: Alert[] = [];
  /** How often a pattern has woken the agent since the user's last prompt, by process name. */
  private readonly patternWakes = new Map<string, number>();
  private readonly manager: ProcessManager;
  private readonly knowledge: Knowledge;

  constructor(manager: ProcessManager, knowledge: Knowledge) {
    this.manager = manager;
    this.knowledge = knowledge;
    manager.onEvent(
      (event, run) => {
        if (!run || event.type === "processes_changed" || event.type === "process_started") return;
        this.post(event, run, this.wantsWake(event, run));
      },
      { ref: false },
    );
  }

  post(news: News, run?: Run, wakes = false): void {
    if (mayPass(news)) this.alerts = this.alerts.filter((alert) => !isSameNews(alert, news));
    this.putBack([{ ...news, run, question: run?.question, wakes, postedAt: performance.now() }]);
  }

  putBack(alerts: readonly Alert[]): void {
    this.alerts.push(...alerts);
    this.changes.emit();
  }

  /** The alerts that still tell something new. */
  get due(): readonly Alert[] {
    return (this.alerts = this.alerts.filter((alert) => this.isNews(alert)));
  }

  get shouldWake(): boolean {
    return this.due.some(({ wakes }) => wakes);
  }

  /** With no request at hand, alerts of a state that may pass before the next one stay. */
  take(hasRequest = true): readonly Alert[] {
    const { due } = this;
    this.alerts = hasRequest ? [] : due.filter(mayPass);
    return due.filter((alert) => !this.alerts.includes(alert));
  }

  /** What is due now will inform without waking. */
  mute(): void {
    for (const alert of this.alerts) alert.wakes = false;
  }

  /** These alerts have cost a model request. */
  noteWake(alerts: readonly Alert[]): void {
    for (const { type, info, wakes } of alerts) {
      if (wakes && type === "pattern_matched")
        this.patternWakes.set(info.name, (this.patternWakes.get(info.name) ?? 0) + 1);
    }
  }

  noteUserPrompt(): void {
    this.patternWakes.clear();
  }

  /** Posts whatever differs from what the model knows, after it has moved to another branch. */
  postDifferences(): void {
    const pending = this.due;
    const post = (news: News, run?: Run): void => {
      if (!pending.some((alert) => isSameNews(alert, news))) this.post(news, run);
    };
    for (const info of this.knowledge.believedLive) if (!this.manager.find(info.id)) post({ type: "gone", info });
    for (const run of this.manager.runs()) {
      const info = run.info();
      if (run.isLive && !this.knowledge.of(run.id).info) post({ type: "still_running", info }, run);
      if (run.alertMatch) post({ type: "pattern_matched", info, line: run.alertMatch }, run);
      if (!run.isLive) post({ type: "process_ended", info }, run);
      else if (hasFailedShell(info)) post({ type: "shell_failed", info }, run);
      if (run.question) post({ type: "input_wanted", info }, run);
      if (info.notListening) post({ type: "port_lost", info }, run);
    }
  }

  private wantsWake(news: News, { definition }: Run): boolean {
    const { type, info } = news;
    if (type === "pattern_matched") return (this.patternWakes.get(info.name) ?? 0) < MAX_PATTERN_WAKES;
    if (type === "input_wanted") return definition.kind === "job";
    if (type === "shell_failed") return wakesFor(info.shellExit as ShellExit, info);
    // A failed shell has had its wake. The agent may be counting on a pattern that failed.
    if (type !== "process_ended") return type === "pattern_failed";
    if (info.stoppedBy || hasFailedShell(info)) return false;
    return wakesFor({ code: info.exitCode, signal: info.signal as ShellExit["signal"] }, info);
  }

  private isNews(alert: Alert): boolean {
    const { knowledge } = this;
    const { run, info, question } = alert;
    const known = knowledge.of(info.id);
    switch (alert.type) {
      case "process_ended":
        // The alert of a restart says that the old run was stopped.
        return (
          !knowledge.knowsEnding(info.id) &&
          !(info.stoppedBy === "user" && this.manager.find(info.name)?.previous?.info.id === info.id)
        );
      case "gone":
        return !knowledge.knowsEnding(info.id);
      case "shell_failed":
        return !knowledge.knowsShellFailure(info.id) && !knowledge.knowsEnding(info.id);
      case "input_wanted":
        return (
          question !== undefined && run?.question?.prompt === question.prompt && knowledge.isNewQuestion(run, question)
        );
      case "port_lost":
        return (
          run?.info().notListening === true && !(known.info?.notListening && known.info.uptimeSec >= info.uptimeSec)
        );
      case "pattern_matched":
        return known.match !== alert.line;
      case "pattern_failed":
        return known.failure !== alert.error;
      default:
        return true;
    }
  }
}

function isSameNews(a: News, b: News): boolean {
  return a.type === b.type && a.info.id === b.info.id;
}

/** Whether it is about a state that can come and go, of which only the latest spell matters. */
function mayPass({ type }: News): boolean {
  return type === "port_lost" || type === "input_wanted";
}

function wakesFor(exit: ShellExit, flags: AlertFlags): boolean {
  const { status, exitCode } = classify(exit, false);
  if (status === "killed") return flags.alertOnKill;
  return exitCode === 0 ? flags.alertOnSuccess : flags.alertOnFailure;
}
