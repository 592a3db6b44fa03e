import { rmSync } from "node:fs";
import { hasMerged } from "../../engine/git/merge.ts";
import { commitAt, linesOf, repositoryAt } from "../../engine/git/repo.ts";
import type { RunFolder, RunLog } from "../../engine/records/log.ts";
import { keepSpendOf } from "../../engine/records/spend-history.ts";
import { cleanCache } from "../../engine/workspace/clean.ts";
import { remainingBackups } from "../../engine/workspace/uncommitted.ts";
import { gitAsync } from "../../git/run.ts";
import { counted, print, printJson } from "../../platform/output.ts";
import { findRuns, isUnattended } from "./find.ts";

interface CleanFlags {
  force?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

const OUR_BRANCH = /^(?:domestique|epic)\//;

/** Why removing a run would lose something. */
async function reasonToKeep({ folder, state }: RunLog, branch: string, tip?: string): Promise<string | undefined> {
  const { repo } = folder;
  const [backup] = await remainingBackups(repo, folder.path, { prune: false });
  if (backup) return `${backup} holds a copy of your uncommitted work`;
  const holders =
    tip &&
    (await gitAsync(repo.top, ["for-each-ref", "--format=%(refname:lstrip=2)", "--contains", tip, "refs/heads"]));
  const base = await commitAt(repo, state.invocation?.baseRef);
  const isOnlyOurs = holders && linesOf(holders).every((name) => name === branch || OUR_BRANCH.test(name));
  if (isOnlyOurs && !(base && state.invocation?.baseRef && (await hasMerged(repo, base, tip))))
    return `${branch} is not merged`;
  return state.result?.outcome === "finished" ? undefined : "it has work that did not land";
}

async function remove({ repo, keptRefs, path }: RunFolder, branch?: string): Promise<void> {
  if (branch) await gitAsync(repo.top, ["branch", "-D", branch]);
  const input = await gitAsync(repo.top, ["for-each-ref", "--format=delete %(refname)", `${keptRefs}/`]);
  await gitAsync(repo.top, ["update-ref", "--stdin"], { input });
  rmSync(path, { recursive: true, force: true });
}

/** Removes one run if it may, and says what became of it. */
async function cleanRun(run: RunLog, flags: CleanFlags, isNamed: boolean): Promise<{ removed: boolean; note: string }> {
  const { folder, state } = run;
  const { branch = "", isOnUsersBranch } = state.invocation ?? {};
  const lock = folder.tryLock();
  if ("heldBy" in lock) return { removed: false, note: ": it is running." };
  try {
    const query = ["for-each-ref", "--format=%(objectname)%00%(worktreepath)", `refs/heads/${branch}`];
    const [tip, checkout] = isOnUsersBranch ? [] : (await gitAsync(folder.repo.top, query)).trim().split("\0");
    if (checkout) return { removed: false, note: `: ${branch} is checked out in ${checkout}.` };
    // People commit by hand on a session's branch, so one is forced only by its name.
    const isForced = flags.force && (isNamed || isUnattended(run));
    const reason = isForced ? undefined : await reasonToKeep(run, branch, tip);
    if (reason)
      return { removed: false, note: `: ${reason}. To remove it anyway: domestique runs clean ${folder.name} --force` };
    if (!flags.dryRun) {
      keepSpendOf(run);
      await remove(folder, tip && branch);
    }
    return { removed: true, note: tip ? `, and its branch ${branch} (was ${tip.slice(0, 12)}).` : "." };
  } finally {
    lock.release();
  }
}

export async function cleanRuns(name: string | undefined, flags: CleanFlags): Promise<void> {
  const repo = repositoryAt(process.cwd());
  const dryRun = flags.dryRun === true;
  const verb = dryRun ? "Would remove" : "Removed";
  const runs: { arc_id: string; removed: boolean; message: string }[] = [];
  for (const run of await findRuns(repo, name)) {
    const { removed, note } = await cleanRun(run, flags, name !== undefined);
    runs.push({ arc_id: run.folder.name, removed, message: `${removed ? verb : "Kept"} ${run.folder.name}${note}` });
  }
  const { checkouts, dependencies } = await cleanCache(repo, dryRun);
  if (flags.json) return printJson({ dryRun, runs, worktrees: checkouts, dependencies });
  const cache = `${verb} ${counted(checkouts, "idle checkout")} and ${counted(dependencies, "stored install")}.`;
  print([...runs.map(({ message }) => message), cache].join("\n"));
}
