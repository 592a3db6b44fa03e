import { join } from "node:path";
import type { Bytes } from "../text/bytes.ts";
import { type InstalledEntry, isUnedited } from "./state.ts";

/** What is at a path in the target. */
export interface FileInfo {
  /** The absolute path after following links. Two paths with one `real` are one file. */
  real: string;
  /** Undefined unless a file is there and may be read. */
  readonly bytes?: Bytes;
  /** These two are undefined where `bytes` is. Asking for them reads nothing. */
  mode?: number;
  size?: number;
  isFolder?: boolean;
  /** The last part of the path is a symbolic link. */
  isLink: boolean;
  /** Why we leave this path alone, and what the user can do about it. */
  refusal?: string;
}

/** The last line of git's ignore files that matches a path. A pattern that starts with `!` shows the path. */
export interface IgnoreRule {
  source: string;
  line: string;
  pattern: string;
}

/** The planner's only window on the target. Paths are relative to the target, and answers never change. */
export interface View {
  stat(path: string): FileInfo;
  /** The digest of a file's bytes. It keeps nothing in memory, and so suits going through thousands of files. */
  digest(path: string): string | undefined;
  /** The names in a folder; none if it is missing. */
  list(folder: string): string[];

  // These start git, so a run with nothing to do does not ask them, unless it is a guest's.
  /** Whether git tracks the file, or anything in the folder. */
  isTracked(path: string): boolean;
  /** Whether a sparse checkout leaves this tracked file out of the work tree. */
  isSparse(path: string): boolean;
  /** A tracked file as git's index has it. */
  indexed(path: string): Bytes | undefined;
  /** Whether git's own copy of a tracked file has anything of ours. */
  isOursInIndex(path: string): boolean;
  /** The rule for each of these paths that has one. */
  ignoreRules(paths: string[]): Map<string, IgnoreRule>;
  /** The untracked files that match these lines of an exclude file. */
  untrackedMatches(patterns: string[]): string[];
}

/** The files and links at any depth in a folder, by their paths within it. */
export function filesBelow(view: View, folder: string, inner = ""): string[] {
  return view
    .list(join(folder, inner))
    .map((name) => join(inner, name))
    .flatMap((path) => {
      const { isFolder, isLink } = view.stat(join(folder, path));
      return isFolder && !isLink ? filesBelow(view, folder, path) : path;
    });
}

/** Whether an installed file is there, and unedited. Most are upstream's very bytes, which the digest alone shows. */
export function isAsInstalled(view: View, entry: InstalledEntry): boolean {
  const { path } = entry.address;
  const found = view.digest(path);
  return (
    found === (entry.exact ?? entry.base.digest) ||
    (found !== undefined && isUnedited(entry, view.stat(path).bytes ?? ""))
  );
}
