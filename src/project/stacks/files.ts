import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

/** Far above any manifest. A larger file counts as empty. */
const MAX_BYTES = 2 * 1024 * 1024;

/** The files of a folder, for detection. What cannot be read counts as absent. */
export interface FolderFiles {
  path: string;
  /** Names match in their exact case on every system, so that a team detects the same facts. */
  has(...anyOf: string[]): boolean;
  text(name: string): string;
  names(): string[];
  /** Another folder, such as `tests` or `..`. */
  at(path: string): FolderFiles;
}

/** `counts` takes an absolute path, and can leave files out, such as a lock file that is not committed. */
export function filesIn(folder: string, counts: (path: string) => boolean = () => true): FolderFiles {
  const present = new Set(orElse([], () => readdirSync(folder)).filter((name) => counts(join(folder, name))));
  function text(name: string): string {
    const path = join(folder, name);
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_BYTES ? new TextDecoder().decode(readFileSync(path)) : "";
  }
  return {
    path: folder,
    has: (...anyOf) => anyOf.some((name) => present.has(name)),
    text: (name) => (present.has(name) ? orElse("", () => text(name)) : ""),
    names: () => [...present],
    at: (path) => filesIn(join(folder, path), counts),
  };
}

function orElse<Value>(fallback: Value, read: () => Value): Value {
  try {
    return read();
  } catch {
    return fallback;
  }
}

/** The folder and those above it, up to the top of its repository. Outside a repository, the folder alone. */
export function upToTop(files: FolderFiles): FolderFiles[] {
  const chain = [files];
  for (let current = files; !current.has(".git"); chain.push(current)) {
    const parent = current.at("..");
    if (parent.path === current.path) return [files];
    current = parent;
  }
  return chain;
}
