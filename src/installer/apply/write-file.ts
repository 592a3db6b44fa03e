// Writes one file so that a crash leaves the old content or the new, and the file keeps its owner and its links.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { errorCode, ignoring } from "../../platform/errors.ts";
import type { Bytes } from "../../text/bytes.ts";

export interface WriteOptions {
  mode?: number;
  /** The content is on the disk before this returns. */
  flush?: boolean;
  /** There is no such file yet. */
  isNew?: boolean;
}

const isRoot = (): boolean => process.getuid?.() === 0;

/** Waits until a file's content, or a folder's list of names, is on the disk. */
export function flush(path: string): void {
  const descriptor = fs.openSync(path, "r");
  try {
    // Some network file systems cannot flush a folder.
    ignoring(["EINVAL", "ENOTSUP"], () => fs.fsyncSync(descriptor));
  } finally {
    fs.closeSync(descriptor);
  }
}

const foldersOfRoot = new Set<string>();

/** What root creates in a user's folder has to be that user's, or their next run could not change it. */
function giveToOwnerOf(folder: string, path: string): void {
  if (foldersOfRoot.has(folder)) return;
  const { uid, gid } = fs.statSync(folder);
  if (uid === 0) foldersOfRoot.add(folder);
  else ignoring(["EPERM"], () => fs.chownSync(path, uid, gid));
}

export function makeFolder(path: string, mode?: number): void {
  if (fs.existsSync(path)) return;
  makeFolder(dirname(path), mode);
  fs.mkdirSync(path, { recursive: true, mode });
  if (isRoot()) giveToOwnerOf(dirname(path), path);
}

/** False if we may not, as for a colleague's file in a shared folder. */
function copyOwner({ uid, gid }: fs.Stats, path: string): boolean {
  const made = fs.statSync(path);
  return (
    (made.uid === uid && made.gid === gid) || ignoring(["EPERM"], () => fs.chownSync(path, uid, gid) ?? true) === true
  );
}

/** Not atomic: see `isHalfWritten`. */
function overwrite(path: string, content: Bytes, mode: number | undefined): void {
  fs.writeFileSync(path, content, { encoding: "latin1", flag: "r+" });
  fs.truncateSync(path, content.length);
  if (mode !== undefined && (fs.statSync(path).mode & 0o7777) !== (mode & 0o7777)) fs.chmodSync(path, mode);
  flush(path);
}

/** Whether `current` is what a kill leaves between writing `after` over `before` and cutting the file to length. */
export function isHalfWritten(current: Bytes, before: Bytes, after: Bytes): boolean {
  return current === after + before.slice(after.length);
}

/** Replaces a file by renaming `temporary` over it. Where that would lose a hard link or its owner, it writes in place. */
export function writeFile(path: string, temporary: string, content: Bytes, options: WriteOptions = {}): void {
  const { mode } = options;
  const old = options.isNew ? undefined : fs.statSync(path, { throwIfNoEntry: false });
  try {
    fs.writeFileSync(temporary, content, { encoding: "latin1", mode: mode === undefined ? 0o666 : 0o600, flag: "wx" });
    if (old && (old.nlink > 1 || !copyOwner(old, temporary))) {
      fs.rmSync(temporary);
      overwrite(path, content, mode);
      return;
    }
    if (!old && isRoot()) giveToOwnerOf(dirname(path), temporary);
    if (options.flush) flush(temporary);
    if (mode !== undefined) fs.chmodSync(temporary, mode);
    fs.renameSync(temporary, path);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    if (errorCode(error) !== "EEXIST") throw error;
    writeFile(path, temporary, content, options);
  }
}
