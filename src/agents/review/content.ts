import { lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { git } from "../../git/run.ts";
import { errorCode } from "../../platform/errors.ts";
import { type Bytes, encode } from "../../text/bytes.ts";

export const MAX_FILE_BYTES = 4 * 2 ** 20;

export function statsAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    // A file has taken the place of its folder.
    if (errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** A file's bytes, or a link's destination. Empty if it is gone. */
export function contentOf(path: string): Bytes {
  const stats = statsAt(path);
  if (stats?.isSymbolicLink()) return readlinkSync(path, "latin1");
  return stats?.isFile() ? readFileSync(path, "latin1") : "";
}

/** A file as it was at `base`, and as it is now. */
export function versionsOf(top: string, base: string, path: string): [before: Bytes, now: Bytes] {
  return [encode(git(top, ["cat-file", "blob", `${base}:${path}`], { allow: [128] })), contentOf(join(top, path))];
}
