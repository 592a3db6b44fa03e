import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { emptyPool } from "../../engine/checkouts/pool.ts";
import { gitIn, linesOf, readRefs, repositoryAt } from "../../engine/git/repo.ts";
import { describeSpend } from "../../engine/output/display.ts";
import { report } from "../../engine/output/report.ts";
import { isDone, type Manifest, type TaskRecord } from "../../engine/records.ts";
import { arcIds, Store } from "../../engine/store.ts";
import type { Repository } from "../../git/repository.ts";
import { UserError } from "../../platform/errors.ts";
import { columns, counted, print, printJson } from "../../platform/output.ts";
import { readTail } from "../../platform/supervise.ts";
import { decode } from "../../text/bytes.ts";

interface Arc {
  store: Store;
  manifest: Manifest;
  updated: Date;
}

/** A manifest is written whole only at the end, so for a run in flight the tasks' own records are newer. */
function current(store: Store, manifest: Manifest): Manifest {
  if (manifest.outcome !== "running") return manifest;
  const slices = manifest.slices.map((it) => store.read<TaskRecord>(`tasks/${it.slice_id}/record.json`) ?? it);
  const killed = { outcome: "stopped", stop_reason: "killed. Run the same command to go on" } as const;
  return {
    ...manifest,
    ...store.totals(),
    codex_calls: store.totals().calls,
    slices,
    ...(store.isRunning() ? {} : killed),
  };
}

/** Newest first. With `id`, that arc alone. */
function arcsOf(repo: Repository, id?: string): Arc[] {
  const arcs = arcIds(repo).flatMap((arcId) => {
    const store = new Store(repo, arcId);
    const manifest = store.read<Manifest>("manifest.json");
    return manifest
      ? { store, manifest: current(store, manifest), updated: statSync(store.file("manifest.json")).mtime }
      : [];
  });
  const named = arcs.filter(({ store, manifest }) =>
    [store.arcId, manifest.integration.branch, undefined].includes(id),
  );
  if (id && named.length === 0) throw new UserError(`There is no run called ${id}. \`domestique runs\` lists them.`);
  return named.sort((a, b) => b.updated.getTime() - a.updated.getTime());
}

export function listRuns({ json }: { json?: boolean }): void {
  const arcs = arcsOf(repositoryAt(process.cwd()));
  const rows = arcs.map(({ manifest, updated }) => [
    manifest.arc_id,
    manifest.outcome,
    `${manifest.slices.filter(isDone).length}/${manifest.slices.length}`,
    describeSpend(manifest),
    manifest.integration.branch,
    updated.toLocaleString("sv").slice(0, 16),
  ]);
  if (json) printJson(arcs.map(({ manifest }) => manifest));
  else if (rows.length === 0) print("There are no runs in this repository.");
  else print(columns([["RUN", "OUTCOME", "DONE", "SPEND", "BRANCH", "WHEN"], ...rows]).join("\n"));
}

export function showRun(
  id: string | undefined,
  task: string | undefined,
  flags: { json?: boolean; logs?: boolean },
): void {
  const [arc] = arcsOf(repositoryAt(process.cwd()), id);
  if (!arc) throw new UserError("There are no runs in this repository. Start one with `domestique run`.");
  const { store, manifest } = arc;
  const slices = manifest.slices.filter(({ slice_id }) => !task || slice_id === task);
  if (task && slices.length === 0)
    throw new UserError(`${store.arcId} has no task ${task}. Leave it out to see them all.`);
  if (flags.json) {
    printJson({ ...manifest, slices });
    return;
  }
  print(report({ ...manifest, slices }));
  const folders = [...(task ? [] : [""]), ...slices.map(({ slice_id }) => `tasks/${slice_id}`)].map((it) =>
    join(store.folder, it),
  );
  for (const folder of folders.filter(existsSync)) {
    for (const name of readdirSync(folder)
      .filter((file) => file.endsWith(".log"))
      .sort()) {
      const whole = flags.logs || task;
      const text = stripVTControlCharacters(readTail(join(folder, name), whole ? 2 ** 20 : 2000)).trimEnd();
      if (text) print(`==> ${join(folder, name)} <==\n${whole ? text : text.split("\n").slice(-10).join("\n")}\n`);
    }
  }
}

/** Why removing an arc would lose something. */
async function reasonToKeep(
  repo: Repository,
  { outcome, integration }: Manifest,
  tip?: string,
): Promise<string | undefined> {
  if (tip) {
    const holders = linesOf(
      await gitIn(repo, ["for-each-ref", "--format=%(refname)", "--contains", tip, "refs/heads"]),
    );
    if (holders.every((ref) => /^refs\/heads\/(?:domestique|epic)\//.test(ref)))
      return `${integration.branch} is not merged`;
  }
  return outcome === "finished" ? undefined : "it has work that did not land";
}

interface CleanFlags {
  force?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** Removes one arc if it may, and says what became of it. */
async function cleanArc(
  repo: Repository,
  { store, manifest }: Arc,
  flags: CleanFlags,
): Promise<{ removed: boolean; note: string }> {
  const lock = store.lock();
  if ("heldBy" in lock) return { removed: false, note: ": it is running." };
  try {
    const { branch } = manifest.integration;
    const tip = (await readRefs(repo)).get(`refs/heads/${branch}`);
    const checkout = decode(
      await gitIn(repo, ["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`]),
    ).trim();
    if (checkout) return { removed: false, note: `: ${branch} is checked out in ${checkout}.` };
    const reason = flags.force ? undefined : await reasonToKeep(repo, manifest, tip);
    if (reason)
      return { removed: false, note: `: ${reason}. To remove it anyway: domestique runs clean ${store.arcId} --force` };
    if (!flags.dryRun) await remove(repo, store, tip && branch);
    return { removed: true, note: tip ? `, and its branch ${branch} (was ${tip.slice(0, 12)}).` : "." };
  } finally {
    lock.release();
  }
}

export async function cleanRuns(id: string | undefined, flags: CleanFlags): Promise<void> {
  const repo = repositoryAt(process.cwd());
  const verb = flags.dryRun ? "Would remove" : "Removed";
  const runs: { arc_id: string; removed: boolean; message: string }[] = [];
  for (const arc of arcsOf(repo, id)) {
    const { removed, note } = await cleanArc(repo, arc, flags);
    runs.push({ arc_id: arc.store.arcId, removed, message: `${removed ? verb : "Kept"} ${arc.store.arcId}${note}` });
  }
  const worktrees = emptyPool(repo, flags.dryRun ?? false);
  if (flags.json) printJson({ dryRun: flags.dryRun === true, runs, worktrees });
  else print([...runs.map(({ message }) => message), `${verb} ${counted(worktrees, "idle worktree")}.`].join("\n"));
}

async function remove(repo: Repository, store: Store, branch?: string): Promise<void> {
  if (branch) await gitIn(repo, ["branch", "-D", branch]);
  const input = await gitIn(repo, ["for-each-ref", "--format=delete %(refname)", `${store.keptRefs}/`]);
  await gitIn(repo, ["update-ref", "--stdin"], { input });
  rmSync(store.folder, { recursive: true, force: true });
}
