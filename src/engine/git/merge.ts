// Three-way merges that need no checkout.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { UserError } from "../../platform/errors.ts";
import { withTempFolder } from "../../platform/temp.ts";
import { type Bytes, decode } from "../../text/bytes.ts";
import { commitsOn } from "./branch.ts";
import { changesBetween } from "./commits.ts";

export interface MergedTree {
  /** Files in conflict hold git's markers. */
  tree: string;
  conflicts: string[];
}

/** What the two sides are called in conflict markers. */
const OURS = "branch";
const THEIRS = "incoming";

/**
 * Git's own merge, with its rename detection and the repo's merge drivers. `merge-tree --write-tree` needs git 2.38,
 * so this runs in an empty work tree of its own, where git writes only the files that it merges.
 */
export function mergeCommits(repo: Repository, bases: string[], ours: string, theirs: string): Promise<MergedTree> {
  return withTempFolder(async (folder) => {
    const files = join(folder, "files");
    mkdirSync(files);
    writeFileSync(join(folder, "commondir"), repo.commonDir);
    writeFileSync(join(folder, "HEAD"), `${ours}\n`);
    const env = { GIT_DIR: folder, GIT_WORK_TREE: files, [`GITHEAD_${ours}`]: OURS, [`GITHEAD_${theirs}`]: THEIRS };
    const run = (args: string[], options: { input?: string; allow?: number[] } = {}): Promise<Bytes> =>
      gitAsync(files, ["-c", "core.sparseCheckout=false", ...args], { ...options, env, encoding: "latin1" });

    await run(["read-tree", ours]);
    await run(["merge-recursive", ...bases, "--", ours, theirs], { allow: [1] });
    const conflicts = unmergedPaths(await run(["ls-files", "--unmerged", "-z"]));
    if (conflicts.length > 0) {
      const input = `${conflicts.join("\0")}\0`;
      await run(["update-index", "--force-remove", "-z", "--stdin"], { input });
      await run(["add", "--force", "--ignore-removal", "."]);
    }
    return { tree: (await run(["write-tree"])).trim(), conflicts: conflicts.map(decode) };
  });
}

/** The paths in the output of `git ls-files --unmerged -z`, which lists each version of one. */
export function unmergedPaths(listing: string): string[] {
  return [...new Set(nulSeparated(listing).map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
}

/** Those of `paths` that still hold the markers of one of our merges. */
export async function withMarkers(repo: Repository, commit: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const marker = `^(<{7} ${OURS}|>{7} ${THEIRS})`;
  const args = ["--literal-pathspecs", "grep", "--no-color", "-lzE", marker, commit, "--", ...paths];
  return nulSeparated(await gitAsync(repo.top, args, { allow: [1] })).map((entry) => entry.slice(commit.length + 1));
}

/** The commits where two histories last met. */
export async function mergeBases(repo: Repository, a: string, b: string): Promise<string[]> {
  if (a === b) return [a];
  const bases = (await gitAsync(repo.top, ["merge-base", "--all", a, b], { allow: [1] })).split("\n").filter(Boolean);
  if (bases.length > 0) return bases;
  throw new UserError(`${a.slice(0, 12)} and ${b.slice(0, 12)} share no history. Use another --arc-id.`);
}

/** Whether `base` has all that `tip` changes, also as a squash or a rebase has put it there. */
export async function hasMerged(repo: Repository, base: string, tip: string): Promise<boolean> {
  const bases = await mergeBases(repo, base, tip).catch((): string[] => []);
  if (!bases[0] || bases.includes(tip)) return bases.includes(tip);
  const { tree, conflicts } = await mergeCommits(repo, bases, base, tip);
  if (conflicts.length === 0 && (await changesBetween(repo, base, tree)).length === 0) return true;
  // Those lines may have changed again since, but then each file has once been as the branch left it.
  const since = (await commitsOn(repo, "", base, tip)).flatMap(({ changes }) => changes);
  const versions = new Set(since.map(({ path, oid }) => `${path} ${oid}`));
  return (await changesBetween(repo, bases[0], tip)).every(({ path, oid }) => versions.has(`${path} ${oid}`));
}
