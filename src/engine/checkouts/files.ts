import { spawnSync } from "node:child_process";
import { lstatSync, readFileSync, rmSync } from "node:fs";
import { digest } from "../../git/fingerprint.ts";
import { encode } from "../../text/bytes.ts";

const MAX_HASHED_BYTES = 2 ** 24;

export function removeFolder(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    // Some tools leave read-only folders behind.
    spawnSync("chmod", ["-R", "u+rwX", path]);
    rmSync(path, { recursive: true, force: true });
  }
}

/** `path` is in bytes. */
export function fileIn(tree: string, path: string): Buffer {
  return Buffer.from(`${encode(tree)}/${path}`, "latin1");
}

/** A file that is written again as it was, by an installer or a stash, keeps its stamp. */
export function stampOf(file: Buffer): string {
  const found = lstatSync(file, { throwIfNoEntry: false });
  if (found?.isDirectory()) return "folder";
  if (!found?.isFile() || found.size > MAX_HASHED_BYTES) return `${found?.ctimeMs} ${found?.size}`;
  return `${found.mode & 0o100} ${digest(readFileSync(file))}`;
}
