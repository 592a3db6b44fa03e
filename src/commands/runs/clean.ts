import { cleanCache } from "../../engine/checkouts/clean.ts";
import { linesOf, repositoryAt } from "../../engine/git/repo.ts";
import { remainingBackups } from "../../engine/git/uncommitted.ts";
import type { RunStore } from "../../engine/records/store.ts";
import type { Repository } from "../../git/repository.ts";
import { gitAsync } from "../../git/run.ts";
import { counted, print, printJson } from "../../platform/output.ts";
import { findRuns, type StoredRun } from "./find.ts";

interface CleanFlags {
  force?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** Why removing a run would lose something. */
async function reasonToKeep(
  repo: Repository,
  { store, manifest }: StoredRun,
  tip?: string,
): Promise<string | undefined> {
  const [backup] = await remainingBackups(repo, store.folder, { prune: false });
  if (backup) return `${backup} holds a copy of your uncommitted work`;
  const holders =
    tip && (await gitAsync(repo.top, ["for-each-ref", "--format=%(refname)", "--contains", tip, "refs/heads"]));
  if (holders && linesOf(holders).every((ref) => /^refs\/heads\/(?:domestique|epic)\//.test(ref)))
    return `${manifest.integration.branch} is not merged`;
  return manifest.outcome === "finished" ? undefined : "it has work that did not land";
}

async function remove(repo: Repository, store: RunStore, branch?: string): Promise<void> {
  if (branch) await gitAsync(repo.top, ["branch", "-D", branch]);
  const input = await gitAsync(repo.top, ["for-each-ref", "--format=delete %(refname)", `${store.keptRefs}/`]);
  await gitAsync(repo.top, ["update-ref", "--stdin"], { input });
  store.remove("");
}

/** Removes one run if it may, and says what became of it. */
async function cleanRun(
  repo: Repository,
  run: StoredRun,
  flags: CleanFlags,
): Promise<{ removed: boolean; note: string }> {
  const { store } = run;
  const { branch } = run.manifest.integration;
  const lock = store.lock();
  if ("heldBy" in lock) return { removed: false, note: ": it is running." };
  try {
    const listing = await gitAsync(repo.top, [
      "for-each-ref",
      "--format=%(objectname)%00%(worktreepath)",
      `refs/heads/${branch}`,
    ]);
    const [tip, checkout] = listing.trim().split("\0");
    if (checkout) return { removed: false, note: `: ${branch} is checked out in ${checkout}.` };
    const reason = flags.force ? undefined : await reasonToKeep(repo, run, tip);
    if (reason)
      return { removed: false, note: `: ${reason}. To remove it anyway: domestique runs clean ${store.name} --force` };
    if (!flags.dryRun) await remove(repo, store, tip && branch);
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
    const { removed, note } = await cleanRun(repo, run, flags);
    runs.push({ arc_id: run.store.name, removed, message: `${removed ? verb : "Kept"} ${run.store.name}${note}` });
  }
  const { checkouts, dependencies } = await cleanCache(repo, dryRun);
  if (flags.json) return printJson({ dryRun, runs, worktrees: checkouts, dependencies });
  const cache = `${verb} ${counted(checkouts, "idle checkout")} and ${counted(dependencies, "stored install")}.`;
  print([...runs.map(({ message }) => message), cache].join("\n"));
}
