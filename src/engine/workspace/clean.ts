import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { COMPILED_FOLDER } from "./compiler-cache.ts";
import { removeEntries, storeEntries } from "./dependencies/store.ts";
import { removeLarge } from "./files.ts";
import { poolFolder } from "./location.ts";
import { forEachUnused } from "./pool.ts";
import { RESULTS_FOLDER } from "./result-store.ts";

/** Where a pool remembers what has passed. */
export const PASSED_FILE = "passed.json";
/** Marks a checkout in which a worker is at work. */
export const WORK_NOTE = "work.json";

/**
 * Removes the repository's checkouts that no run is using, and all installed dependencies. Returns how many of each
 * there were. A checkout that holds the only copy of a killed worker's files stays.
 */
export async function cleanCache(
  repo: Repository,
  dryRun: boolean,
): Promise<{ checkouts: number; dependencies: number }> {
  let checkouts = 0;
  await forEachUnused(repo, async (folder) => {
    if (existsSync(join(folder, WORK_NOTE))) return;
    checkouts++;
    if (!dryRun) await removeLarge([folder]);
  });
  const entries = storeEntries();
  if (!dryRun)
    await Promise.all([
      removeEntries(entries),
      removeLarge([PASSED_FILE, RESULTS_FOLDER, COMPILED_FOLDER].map((name) => join(poolFolder(repo), name))),
    ]);
  return { checkouts, dependencies: entries.length };
}
