// The records of the last runs, which `undo` walks back through. They hold a copy of all that a run replaced or removed.
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { OLD_LAST_RUN } from "../../migrate/last-run.ts";
import { isWithin } from "../../platform/files.ts";
import type { Target } from "../target.ts";
import { type RunRecord, readRecord, writeRecord } from "./record.ts";
import { canRedact, redacted } from "./redaction.ts";
import { makeFolder } from "./write-file.ts";

export const KEPT_RUNS = 20;

const historyFolder = (target: Target): string => join(target.localFolder, "history");

/** The numbers of the records, newest first. */
function numbers(target: Target): number[] {
  const names = existsSync(historyFolder(target)) ? readdirSync(historyFolder(target)) : [];
  return names.flatMap((name) => (/^\d+\.json$/.test(name) ? Number.parseInt(name, 10) : [])).sort((a, b) => b - a);
}

/** The paths of the records, newest first. */
export function recordPaths(target: Target): string[] {
  const old = join(target.localFolder, OLD_LAST_RUN);
  return [
    ...numbers(target).map((number) => join(historyFolder(target), `${number}.json`)),
    ...(existsSync(old) ? [old] : []),
  ];
}

/** The path, less its ending, of the next record and of a folder that its run takes out of the project. */
export function nextRecordStem(target: Target): string {
  return join(historyFolder(target), String((numbers(target)[0] ?? 0) + 1));
}

export function forgetRecord(target: Target, path: string): void {
  const kept = readRecord(target, path)?.move?.to;
  if (kept && isWithin(kept, target.localFolder)) rmSync(kept, { recursive: true, force: true });
  rmSync(path, { force: true });
}

/** Moves the record of a run that has ended into the history. */
export function addToHistory(target: Target, from: string, record: RunRecord): void {
  const path = `${nextRecordStem(target)}.json`;
  makeFolder(historyFolder(target));
  renameSync(from, path);
  if (record.writes.some(canRedact))
    writeRecord(target, path, { ...record, writes: record.writes.map(redacted) }, true);
  for (const expired of recordPaths(target).slice(KEPT_RUNS)) forgetRecord(target, expired);
}
