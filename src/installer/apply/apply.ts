// The installer's only writer.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, ignoring } from "../../platform/errors.ts";
import type { Bytes } from "../../text/bytes.ts";
import type { Write } from "../plan/plan.ts";
import type { Target } from "../target.ts";
import { isHalfWritten, makeFolder, writeFile } from "./write-file.ts";

/** Writes to carry out, with absolute paths. */
export interface Transaction {
  writes: Write[];
  /** Folders that the writes need, outermost first. */
  folders: string[];
  /** Folders to remove if they end up empty, deepest first. */
  prune: string[];
  /** A folder that moves whole, before the writes. */
  move?: { from: string; to: string };
}

const SIBLING_SUFFIX = ".domestique-tmp";

/** The file at a real path now. A folder is no file. Null stands for a link, a pipe and the like, on the way or there. */
export function contentAt(real: string): Bytes | undefined | null {
  try {
    if (fs.realpathSync.native(dirname(real)) !== dirname(real)) return null;
    const stats = fs.lstatSync(real);
    return stats.isFile() ? fs.readFileSync(real, "latin1") : stats.isDirectory() ? undefined : null;
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Files are staged outside the work tree, so that git never sees half of one. */
export function stagingPath(target: Target): string {
  return join(target.localFolder, "staged");
}

function carryOut(target: Target, { real, before, after, mode, userText, state }: Write): void {
  if (after === undefined) {
    fs.unlinkSync(real);
    return;
  }
  // A later run can write a template again, but neither the user's text nor what the state knew.
  const options = { mode, isNew: before === undefined, flush: userText || (state && before !== undefined) };
  try {
    writeFile(real, stagingPath(target), after, options);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    writeFile(real, real + SIBLING_SUFFIX, after, options);
  }
}

function wasCutShort({ before, after }: Write, current: Bytes | undefined | null): boolean {
  return Boolean(current && before && after && isHalfWritten(current, before, after));
}

/** Removes a folder that holds only folders, if there is one. It fails for one that holds a file. */
function removeEmptyFolder(path: string): void {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  for (const name of fs.readdirSync(path)) removeEmptyFolder(join(path, name));
  fs.rmdirSync(path);
}

function moveFolder(from: string, to: string): void {
  if (!fs.lstatSync(from, { throwIfNoEntry: false })) return;
  makeFolder(dirname(to));
  try {
    fs.renameSync(from, to);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
    fs.rmSync(from, { recursive: true });
  }
}

/**
 * Carries out a transaction, or the rest of one when `resuming`. A file that someone has changed since it was read
 * is left alone, and so is the state, so that the next run merges it. Returns the paths of such files.
 */
export function apply(target: Target, { writes, folders, prune, move }: Transaction, resuming: boolean): string[] {
  const changedMeanwhile = new Map<string, Write>();
  const made = new Set(resuming ? [] : folders);
  const ready = new Set<string>();
  if (move) moveFolder(move.from, move.to);
  for (const write of writes) {
    if (resuming) ignoring(["ENOTDIR"], () => fs.rmSync(write.real + SIBLING_SUFFIX, { force: true }));
    const isStale = [...changedMeanwhile.values()].some(({ before }) => before !== undefined);
    if (isStale && write.state && write.before !== undefined) continue;
    const current = made.has(dirname(write.real)) ? undefined : contentAt(write.real);
    if (current === write.after) {
      if (write.modeBefore !== undefined && write.mode !== undefined) fs.chmodSync(write.real, write.mode);
      continue;
    }
    if (current !== write.before && !(resuming && wasCutShort(write, current))) changedMeanwhile.set(write.real, write);
    else {
      // An earlier write may have deleted a file where this folder goes, or the last file of a folder where this one does.
      const folder = dirname(write.real);
      if (!ready.has(folder)) makeFolder(folder);
      ready.add(folder);
      if (write.before === undefined && !made.has(folder)) removeEmptyFolder(write.real);
      carryOut(target, write);
    }
  }
  for (const folder of prune) {
    try {
      fs.rmdirSync(folder);
    } catch {
      // It holds something of the user's, or is a link of theirs.
    }
  }
  return [...changedMeanwhile.values()].map(({ path }) => path);
}
