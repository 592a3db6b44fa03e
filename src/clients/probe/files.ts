// Reading the files that a client would load.
import { readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, join } from "node:path";
import { ancestors } from "../../git/repository.ts";
import type { ProbeScope } from "./probe.ts";

const MAX_DEPTH = 6;

/** A file and the name that a client knows it by. */
export interface NamedFile {
  name: string;
  path: string;
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export function isFile(path: string): boolean {
  return statsOf(path)?.isFile() === true;
}

/** The file's text, with its BOM if it has one. Empty if there is no such file. */
export function textOf(path: string): string {
  return isFile(path) ? readFileSync(path, "utf8") : "";
}

export function isSameFile(a: string, b: string): boolean {
  return isFile(a) && isFile(b) && realpathSync.native(a) === realpathSync.native(b);
}

export function filesBelow(folder: string, name: RegExp, above: string[] = []): string[] {
  if (above.length > MAX_DEPTH || !statsOf(folder)?.isDirectory()) return [];
  const real = realpathSync.native(folder);
  if (above.includes(real) || basename(folder) === "node_modules") return [];
  return readdirSync(folder)
    .sort()
    .flatMap((entry) => {
      const path = join(folder, entry);
      if (isFile(path)) return name.test(entry) ? [path] : [];
      return filesBelow(path, name, [...above, real]);
    });
}

/** The project's folders that a session reads, from where it starts up to the git root. */
export function projectFolders({ start, root, repository }: ProbeScope): string[] {
  return root ? ancestors(start, repository?.top ?? root) : [];
}

/** The groups of two or more different files that share a name. */
export function sharingNames<File extends NamedFile>(files: File[]): [File, File, ...File[]][] {
  const groups = new Map<string, File[]>();
  for (const file of files) {
    const group = groups.get(file.name) ?? [];
    if (!group.some(({ path }) => isSameFile(path, file.path))) groups.set(file.name, [...group, file]);
  }
  return [...groups.values()].filter((group): group is [File, File] => group.length > 1);
}
