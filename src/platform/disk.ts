// Tells a full disk from other failures, since no second attempt mends it.
import { statfsSync } from "node:fs";

export const DISK_FULL = ["ENOSPC", "EDQUOT"];
export const DISK_IS_FULL = "a disk is full. Free some space, then run again";

const MEBIBYTE = 2 ** 20;

export function saysDiskIsFull(text: string): boolean {
  return /\b(?:ENOSPC|EDQUOT)\b|no space left on device|out of diskspace|disk quota exceeded/i.test(text);
}

/** The first of `folders` whose disk has no room. A program whose `output` says so may have freed some as it ended. */
export function fullDisk(folders: string[], output: string): string | undefined {
  const needed = saysDiskIsFull(output) ? 1024 * MEBIBYTE : MEBIBYTE;
  return folders.find((folder) => {
    const { bavail, bsize, blocks } = statfsSync(folder);
    // Some network file systems give no size at all.
    return blocks > 0 && bavail * bsize < needed;
  });
}
