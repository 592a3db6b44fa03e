// The files of a change, each either shown to a reviewer or left out for a reason.
import { join } from "node:path";
import { digest } from "../../git/fingerprint.ts";
import { ownPaths, type PathTest } from "../../project/own-paths.ts";
import { loadScanner, type Scanner } from "../../secrets/scanner.ts";
import { type Comparison, contentOf, diffOf, MAX_FILE_BYTES, pathsOf, statsAt } from "./compared.ts";
import type { WithholdRule } from "./diff.ts";
import { WITHHELD, withholdRule } from "./diff.ts";
import { sharedFile } from "./shared-files.ts";

export const LEFT_OUT = {
  own: "domestique's own",
  ...WITHHELD,
  large: "over 4 MiB",
  repository: "a repository of its own",
} as const;

type LeftOut = (typeof LEFT_OUT)[keyof typeof LEFT_OUT];

export interface ChangedFile {
  /** From the top of the work tree. */
  path: string;
  leftOut?: LeftOut;
  /** Changes when the file does. */
  digest?: string;
}

/** What decides which files and text a reviewer may see. */
export interface ReviewFilter {
  scanner: Scanner;
  isOwn: PathTest;
  withhold: WithholdRule;
}

export async function reviewFilter({ top, base }: Comparison, folder: string): Promise<ReviewFilter> {
  const [isOwn, withhold] = await Promise.all([ownPaths(top, base), withholdRule(folder, top)]);
  return { scanner: loadScanner(folder), isOwn, withhold };
}

/** Why a file is left out by its path alone. */
export function leftOutByPath({ isOwn, withhold }: ReviewFilter, path: string): LeftOut | undefined {
  return isOwn(path) ? LEFT_OUT.own : withhold(path);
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
  const file = { path };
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
