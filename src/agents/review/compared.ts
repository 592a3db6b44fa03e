// The two sides of a change: a commit, and the work tree, the index or a later commit.
import { lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { git, nulSeparated } from "../../git/run.ts";
import { ignoring, UserError } from "../../platform/errors.ts";
import type { Bytes } from "../../text/bytes.ts";

export const MAX_FILE_BYTES = 4 * 2 ** 20;

export interface Comparison {
  top: string;
  /** The older side. */
  base: string;
  /** The folder with the newer side's files: `top` itself, or an export of the index or of a commit. */
  newer: string;
  /** Set for an export: the index that it was made from. Empty for the user's own. */
  index?: { GIT_INDEX_FILE?: string };
}

function commitOf(top: string, ref: string): string {
  return git(top, ["rev-parse", "-q", "--verify", "--end-of-options", `${ref}^{commit}`], { allow: [1] }).trim();
}

function namedCommit(top: string, ref: string): string {
  const commit = commitOf(top, ref);
  if (!commit) throw new UserError(`--base ${ref} names no commit. Give a branch, a tag or a commit id.`);
  return commit;
}

/** The uncommitted change. */
export function workTreeComparison(top: string): Comparison {
  return {
    top,
    base: commitOf(top, "HEAD") || git(top, ["hash-object", "-t", "tree", "--stdin"], { input: "" }).trim(),
    newer: top,
  };
}

/** `base` is a commit, or a range such as `main..topic`. Both start where the two histories part. */
export function comparisonOf(top: string, choice: { base?: string; staged?: boolean }, scratch: string): Comparison {
  const [from, to] = choice.base?.split(/\.{2,3}/).map((ref) => namedCommit(top, ref || "HEAD")) ?? [];
  const fork = from && (git(top, ["merge-base", from, to ?? "HEAD"], { allow: [1] }).trim() || from);
  const base = fork ?? workTreeComparison(top).base;
  if (!to && !choice.staged) return { top, base, newer: top };

  const [newer, index] = [join(scratch, "export"), to ? { GIT_INDEX_FILE: join(scratch, "index") } : {}];
  if (to) git(top, ["read-tree", to], { env: index });
  git(top, ["checkout-index", "--all", `--prefix=${newer}/`], { env: { ...index, GIT_LFS_SKIP_SMUDGE: "1" } });
  return { top, base, newer, index };
}

/** `git diff` of the two sides. */
export function diffOf({ top, base, index }: Comparison, options: string[], pathspecs: string[]): string {
  const sides = index ? ["--cached", base] : [base];
  return git(top, ["-c", "core.quotePath=false", "diff", "--no-relative", ...options, ...sides, "--", ...pathspecs], {
    env: index,
  });
}

/** The newer side's paths that git does not track, or with `tracked`, all of them. Ignored files are not among them. */
export function pathsOf({ top, index }: Comparison, tracked: boolean, pathspecs: string[] = []): string[] {
  const kinds = [...(tracked ? ["--cached"] : []), ...(index ? [] : ["--others", "--exclude-standard"])];
  return kinds.length > 0
    ? nulSeparated(git(top, ["ls-files", "-z", ...kinds, "--", ...pathspecs], { env: index }))
    : [];
}

export function statsAt(path: string): Stats | undefined {
  // A file may have taken the place of its folder.
  return ignoring(["ENOTDIR"], () => lstatSync(path, { throwIfNoEntry: false }));
}

/** A file's bytes on the newer side, or a link's destination. Empty if it is gone. */
export function contentOf({ newer }: Comparison, path: string): Bytes {
  const stats = statsAt(join(newer, path));
  if (stats?.isSymbolicLink()) return readlinkSync(join(newer, path), "latin1");
  return stats?.isFile() ? readFileSync(join(newer, path), "latin1") : "";
}

export function olderContentOf({ top, base }: Comparison, path: string): Bytes {
  return git(top, ["cat-file", "blob", `${base}:${path}`], { allow: [128], encoding: "latin1" });
}
