import { INPUT_ALERT_MS, LAST_CHECK_MS } from "../limits.ts";
import type { InputUse } from "../os/input-probe.ts";
import { findQuestion, type Signs } from "./find-question.ts";
import type { Subject } from "./conditions.ts";
import type { Question } from "./run.ts";

/** While a call waits, the first check comes after this much silence, and the others at most the longer time apart. */
const EAGER_MS = { afterInput: 1, first: 20, most: 25 };
const REPLY_SPELL_MS = 500;
const LAZY_FIRST_MS = 200;
/** A terminal hands input on in the background, so its reader may still sleep just after a write. */
const INPUT_ARRIVAL_MS = 30;
/** Node waits half a second to see whether an Escape begins a longer key. */
const ESCAPE_ARRIVAL_MS = 600;

export interface InputSubject extends Pick<Subject, "log"> {
  /** Milliseconds since the spawn. */
  now(): number;
  isTerminal: boolean;
  isListening(): boolean;
  probe(): InputUse;
  catchUp(): Promise<void>;
  onChange(): void;
  /** It has waited for INPUT_ALERT_MS. */
  onLongWait(): void;
}

/** Decides whether a process waits for input. It asks the system after output and input, then ever more rarely. */
export class InputDetector {
  question: Question | undefined;
  private inputAt = -Infinity;
  private waiters = 0;
  private writes = 0;
  private arrivalMs = INPUT_ARRIVAL_MS;
  /** Grows with all output and input, so that a check can tell that it was overtaken. */
  private activity = 0;
  private timer: NodeJS.Timeout | undefined;
  private dueAt = Infinity;
  private alertTimer: NodeJS.Timeout | undefined;
  private isStopped = false;
  private readonly run: InputSubject;

  constructor(run: InputSubject) {
    this.run = run;
    this.schedule();
  }

  noteOutput(): void {
    this.activity++;
    this.setQuestion(undefined);
    this.schedule();
  }

  /** It is not waiting while input is on its way. */
  async whileWriting<T>(write: Promise<T>, isEscape: boolean): Promise<T> {
    this.arrivalMs = isEscape ? ESCAPE_ARRIVAL_MS : INPUT_ARRIVAL_MS;
    this.writes++;
    this.noteInput();
    try {
      return await write;
    } finally {
      this.writes--;
      this.noteInput();
    }
  }

  /** Checks quickly while `wait` lasts. */
  async during<T>(wait: Promise<T>): Promise<T> {
    this.waiters++;
    this.schedule();
    try {
      return await wait;
    } finally {
      this.waiters--;
    }
  }

  stop(): void {
    this.isStopped = true;
    this.question = undefined;
    clearTimeout(this.timer);
    clearTimeout(this.alertTimer);
  }

  /** Asks the system now. */
  async check(): Promise<void> {
    const { activity } = this;
    let signs = this.currentSigns();
    if (signs && !this.question) {
      // The process may have printed just before it began to wait.
      await this.run.catchUp();
      if (this.activity !== activity) return;
      signs = this.currentSigns();
    }
    if (this.isStopped) return;
    const sinceInputMs = this.run.now() - this.inputAt;
    this.setQuestion(signs && (this.question ?? { prompt: signs.prompt.trim(), line: signs.line, sinceInputMs }));
  }

  private noteInput(): void {
    this.inputAt = this.run.now();
    this.noteOutput();
  }

  private get silenceMs(): number {
    return this.run.now() - Math.max(this.run.log.lastOutputAt ?? 0, this.inputAt);
  }

  private currentSigns(): Signs | undefined {
    const { run, silenceMs } = this;
    const isUnanswered = run.isTerminal && this.inputAt > (run.log.lastOutputAt ?? 0);
    if (this.isStopped || this.writes > 0 || (isUnanswered && silenceMs < this.arrivalMs)) return undefined;
    const signs = findQuestion(run.log, run.isTerminal, run.isListening());
    return signs && silenceMs >= (signs.silenceFor[run.probe()] ?? Infinity) ? signs : undefined;
  }

  /** The next check comes when the silence has grown by a half, or for a lazy one has doubled. */
  private schedule(): void {
    const { silenceMs } = this;
    const eagerFirstMs = this.run.now() - this.inputAt < REPLY_SPELL_MS ? EAGER_MS.afterInput : EAGER_MS.first;
    const firstMs = this.waiters > 0 ? eagerFirstMs : LAZY_FIRST_MS;
    const delayMs = Math.max(firstMs, this.waiters > 0 ? Math.min(silenceMs / 2, EAGER_MS.most) : silenceMs);
    const dueAt = this.run.now() + delayMs;
    if (this.isStopped || delayMs > LAST_CHECK_MS || dueAt >= this.dueAt) return;
    clearTimeout(this.timer);
    this.dueAt = dueAt;
    this.timer = setTimeout(() => {
      this.dueAt = Infinity;
      // Asking about a process that is still printing would only cost time.
      void (this.silenceMs > firstMs / 2 ? this.check() : Promise.resolve()).then(() => this.schedule());
    }, delayMs).unref();
  }

  private setQuestion(question: Question | undefined): void {
    if (question === this.question) return;
    this.question = question;
    clearTimeout(this.alertTimer);
    if (question) {
      const confirm = async (): Promise<void> => {
        await this.check();
        if (this.question === question) this.run.onLongWait();
      };
      this.alertTimer = setTimeout(() => void confirm(), INPUT_ALERT_MS).unref();
    }
    this.run.onChange();
  }
}
