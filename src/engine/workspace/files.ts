import { lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { digest } from "../../git/fingerprint.ts";
import { UserError } from "../../platform/errors.ts";
import { type ExecResult, exec, failureText } from "../../platform/exec.ts";
import { readIfExists } from "../../platform/files.ts";
import { removeFolder } from "../../platform/temp.ts";
import { parseJson } from "../../text/json.ts";

export const DAY_MS = 24 * 60 * 60 * 1000;
const MAX_HASHED_BYTES = 2 ** 24;

/** A file that is written again as it was, by an installer or a stash, keeps its stamp. */
export function stampOf(file: Buffer): string {
  const found = lstatSync(file, { throwIfNoEntry: false });
  if (found?.isDirectory()) return "folder";
  if (!found?.isFile() || found.size > MAX_HASHED_BYTES) return `${found?.ctimeMs} ${found?.size}`;
  return `${found.mode & 0o100} ${digest(readFileSync(file))}`;
}

/** Copies files and folders into `folder` with their modes and times, as clones where the file system has them. */
export async function copyInto(folder: string, sources: string[]): Promise<void> {
  mkdirSync(folder, { recursive: true });
  const copy = (flags: string): Promise<ExecResult> => exec("cp", [flags, "--", ...sources, folder]);
  // GNU cp clones by default. Apple's needs -c, and fails with it on a disk that cannot.
  const cloned = process.platform === "darwin" && (await copy("-ac")).exitCode === 0;
  const result = cloned ? undefined : await copy("-a");
  if (result && result.exitCode !== 0) throw new UserError(`Cannot copy into ${folder}: ${failureText(result)}`);
}

/** For a folder as large as node_modules, which would block the other tasks for seconds. */
export async function removeLarge(paths: string[]): Promise<void> {
  if (paths.length > 0 && (await exec("rm", ["-rf", "--", ...paths])).exitCode !== 0) paths.forEach(removeFolder);
}

/** A file of our own in the cache. One that a kill has cut short counts as missing. */
export function readRecord<Value>(path: string): Value | undefined {
  return parseJson(readIfExists(path) ?? "") as Value | undefined;
}

export function shortHash(value: unknown): string {
  return digest(typeof value === "string" ? value : JSON.stringify(value)).slice(0, 16);
}

/** Writes a file in one step, so that a kill leaves the old text or the new. */
export function replaceFile(path: string, text: string, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}.tmp`, text, { mode });
  renameSync(`${path}.${process.pid}.tmp`, path);
}
