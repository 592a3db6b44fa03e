// Stores a change that may be uncommitted as two trees, so that it is shown as the gate shows a task's.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { UserError } from "../../platform/errors.ts";
import { gitQuoted } from "../../text/quoting.ts";
import type { ChangedFile, ReviewFilter } from "./change.ts";
import { type Comparison, statsAt } from "./compared.ts";
import { diffFiles } from "./diff.ts";
import { sharedFile } from "./shared-files.ts";

const MAX_PATCH = 16 * 2 ** 20;

export function tooLarge(what: string): UserError {
  return new UserError(`the change is over ${what}. Have git ignore generated files, or review it in parts.`);
}

/** The unified diff of these files, not yet masked. Git's objects go in `scratch`, so the repository is only read. */
export async function patchOf(
  repo: Repository,
  comparison: Comparison,
  { withhold }: ReviewFilter,
  files: ChangedFile[],
  scratch: string,
): Promise<string> {
  const { base, newer } = comparison;
  if (files.length === 0) return "";
  const bytes = files.reduce((sum, { path }) => sum + (statsAt(join(newer, path))?.size ?? 0), 0);
  if (bytes > 16 * MAX_PATCH) throw tooLarge("256 MiB of files");
  const objects = join(scratch, "objects");
  mkdirSync(objects);
  const env = {
    GIT_OBJECT_DIRECTORY: objects,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: gitQuoted(join(repo.commonDir, "objects")),
    GIT_DIR: repo.gitDir,
    GIT_WORK_TREE: newer,
    GIT_INDEX_FILE: join(scratch, "patch-index"),
  };
  const git = async (args: string[], input?: string): Promise<string> =>
    (await gitAsync(newer, ["-c", "core.sparseCheckout=false", ...args], { env, input })).trim();
  const shared = files.flatMap(({ path }) => ({ path, shown: sharedFile(comparison, path)?.shown }));
  /** Of a file that we share with the user, a reviewer reads the user's part. */
  const treeWithUsersParts = async (side: 0 | 1): Promise<string> => {
    for (const { path, shown } of shared.filter(({ shown }) => shown)) {
      writeFileSync(join(scratch, "part"), shown?.[side] ?? "", "latin1");
      const blob = await git(["hash-object", "-w", "--no-filters", join(scratch, "part")]);
      await git(["update-index", "--add", "--replace", "--cacheinfo", `100644,${blob},${path}`]);
    }
    return git(["write-tree", "--missing-ok"]);
  };

  await git(["read-tree", base]);
  const from = await treeWithUsersParts(0);
  await git(
    ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
    files.map(({ path }) => `${path}\0`).join(""),
  );
  const to = await treeWithUsersParts(1);
  const shown = new Set(files.map(({ path }) => path));
  const diffs = await diffFiles({ top: newer, from, to, env, withhold });
  const patch = diffs.map((file) => (shown.has(file.path) && file.patch) || "").join("");
  if (patch.length > MAX_PATCH) throw tooLarge("16 MiB");
  return patch;
}
