// The files of a change, each either shown to a reviewer or left out for a reason.
import { join } from "node:path";
import { digest } from "../../git/fingerprint.ts";
import { ownPaths, type PathTest } from "../../project/own-paths.ts";
import { loadScanner, type Scanner } from "../../secrets/scanner.ts";
import { deniedFiles } from "../denied-files.ts";
import { type Comparison, contentOf, diffOf, MAX_FILE_BYTES, pathsOf, statsAt } from "./compared.ts";
import { sharedFile } from "./shared-files.ts";

export const LEFT_OUT = {
  own: "domestique's own",
  credential: "looks like credentials",
  denied: "your deny rules forbid reading it",
  large: "over 4 MiB",
  repository: "a repository of its own",
} as const;

type LeftOut = (typeof LEFT_OUT)[keyof typeof LEFT_OUT];

export interface ChangedFile {
  /** From the top of the work tree. */
  path: string;
  untracked: boolean;
  leftOut?: LeftOut;
  /** Changes when the file does. */
  digest?: string;
}

/** What decides which files and text a reviewer may see. */
export interface ReviewFilter {
  scanner: Scanner;
  isOwn: PathTest;
  isDenied: PathTest;
}

export async function reviewFilter({ top, base }: Comparison, folder: string): Promise<ReviewFilter> {
  const [isOwn, isDenied] = await Promise.all([ownPaths(top, base), deniedFiles(folder, top)]);
  return { scanner: loadScanner(folder), isOwn, isDenied };
}

/** Why a file is left out by its path alone. */
export function leftOutByPath({ scanner, isOwn, isDenied }: ReviewFilter, path: string): LeftOut | undefined {
  if (isOwn(path)) return LEFT_OUT.own;
  if (scanner.isCredentialsFile(path)) return LEFT_OUT.credential;
  return isDenied(path) ? LEFT_OUT.denied : undefined;
}

/** Each path that differs, with git's letter for how. An untracked file has `?`. */
export function changedPaths(comparison: Comparison, pathspecs: string[] = []): Map<string, string> {
  const differing = diffOf(comparison, ["-z", "--name-status", "--no-renames"], pathspecs).matchAll(/(.)\0([^\0]+)\0/g);
  return new Map([
    ...[...differing].map(([, status = "", path = ""]) => [path, status] as const),
    ...pathsOf(comparison, false, pathspecs).map((path) => [path, "?"] as const),
  ]);
}

export function changedFile(comparison: Comparison, filter: ReviewFilter, path: string, status: string): ChangedFile {
  const file = { path, untracked: status === "?" };
  const byPath = leftOutByPath(filter, path);
  if (byPath) return { ...file, leftOut: byPath };
  const stats = statsAt(join(comparison.newer, path));
  if (stats?.isDirectory() && statsAt(join(comparison.top, path, ".git")))
    return { ...file, leftOut: LEFT_OUT.repository };
  if (stats && stats.size > MAX_FILE_BYTES) return { ...file, leftOut: LEFT_OUT.large };
  const content = contentOf(comparison, path);
  if (/[A?]/.test(status) && filter.scanner.isCredentialsFile(path, content))
    return { ...file, leftOut: LEFT_OUT.credential };
  if (sharedFile(comparison, path)?.edited === false) return { ...file, leftOut: LEFT_OUT.own };
  return { ...file, digest: digest(`${Number(stats?.mode) & 0o100} ${content}`) };
}
