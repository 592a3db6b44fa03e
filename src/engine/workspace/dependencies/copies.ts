// A checkout's own copy of a store entry. It stays from one use to the next, and only what has changed is copied again.
import {
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { nulSeparated } from "../../../git/run.ts";
import { ignoring } from "../../../platform/errors.ts";
import { exec } from "../../../platform/exec.ts";
import { isWithin } from "../../../platform/files.ts";
import { encode } from "../../../text/bytes.ts";
import { foldersOf } from "../../git/commits.ts";
import { type Checkout, DEPENDENCIES_RECORD } from "../checkout.ts";
import { copyInto, readRecord, removeLarge } from "../files.ts";
import { filesOf, type StoreEntry } from "./store.ts";

export function heldCopy(checkout: Checkout): StoreEntry | undefined {
  return readRecord(join(checkout.folder, DEPENDENCIES_RECORD));
}

export async function dropCopy(checkout: Checkout): Promise<void> {
  const held = heldCopy(checkout);
  rmSync(join(checkout.folder, DEPENDENCIES_RECORD), { force: true });
  await removeLarge((held?.paths ?? []).map((path) => join(checkout.path, path)));
}

/** Past this, one copy of everything is quicker than a copy of each part. */
const MAX_PARTS = 100;

/** The files and folders that must be removed, or copied again. */
async function changedParts(checkout: Checkout, entry: StoreEntry): Promise<string[]> {
  const stat = (folder: string, path: string): Stats | undefined =>
    ignoring(["ENOENT", "ENOTDIR"], () => lstatSync(join(folder, path)));
  const missing = entry.paths.filter((path) => !stat(checkout.path, path));
  if (missing.length === entry.paths.length) return missing;
  // The time of the last status change shows any write, deletion or rename, and no program can set it back.
  const roots = entry.paths.filter((path) => !missing.includes(path)).map((path) => join(checkout.path, path));
  const { exitCode, stdout } = await exec("find", [
    ...roots,
    "-cnewer",
    join(checkout.folder, DEPENDENCIES_RECORD),
    "-print0",
  ]);
  if (exitCode !== 0) return entry.paths;
  const changed = new Set(nulSeparated(stdout).map((path) => relative(checkout.path, path)));

  const parts = new Set(missing);
  // `find` lists a folder before what is in it.
  for (const path of changed) {
    if (foldersOf(path).some((folder) => parts.has(folder))) continue;
    const [ours, stored] = [stat(checkout.path, path), stat(filesOf(entry), path)];
    // If its parent has changed too, a folder may be another that was renamed, whose files would not show as changed.
    if (!ours?.isDirectory() || ours.mode !== stored?.mode || changed.has(dirname(path))) parts.add(path);
    else {
      const present = new Set(readdirSync(join(checkout.path, path)));
      for (const name of readdirSync(join(filesOf(entry), path))) if (!present.has(name)) parts.add(join(path, name));
    }
    if (parts.size > MAX_PARTS) return entry.paths;
  }
  return [...parts];
}

/** Scripts in a virtual environment, editable installs and pnpm's launchers all name the checkout they were made in. */
function relocate(checkout: Checkout, entry: StoreEntry, parts: string[]): void {
  const isCopied = (path: string): boolean => parts.some((part) => isWithin(path, part));
  for (const path of entry.absoluteFiles.filter(isCopied)) {
    const file = join(checkout.path, path);
    const { mode, atime, mtime } = statSync(file);
    const text = readFileSync(file, "latin1").replaceAll(encode(entry.installedIn), () => encode(checkout.path));
    // It may be read-only.
    rmSync(file);
    writeFileSync(file, text, { encoding: "latin1", mode });
    utimesSync(file, atime, mtime);
  }
  for (const path of entry.absoluteLinks.filter(isCopied)) {
    const link = join(checkout.path, path);
    const target = checkout.path + readlinkSync(link).slice(entry.installedIn.length);
    rmSync(link);
    symlinkSync(target, link);
  }
}

/** File times move in ticks. A write in the record's own tick would not be newer than it, so this waits for the next. */
async function writeRecord(checkout: Checkout, entry: StoreEntry): Promise<void> {
  const write = (name: string, text: string): number => {
    writeFileSync(join(checkout.folder, name), text);
    return statSync(join(checkout.folder, name)).mtimeMs;
  };
  const recordedAt = write(DEPENDENCIES_RECORD, JSON.stringify(entry));
  while (write("clock", "x") <= recordedAt) await sleep(1);
}

/** Leaves the checkout with exactly the entry's files. */
export async function restoreCopy(checkout: Checkout, entry: StoreEntry): Promise<void> {
  const isHeld = JSON.stringify(heldCopy(checkout)) === JSON.stringify(entry);
  if (!isHeld) await dropCopy(checkout);
  const parts = isHeld ? await changedParts(checkout, entry) : entry.paths;
  if (isHeld && parts.length === 0) return;
  rmSync(join(checkout.folder, DEPENDENCIES_RECORD), { force: true });
  await removeLarge(parts.map((part) => join(checkout.path, part)));
  // Any other part is one that a program added.
  const stored = parts.filter(
    (part) => entry.paths.includes(part) || lstatSync(join(filesOf(entry), part), { throwIfNoEntry: false }),
  );
  for (const folder of new Set(stored.map(dirname))) {
    const sources = stored.filter((part) => dirname(part) === folder).map((part) => join(filesOf(entry), part));
    await copyInto(join(checkout.path, folder), sources);
  }
  // Throws if another run has removed the entry meanwhile.
  statSync(filesOf(entry));
  relocate(checkout, entry, stored);
  await writeRecord(checkout, entry);
}
