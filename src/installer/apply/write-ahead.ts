// A run is written down before its first write. That record lets the next run finish it, and later lets undo reverse it.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { errorCode, errorMessage, UserError } from "../../platform/errors.ts";
import { waitForLock } from "../../platform/lock.ts";
import { encode } from "../../text/bytes.ts";
import type { Target } from "../target.ts";
import { apply, replaceFile, type Transaction } from "./apply.ts";

const RECORD_FORMAT = 1;

export interface RunRecord<Intent = unknown> extends Transaction {
  /** What the user asked for. An undo has none, and leaves no record. */
  intent?: Intent;
  /** It was a guest's run, so undoing it must not touch what git has come to track. */
  guest?: boolean;
}

const pendingPath = (target: Target): string => join(target.localFolder, "pending.json");
const lastRunPath = (target: Target): string => join(target.localFolder, "last-run.json");

/** Where a purged folder waits for an undo. */
export function purgedPath(target: Target): string {
  return join(target.localFolder, "purged");
}

/** Records hold relative paths, so that they survive a move of the repo. */
function withPaths<Intent>(record: RunRecord<Intent>, convert: (path: string) => string): RunRecord<Intent> {
  const { writes, folders, prune, move } = record;
  return {
    ...record,
    writes: writes.map((write) => ({
      ...write,
      real: convert(write.real),
    })),
    folders: folders.map(convert),
    prune: prune.map(convert),
    move: move && { from: convert(move.from), to: convert(move.to) },
  };
}

function readRecord<Intent>(target: Target, path: string): RunRecord<Intent> | undefined {
  if (!existsSync(path)) return undefined;
  try {
    const { format, ...record } = JSON.parse(readFileSync(path, "utf8"));
    if (format !== RECORD_FORMAT) throw new Error(`it is in format ${format}`);
    return withPaths(record, (stored) => resolve(target.root, stored));
  } catch (error) {
    throw new UserError(`${path} cannot be read (${errorMessage(error)}). Update domestique, or delete that file.`);
  }
}

export function lastRun(target: Target): RunRecord | undefined {
  return readRecord(target, lastRunPath(target));
}

export function interruptedRun<Intent>(target: Target): RunRecord<Intent> | undefined {
  return readRecord(target, pendingPath(target));
}

/** Whether a run is at work on the target, or died there. */
export function isUnsettled(target: Target): boolean {
  return existsSync(target.lockPath) || isInterrupted(target);
}

/** The rename that ends a run sets the record's change time. */
export function lastRunAt(target: Target): number | undefined {
  return statSync(lastRunPath(target), { throwIfNoEntry: false })?.ctimeMs;
}

/** Changes whenever a run ends. */
export function lastSettled(target: Target): string {
  const record = statSync(lastRunPath(target), { throwIfNoEntry: false });
  return `${record?.ino} ${record?.mtimeMs}`;
}

export function isInterrupted(target: Target): boolean {
  return existsSync(pendingPath(target));
}

function cannotRecord(error: unknown): UserError {
  return new UserError(
    `Cannot keep a record of this run (${errorMessage(error)}). Nothing was changed. ` +
      "Make that folder yours and writable, or free some space, and run the same command again.",
  );
}

/** Runs `work` while no other run does. */
export async function withLock<Result>(target: Target, work: () => Promise<Result>): Promise<Result> {
  let release: () => void;
  try {
    mkdirSync(target.localFolder, { recursive: true, mode: target.repository ? 0o777 : 0o700 });
    release = await waitForLock(target.lockPath);
  } catch (error) {
    throw cannotRecord(error);
  }
  return work().finally(release);
}

function finish(target: Target, record: RunRecord, resuming: boolean): string[] {
  try {
    const overtaken = apply(target, record, resuming);
    if (!record.move) rmSync(purgedPath(target), { recursive: true, force: true });
    renameSync(pendingPath(target), lastRunPath(target));
    if (record.intent === undefined) rmSync(lastRunPath(target));
    return overtaken;
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    throw new UserError(
      `${errorMessage(error)}. No file is half written. Fix that, then run domestique again to finish.`,
    );
  }
}

/** Carries out a run, under the lock. Returns the paths that changed under it and were left alone. */
export function commit(target: Target, record: RunRecord): string[] {
  const stored = { format: RECORD_FORMAT, ...withPaths(record, (path) => relative(target.root, path)) };
  if (record.move?.to === purgedPath(target)) rmSync(record.move.to, { recursive: true, force: true });
  try {
    replaceFile(pendingPath(target), join(target.localFolder, "staged"), encode(JSON.stringify(stored)), 0o600);
  } catch (error) {
    throw cannotRecord(error);
  }
  return finish(target, record, false);
}

/** Finishes a run that was cut short, under the lock, and returns its record. */
export function resume<Intent>(target: Target): RunRecord<Intent> | undefined {
  const record = interruptedRun<Intent>(target);
  if (record) finish(target, record, true);
  return record;
}
