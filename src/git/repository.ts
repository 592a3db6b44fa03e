import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { realFolder } from "../platform/files.ts";

export interface Repository {
  /** The top of this work tree. */
  top: string;
  /** This work tree's own git directory. */
  gitDir: string;
  /** The git directory that all work trees of the repository share. */
  commonDir: string;
}

/** `folder` and each folder above it, nearest first, ending at `top` or else at the file system's root. */
export function ancestors(folder: string, top?: string): string[] {
  const parent = dirname(folder);
  return folder === top || parent === folder ? [folder] : [folder, ...ancestors(parent, top)];
}

/** Where git looks for the repository of `top`: in `.git`, unless GIT_DIR and GIT_WORK_TREE name another place. */
function gitEntryOf(top: string): string {
  const { GIT_DIR, GIT_WORK_TREE } = process.env;
  if (!GIT_DIR || !GIT_WORK_TREE || realFolder(GIT_WORK_TREE) !== top) return join(top, ".git");
  // We start git in other folders, where relative paths would mean something else.
  Object.assign(process.env, { GIT_DIR: resolve(GIT_DIR), GIT_WORK_TREE: top });
  return resolve(GIT_DIR);
}

/** Finds the repository around a real path without starting git, which a hook or a no-op run cannot afford. */
export function findRepository(folder: string): Repository | undefined {
  for (const top of ancestors(folder)) {
    const dotGit = gitEntryOf(top);
    const found = statSync(dotGit, { throwIfNoEntry: false });
    if (!found) continue;
    const gitDir = found.isFile() ? resolve(top, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim()) : dotGit;
    if (!statSync(join(gitDir, "HEAD"), { throwIfNoEntry: false })) continue;
    const pointer = join(gitDir, "commondir");
    const linked = statSync(pointer, { throwIfNoEntry: false });
    const commonDir = linked ? resolve(gitDir, readFileSync(pointer, "utf8").trim()) : gitDir;
    const real = realpathSync.native(gitDir);
    return { top, gitDir: real, commonDir: linked ? realpathSync.native(commonDir) : real };
  }
  return undefined;
}

/** The same folder in the main checkout, for a folder in a linked work tree, where a guest install has no files. */
export function inMainCheckout(folder: string, repository: Repository | undefined): string | undefined {
  if (!repository || repository.gitDir === repository.commonDir) return undefined;
  // A bare repository has no main checkout.
  if (basename(repository.commonDir) !== ".git") return undefined;
  return join(dirname(repository.commonDir), relative(repository.top, folder));
}

/** A path for what belongs to one clone and all its work trees, such as locks, history and a guest's choices. */
export function clonePath({ commonDir }: Pick<Repository, "commonDir">, ...names: string[]): string {
  return join(commonDir, "domestique", ...names);
}

/** The branch that is checked out. Undefined if there is none, or the repository keeps its refs in a reftable. */
export function currentBranch({ gitDir }: Repository): string | undefined {
  return /^ref: refs\/heads\/(?!\.invalid)(.+)/.exec(readFileSync(join(gitDir, "HEAD"), "utf8"))?.[1];
}

const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_LOG: "bisect",
};

/** What git is in the middle of in this work tree, such as `rebase`. */
export function operationInProgress({ gitDir }: Repository): string | undefined {
  return Object.entries(OPERATIONS).find(([marker]) => existsSync(join(gitDir, marker)))?.[1];
}
