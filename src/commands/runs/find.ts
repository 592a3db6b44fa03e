import { statSync } from "node:fs";
import type { RunManifest, TaskRecord } from "../../engine/records/manifest.ts";
import { RunStore, runNames } from "../../engine/records/store.ts";
import { recordFile } from "../../engine/records/task-records.ts";
import type { Repository } from "../../git/repository.ts";
import { Exit, UserError } from "../../platform/errors.ts";

export interface StoredRun {
  store: RunStore;
  manifest: RunManifest;
  updated: Date;
}

/** A manifest is complete only at the end, so for a run in flight the tasks' own records are newer. */
function current(store: RunStore, manifest: RunManifest): RunManifest {
  if (manifest.outcome !== "running") return manifest;
  const slices = manifest.slices.map((it) => store.read<TaskRecord>(recordFile(it.slice_id)) ?? it);
  const reason = `killed. To go on: domestique runs resume ${store.name}`;
  const killed = { outcome: "stopped", stop_reason: reason, exit_code: Exit.failed } as const;
  return { ...manifest, ...store.ledger.totals(), slices, ...(store.runningAs() ? {} : killed) };
}

/** Newest first. With `name`, which may also be a branch's, that run alone. */
export async function findRuns(repo: Repository, name?: string): Promise<StoredRun[]> {
  const stores = await Promise.all(runNames(repo).map((it) => RunStore.open(repo, it)));
  const runs = stores.flatMap((store) => {
    const manifest = store.read<RunManifest>("manifest.json");
    if (!manifest || ![store.name, manifest.integration.branch, undefined].includes(name)) return [];
    return { store, manifest: current(store, manifest), updated: statSync(store.path("manifest.json")).mtime };
  });
  if (name && runs.length === 0) throw new UserError(`There is no run called ${name}. \`domestique runs\` lists them.`);
  return runs.sort((a, b) => b.updated.getTime() - a.updated.getTime());
}

/** The run of that name, or else the latest. */
export async function findRun(repo: Repository, name?: string): Promise<StoredRun> {
  const [run] = await findRuns(repo, name);
  if (!run) throw new UserError("There are no runs in this repository. Start one with `domestique run`.");
  return run;
}
