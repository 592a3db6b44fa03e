import {
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { ancestors } from "../../git/repository.ts";

/** A file that bd may write to, and its bytes beforehand. */
export interface SavedFile {
  path: string;
  bytes: Buffer | undefined;
  /** The folders above it that were not there, deepest first. */
  missingFolders: string[];
}

function contentOf(path: string): Buffer | undefined {
  return existsSync(path) && statSync(path).isFile() ? readFileSync(path) : undefined;
}

export function snapshot(path: string): SavedFile {
  const missingFolders = ancestors(dirname(path)).filter((folder) => !existsSync(folder));
  return { path, bytes: contentOf(path), missingFolders };
}

export function hasChanged({ path, bytes }: SavedFile): boolean {
  const now = contentOf(path);
  return now && bytes ? !now.equals(bytes) : now !== bytes;
}

/** bd writes through a link, so the link stays and its target is put back. */
export function restore(snapshots: SavedFile[]): void {
  for (const { path, bytes } of snapshots.filter(hasChanged)) {
    if (bytes) writeFileSync(path, bytes);
    else rmSync(realpathSync(path));
  }
  for (const folder of snapshots.flatMap(({ missingFolders }) => missingFolders)) {
    if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  }
}
