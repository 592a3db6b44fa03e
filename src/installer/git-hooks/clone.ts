// The facts about a clone that decide where its git hooks go. They are read before planning, which runs no git.
import { join, relative, resolve } from "node:path";
import { clonePath, type Repository } from "../../git/repository.ts";
import { git, nulSeparated } from "../../git/run.ts";
import { isWithin } from "../../platform/files.ts";

export interface Clone {
  /** Real paths of the install, the top of its work tree, and git's directory. */
  root: string;
  top: string;
  commonDir: string;
  /** The work tree was made by `git worktree add`. */
  isLinked: boolean;
  /** The install's folder from the top, or ".". */
  folder: string;
  /** The folder of our forwarding hooks. */
  forwarding: string;
  /** The folder that `core.hooksPath` names, our own setting aside. Undefined if git uses its `hooks` folder. */
  hooksPath?: string;
  /** `core.hooksPath` is set where it wins over the repository's config file, as in a work tree's own. */
  isHooksPathFixed: boolean;
}

export function readClone(root: string, repository: Repository): Clone {
  const { top, commonDir } = repository;
  const forwarding = clonePath(repository, "hooks");
  const query = ["config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath"];
  const fields = nulSeparated(git(top, query, { allow: [1], asUser: true }));
  const last = fields.findLastIndex((field, index) => index % 2 === 1 && resolve(top, field) !== forwarding);
  const [scope, configured] = [fields[last - 1], fields[last]];
  const hooksPath = configured ? resolve(top, configured) : undefined;
  return {
    root,
    top,
    commonDir,
    isLinked: repository.gitDir !== commonDir,
    folder: relative(top, root) || ".",
    forwarding,
    hooksPath: hooksPath === join(commonDir, "hooks") ? undefined : hooksPath,
    isHooksPathFixed: scope === "worktree" || scope === "command",
  };
}

export function isInWorkTree({ top, commonDir }: Clone, path: string): boolean {
  return isWithin(path, top) && !isWithin(path, commonDir);
}
