import { readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";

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

/** Finds the repository around a real path without starting git, which a hook or a no-op run cannot afford. */
export function findRepository(folder: string): Repository | undefined {
  for (const top of ancestors(folder)) {
    const dotGit = join(top, ".git");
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
