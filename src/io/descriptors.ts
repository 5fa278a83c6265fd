import { closeSync, readSync, writeSync } from "node:fs";
import { Socket, type OnReadOpts } from "node:net";
import { Writable } from "node:stream";
import { ReadStream, isatty } from "node:tty";
import type { Stream } from "../types.ts";
import type { Intake } from "./intake.ts";

// Reading and writing a descriptor that does not block, under Node and under Bun.

const RETRY_MAX_MS = 50;

/** One of a child's outputs. */
export interface Source {
  /** Settles at the end of the output. */
  closed: Promise<unknown>;
  pause(): void;
  resume(): void;
  /** Reads at once what is waiting, if that can be done. Only while it is paused, or about to be destroyed. */
  readWaiting?(): void;
  /** Also closes the descriptor. */
  destroy(): void;
}

declare const Bun: { file(fd: number): { stream(): ReadableStream<Uint8Array> } } | undefined;

export function socketSource(socket: Socket): Source {
  const closed = new Promise((resolve) => socket.on("error", resolve).on("close", resolve).unref());
  return { closed, pause: () => socket.pause(), resume: () => socket.resume(), destroy: () => socket.destroy() };
}

/** Under Node it reads straight into the intake, with no allocation. */
export function readDescriptor(fd: number, stream: Stream, intake: Intake): Source {
  // Bun's sockets cannot take a descriptor, and its tty.ReadStream closes it at the first EAGAIN.
  if (typeof Bun !== "undefined") return webSource(fd, Bun.file(fd).stream(), (bytes) => intake.copy(stream, bytes));
  const onread: OnReadOpts = {
    buffer: () => intake.space(stream),
    callback(length) {
      intake.fill(stream, length);
      return true;
    },
  };
  const options = { fd, readable: true, writable: false, onread };
  const socket = isatty(fd) ? new ReadStream(fd, options).resume() : new Socket(options);
  return {
    ...socketSource(socket),
    readWaiting: () => socket.destroyed || intake.readAside(stream, (space) => readSync(fd, space)),
  };
}

function webSource(fd: number, stream: ReadableStream<Uint8Array>, take: (bytes: Uint8Array) => void): Source {
  const reader = stream.getReader();
  let paused: { over: Promise<void>; end?: () => void } | undefined;
  const read = async (): Promise<void> => {
    for (let next; !(next = await reader.read()).done; await paused?.over) take(next.value);
  };
  const closed = read().catch(() => undefined);
  const resume = (): void => {
    paused?.end?.();
    paused = undefined;
  };
  return {
    closed,
    pause() {
      let end;
      paused ??= { over: new Promise((resolve) => (end = resolve)), end };
    },
    resume,
    destroy() {
      resume();
      void Promise.allSettled([reader.cancel(), closed]).then(() => closeSync(fd));
    },
  };
}

/** Retries while the other side is full. Node's tty.WriteStream would block pi meanwhile. */
export function writeDescriptor(fd: number, onDestroy?: () => void): Writable {
  const writable = new Writable({
    write(bytes: Buffer, _encoding, done) {
      const attempt = (from: number, delayMs: number): void => {
        let at = from;
        try {
          if (writable.destroyed) throw new Error("It is closed.");
          while (at < bytes.length) at += writeSync(fd, bytes, at);
        } catch (error) {
          if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return done(error as Error);
          const nextDelayMs = at > from ? 1 : Math.min(2 * delayMs, RETRY_MAX_MS);
          return void setTimeout(attempt, nextDelayMs, at, nextDelayMs).unref();
        }
        done();
      };
      attempt(0, 1);
    },
    destroy(error, done) {
      onDestroy?.();
      done(error);
    },
  });
  return writable;
}
