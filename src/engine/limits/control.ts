import { Exit, type ExitCode } from "../../platform/errors.ts";
import type { RunOutcome } from "../records/manifest.ts";

/** Thrown to leave a task unfinished once the run is ending. What the task has so far is kept. */
export class RunEnded extends Error {}

export interface RunEnding {
  outcome: RunOutcome;
  reason: string;
  exitCode: ExitCode;
}

const CLOCK_POLL_MS = 1000;

/** Whether the run is ending, and why. The first reason stands. */
export class RunControl {
  ending?: RunEnding;
  private readonly noMoreLaunches = new AbortController();
  private readonly noMoreWork = new AbortController();
  /** Aborts the programs that are running. */
  readonly signal: AbortSignal = this.noMoreWork.signal;

  /** No agent starts after this. Those in flight are paid for, so they finish, and what passes still lands. */
  end(outcome: RunOutcome, reason: string, exitCode: ExitCode = Exit.failed): RunEnded {
    this.ending ??= { outcome, reason, exitCode };
    this.noMoreLaunches.abort();
    return new RunEnded(reason);
  }

  /** Ends it for now: the same command goes on later. */
  pause(reason: string): RunEnded {
    return this.end("stopped", reason, Exit.paused);
  }

  /** Also ends the programs in flight. */
  abort(reason: string, exitCode: ExitCode): void {
    this.end("stopped", reason, exitCode);
    this.noMoreWork.abort();
  }

  throwIfEnded(): void {
    if (this.ending) throw new RunEnded(this.ending.reason);
  }

  throwIfAborted(): void {
    if (this.signal.aborted) this.throwIfEnded();
  }

  /** Returns early if the run ends. */
  sleepUntil(time: number): Promise<void> {
    const { signal } = this.noMoreLaunches;
    return new Promise((resolve) => {
      if (signal.aborted) return resolve();
      const wake = (): void => {
        cancel();
        signal.removeEventListener("abort", wake);
        resolve();
      };
      const cancel = atTime(time, wake);
      signal.addEventListener("abort", wake);
    });
  }
}

/** Calls `action` at a time of the wall clock, which a timer does not follow while the machine sleeps. Returns what cancels it. */
export function atTime(time: number, action: () => void): () => void {
  const schedule = (): NodeJS.Timeout => setTimeout(look, Math.max(0, Math.min(time - Date.now(), CLOCK_POLL_MS)));
  const look = (): void => {
    if (Date.now() >= time) action();
    else timer = schedule();
  };
  let timer = schedule();
  return () => clearTimeout(timer);
}
