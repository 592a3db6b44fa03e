import { accessSync, constants, statSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode, UserError } from "../../platform/errors.ts";
import type { Write } from "../plan/plan.ts";

function isWritable(path: string, mode: number): boolean {
  try {
    accessSync(path, constants.W_OK);
    // Root may write anything, but a missing write bit still says "leave this alone".
    return (mode & 0o222) !== 0;
  } catch {
    return false;
  }
}

function requireWritable(path: string, mode: number): void {
  if (isWritable(path, mode)) return;
  throw new UserError(`${path} is read-only. Nothing was changed. Make it writable (chmod u+w) and run this again.`);
}

/** Finds, before the first write, what would make one fail. Returns the folders that have to be made, outermost first. */
export function preflight(writes: Write[], { permissions }: { permissions: boolean }): string[] {
  const missing: string[] = [];
  const checked = new Set<string>();
  const deleted = new Set(writes.flatMap(({ real, after }) => (after === undefined ? real : [])));
  const checkFolder = (folder: string): void => {
    if (checked.has(folder)) return;
    checked.add(folder);
    let stats: ReturnType<typeof statSync>;
    try {
      stats = statSync(folder, { throwIfNoEntry: false });
    } catch (error) {
      if (errorCode(error) !== "ENOTDIR") throw error;
    }
    if (!stats || deleted.has(folder)) {
      checkFolder(dirname(folder));
      missing.push(folder);
    } else if (!stats.isDirectory()) {
      throw new UserError(`${folder} is a file, where a directory has to go. Nothing was changed. Move it away.`);
    } else if (permissions) requireWritable(folder, Number(stats.mode));
  };
  for (const { real, before, mode = 0o200 } of writes) {
    if (permissions && before !== undefined && statSync(real, { throwIfNoEntry: false })) requireWritable(real, mode);
    checkFolder(dirname(real));
  }
  return missing;
}
