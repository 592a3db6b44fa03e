import { execFile, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, readFileSync, rmSync } from "node:fs";

const MAX_HASHED_BYTES = 2 ** 24;
const RESIDUE = ". -path ./.git -prune -o ( -name .git -o -type p -o -type s -o ! -perm -u+rw ) -print".split(" ");

export function removeFolder(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    // Some tools leave read-only folders behind.
    spawnSync("chmod", ["-R", "u+rwX", path]);
    rmSync(path, { recursive: true, force: true });
  }
}

/** Whether a checkout holds what git neither reports nor cleans: an inner `.git`, a pipe or socket, a lost permission. */
export function hasResidue(tree: string): Promise<boolean> {
  return new Promise((resolve) => {
    execFile("find", RESIDUE, { cwd: tree }, (error, found) => resolve(Boolean(error || found)));
  });
}

/** A file that is written again as it was, by an installer or a stash, keeps its stamp. */
export function stampOf(file: Buffer): string {
  const found = lstatSync(file, { throwIfNoEntry: false });
  if (found?.isDirectory()) return "folder";
  if (!found?.isFile() || found.size > MAX_HASHED_BYTES) return `${found?.ctimeMs} ${found?.size}`;
  return `${found.mode & 0o100} ${createHash("sha1").update(readFileSync(file)).digest("hex")}`;
}
