// Checks out the submodules that the user has, at every depth, from the user's own clones of them.
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { quote } from "shell-quote";
import { findRepository, type Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { isWithin, realFolder } from "../../platform/files.ts";

export interface Submodules {
  /** A shell command for the top of a checkout. */
  command: string;
  /** The git directories that it reads. */
  clones: string[];
}

interface Submodule {
  /** The work tree that lists it. */
  parent: string;
  name: string;
  path: string;
  clone: string;
}

/** Each comes before those inside it. */
async function submodulesOf({ top, gitDir }: Pick<Repository, "top" | "gitDir">): Promise<Submodule[]> {
  if (!existsSync(join(top, ".gitmodules"))) return [];
  const args = ["config", "-z", "-f", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"];
  const listed = await gitAsync(top, args, { allow: [1, 128] });
  const found: Submodule[] = [];
  for (const [, name = "", path = ""] of listed.matchAll(/submodule\.([^\n]+)\.path\n([^\0]*)\0/g)) {
    const folder = realFolder(join(top, path)) ?? join(top, path);
    // A submodule that was added from an existing clone keeps its git directory in its own folder.
    const own = findRepository(folder);
    const clone = own?.top === folder ? own.gitDir : join(gitDir, "modules", name);
    // The file may be a stranger's, and must not lead to another repository of the user's.
    const isInside = folder !== top && isWithin(folder, top) && !name.split("/").includes("..");
    if (isInside && existsSync(join(clone, "HEAD")))
      found.push({ parent: top, name, path, clone }, ...(await submodulesOf({ top: folder, gitDir: clone })));
  }
  return found;
}

/** Undefined if the user has none. */
export async function findSubmodules(repo: Repository): Promise<Submodules | undefined> {
  const all = await submodulesOf(repo);
  const updates = [...new Set(all.map(({ parent }) => parent))].map((parent) => {
    const listed = all.filter((it) => it.parent === parent);
    return quote([
      ...["git", "-C", relative(repo.top, parent) || ".", "-c", "protocol.file.allow=always"],
      ...listed.flatMap(({ name, clone }) => ["-c", `submodule.${name}.url=${clone}`]),
      ...["submodule", "update", "--quiet", "--init", "--", ...listed.map(({ path }) => path)],
    ]);
  });
  return all.length > 0 ? { command: updates.join(" && "), clones: all.map(({ clone }) => clone) } : undefined;
}
