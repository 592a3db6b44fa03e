import { existsSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";

/** A file that bd may write to, and its bytes beforehand. */
export interface Snapshot {
  path: string;
  bytes: Buffer | undefined;
}

export function snapshot(path: string): Snapshot {
  return { path, bytes: existsSync(path) && statSync(path).isFile() ? readFileSync(path) : undefined };
}

export function hasChanged({ path, bytes }: Snapshot): boolean {
  const now = snapshot(path).bytes;
  return now && bytes ? !now.equals(bytes) : now !== bytes;
}

/** bd writes through a link, so the link stays and its target is put back. */
export function restore(snapshots: Snapshot[]): void {
  for (const { path, bytes } of snapshots.filter(hasChanged)) {
    if (bytes) writeFileSync(path, bytes);
    else rmSync(realpathSync(path));
  }
}
