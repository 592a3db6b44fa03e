// The files of a change, each either shown to a reviewer or left out for a reason.

import { join } from "node:path";
import { digest } from "../../git/fingerprint.ts";
import { git, nulSeparated } from "../../git/run.ts";
import { UserError } from "../../platform/errors.ts";
import { ownFiles } from "../../project/own-files.ts";
import { hasCredentialName, isCredentialStore } from "../../secrets/mask.ts";
import { contentOf, MAX_FILE_BYTES, statsAt } from "./content.ts";
import { sharedFile } from "./shared-files.ts";

export const LEFT_OUT = {
  own: "domestique's own",
  credential: "looks like credentials",
  large: "over 4 MiB",
  repository: "a repository of its own",
} as const;

export interface ChangedFile {
  /** From the top of the work tree. */
  path: string;
  untracked: boolean;
  leftOut?: (typeof LEFT_OUT)[keyof typeof LEFT_OUT];
  /** Changes when the file does. */
  digest?: string;
}

/** What a change is measured from: the last commit, or where the branch left `ref`. */
export function baseOf(top: string, ref?: string): string {
  const commit = (name: string): string =>
    git(top, ["rev-parse", "-q", "--verify", "--end-of-options", `${name}^{commit}`], { allow: [1] }).trim();
  if (ref === undefined) return commit("HEAD") || git(top, ["hash-object", "-t", "tree", "--stdin"]).trim();
  const named = commit(ref);
  if (!named) throw new UserError(`--base ${ref} names no commit. Give a branch, a tag or a commit id.`);
  return git(top, ["merge-base", named, "HEAD"], { allow: [1] }).trim() || named;
}

/** Every file that differs from `base`, untracked ones included. It reads each only when asked for it. */
export function* changedFiles(top: string, base: string): Generator<ChangedFile> {
  const statuses = new Map<string, string>();
  const differing = git(top, ["diff", "-z", "--name-status", "--no-renames", "--no-relative", base, "--"]);
  for (const [, status = "", path = ""] of differing.matchAll(/(.)\0([^\0]+)\0/g)) statuses.set(path, status);
  for (const path of nulSeparated(git(top, ["ls-files", "-z", "-o", "--exclude-standard"]))) statuses.set(path, "?");
  if (statuses.size === 0) return;
  const isOwn = ownFiles(top, base);

  const judge = (path: string, isNew: boolean): Pick<ChangedFile, "leftOut" | "digest"> => {
    if (isOwn(path)) return { leftOut: LEFT_OUT.own };
    if (hasCredentialName(path)) return { leftOut: LEFT_OUT.credential };
    const stats = statsAt(join(top, path));
    if (stats?.isDirectory() && statsAt(join(top, path, ".git"))) return { leftOut: LEFT_OUT.repository };
    if (stats && stats.size > MAX_FILE_BYTES) return { leftOut: LEFT_OUT.large };
    const content = contentOf(join(top, path));
    if (isNew && isCredentialStore(path, content)) return { leftOut: LEFT_OUT.credential };
    if (sharedFile(top, base, path)?.edited === false) return { leftOut: LEFT_OUT.own };
    return { digest: digest(`${stats?.mode} ${content}`) };
  };
  for (const [path, status] of statuses) yield { path, untracked: status === "?", ...judge(path, /[A?]/.test(status)) };
}
