// A run is written down before its first write. That record lets the next run finish it, and then joins the history.
import { existsSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, errorMessage, UserError } from "../../platform/errors.ts";
import { waitForLock } from "../../platform/lock.ts";
import type { Target } from "../target.ts";
import { apply, contentAt } from "./apply.ts";
import { addToHistory, recordPaths } from "./history.ts";
import { type RunRecord, readRecord, writeRecord } from "./record.ts";
import { flush, makeFolder } from "./write-file.ts";

const pendingPath = (target: Target): string => join(target.localFolder, "pending.json");

export function interruptedRun<Intent>(target: Target): RunRecord<Intent> | undefined {
  return readRecord(target, pendingPath(target));
}

export function isInterrupted(target: Target): boolean {
  return existsSync(pendingPath(target));
}

/** Whether a run is at work on the target, or died there. */
export function isUnsettled(target: Target): boolean {
  return existsSync(target.lockPath) || isInterrupted(target);
}

/** Changes whenever a run ends. */
export function lastSettled(target: Target): string {
  const [newest] = recordPaths(target);
  return newest ? `${newest} ${statSync(newest, { throwIfNoEntry: false })?.mtimeMs}` : "";
}

/** Whether someone has since put back a file that the interrupted run removed, as `git checkout .` does. */
export function wasTakenBack(target: Target, { writes }: RunRecord): boolean {
  const startedAt = statSync(pendingPath(target)).ctimeMs;
  return writes.some(
    ({ real, before, after }) =>
      after === undefined &&
      contentAt(real) === before &&
      (statSync(real, { throwIfNoEntry: false })?.mtimeMs ?? 0) > startedAt,
  );
}

function cannotRecord(error: unknown): unknown {
  if (errorCode(error) === undefined || errorCode(error)?.startsWith("ERR_") || errorCode(error) === "ENOMEM")
    return error;
  return new UserError(
    `Cannot keep a record of this run (${errorMessage(error)}). Nothing was changed. ` +
      "Make that folder yours and writable, or free some space, and run the same command again.",
  );
}

/** Runs `work` while no other run does. */
export async function withLock<Result>(target: Target, work: () => Promise<Result>): Promise<Result> {
  let release: () => void;
  try {
    for (const folder of [target.localFolder, dirname(target.lockPath)])
      makeFolder(folder, target.repository ? 0o777 : 0o700);
    release = await waitForLock(target.lockPath);
  } catch (error) {
    throw cannotRecord(error);
  }
  return work().finally(release);
}

function finish(target: Target, record: RunRecord, resuming: boolean): string[] {
  try {
    const changedMeanwhile = apply(target, record, resuming);
    if (record.undoes) rmSync(record.undoes, { force: true });
    if (record.intent === undefined) rmSync(pendingPath(target));
    else addToHistory(target, pendingPath(target), record);
    return changedMeanwhile;
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    throw new UserError(`${errorMessage(error)}. Nothing is lost. Fix that, then run domestique again to finish.`);
  }
}

/** Carries out a run, under the lock. Returns the paths that changed under it and were left alone. */
export function commit(target: Target, record: RunRecord): string[] {
  // A run that only creates files can lose nothing in a power cut, so it does not wait for the disk.
  const replaces = record.writes.some(({ before }) => before !== undefined);
  try {
    writeRecord(target, pendingPath(target), record, replaces);
    if (replaces) flush(target.localFolder);
  } catch (error) {
    throw cannotRecord(error);
  }
  return finish(target, record, false);
}

/** Finishes a run that was cut short, under the lock, and returns its record. */
export function resume<Intent>(target: Target): RunRecord<Intent> | undefined {
  const record = interruptedRun<Intent>(target);
  if (record) finish(target, record, true);
  else rmSync(pendingPath(target), { force: true });
  return record;
}

/** Takes back what a run that was cut short had done, under the lock. */
export function rollBack(target: Target, { writes, folders, move }: RunRecord): void {
  const reversed = writes.toReversed().map((write) => ({ ...write, before: write.after, after: write.before }));
  const back = move && { from: move.to, to: move.from };
  finish(target, { writes: reversed, folders: [], prune: folders.toReversed(), move: back }, true);
}
