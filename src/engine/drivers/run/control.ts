import { isatty } from "node:tty";
import { DISK_IS_FULL, saysDiskIsFull } from "../../../platform/disk.ts";
import type { ExitCode } from "../../../platform/errors.ts";
import { Exit, errorMessage, UserError } from "../../../platform/errors.ts";
import { withInterrupts } from "../../../platform/interrupts.ts";
import type { RunEnding, RunOutcome } from "../../records/state.ts";
import { describeTime, oneLine } from "../../text.ts";

/** Thrown to leave a step unfinished, because the run is ending or its task was cancelled. What it has so far is kept. */
export class CutShort extends Error {}

const CLOCK_POLL_MS = 1000;

/** Whether the run is ending, and why. The first reason stands. */
export class RunControl {
  private reason?: RunEnding;
  private workEnded?: RunEnding;
  private readonly noMoreLaunches = new AbortController();
  private readonly noMoreWork = new AbortController();
  /** Aborts the programs that are running. */
  readonly signal: AbortSignal = this.noMoreWork.signal;

  constructor(readonly deadline?: number) {}

  get ending(): RunEnding | undefined {
    return this.reason ?? this.workEnded;
  }

  /** No agent starts after this. Those in flight are paid for, so they finish, and what passes still lands. */
  end(outcome: RunOutcome, reason: string, exitCode: ExitCode = Exit.failed): CutShort {
    this.reason ??= { outcome, reason, exitCode };
    this.noMoreLaunches.abort();
    return new CutShort(reason);
  }

  /** The same for workers alone: what they have built is still reviewed. */
  endWork(reason: string): CutShort {
    this.workEnded ??= { outcome: "stopped", reason, exitCode: Exit.failed };
    return new CutShort(reason);
  }

  stopIf(reason: string | undefined): void {
    if (reason) this.end("stopped", reason);
  }

  /** Ends it for now: the same command goes on later. */
  pause(reason: string): CutShort {
    return this.end("stopped", reason, Exit.paused);
  }

  /** Also ends the programs in flight. */
  private abort(reason: string, exitCode: ExitCode): void {
    this.end("stopped", reason, exitCode);
    this.noMoreWork.abort(new CutShort(reason));
  }

  throwIfEnded({ isForReview = false } = {}): void {
    const ending = isForReview ? this.reason : this.ending;
    if (ending) throw new CutShort(ending.reason ?? "");
  }

  /** `signal` is one task's, which is also aborted when that task alone is cancelled. */
  throwIfAborted(signal = this.signal): void {
    if (this.signal.aborted) this.throwIfEnded();
    signal.throwIfAborted();
  }

  /** Once work has begun, an error ends the run with a manifest and a report like any other. */
  async endOnError<Result>(step: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await step();
    } catch (error) {
      const exitCode = error instanceof UserError ? error.exitCode : Exit.failed;
      if (saysDiskIsFull(errorMessage(error))) this.pause(`${DISK_IS_FULL} (${oneLine(errorMessage(error))})`);
      else if (!(error instanceof CutShort)) this.end("stopped", errorMessage(error), exitCode);
      return undefined;
    }
  }

  /** While `work` runs, a signal or the deadline aborts the run. */
  async watching<Result>(work: () => Promise<Result>): Promise<Result> {
    const { deadline } = this;
    // Under nohup or --detach, no terminal shows the run, so the end of one is no reason to stop.
    const isWatched = isatty(1) || isatty(2);
    if (!isWatched) process.on("SIGHUP", () => {});
    const cancelDeadline =
      deadline &&
      atTime(deadline, () => this.abort(`the deadline of ${describeTime(deadline)} is reached`, Exit.paused));
    const untilInterrupted = (signal: AbortSignal): Promise<Result> => {
      signal.addEventListener("abort", () => this.abort("interrupted. Run the same command to go on", Exit.failed));
      return work();
    };
    try {
      return await withInterrupts(untilInterrupted, isWatched ? undefined : ["SIGINT", "SIGTERM"]);
    } finally {
      if (cancelDeadline) cancelDeadline();
    }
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
function atTime(time: number, action: () => void): () => void {
  const schedule = (): NodeJS.Timeout => setTimeout(look, Math.max(0, Math.min(time - Date.now(), CLOCK_POLL_MS)));
  const look = (): void => {
    if (Date.now() >= time) action();
    else timer = schedule();
  };
  let timer = schedule();
  return () => clearTimeout(timer);
}
