// What reviews have seen. It is kept per file, so committing part of a reviewed change leaves the rest reviewed.
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findRepository, type Repository } from "../../git/repository.ts";
import { readIfExists } from "../../platform/files.ts";
import { type ChangedFile, changedFile, changedPaths, reviewFilter } from "./change.ts";
import { workTreeComparison } from "./compared.ts";

const MAX_LINES = 10_000;

function recordPath({ gitDir }: Repository): string {
  return join(gitDir, "domestique/reviewed");
}

function recordedLines(repository: Repository): string[] {
  return readIfExists(recordPath(repository))?.split("\n") ?? [];
}

function lineFor({ digest, path }: ChangedFile): string {
  return `${digest} ${JSON.stringify(path)}`;
}

/** Adds to the record, since a change can be reviewed in parts. */
export function recordReviewed(repository: Repository, files: ChangedFile[]): void {
  const lines = new Set([...files.map(lineFor), ...recordedLines(repository)]);
  mkdirSync(dirname(recordPath(repository)), { recursive: true });
  writeFileSync(recordPath(repository), [...lines].slice(0, MAX_LINES).join("\n"));
}

/** Whether the work tree around `folder` holds an uncommitted change that a review would read, and none has. */
export async function hasUnreviewedChanges(folder: string): Promise<boolean> {
  const real = realpathSync.native(folder);
  const repository = findRepository(real);
  if (!repository) return false;
  const comparison = workTreeComparison(repository.top);
  const changed = [...changedPaths(comparison)];
  if (changed.length === 0) return false;
  const [filter, seen] = [await reviewFilter(comparison, real), new Set(recordedLines(repository))];
  return changed.some(([path, status]) => {
    const file = changedFile(comparison, filter, path, status);
    return !file.leftOut && !seen.has(lineFor(file));
  });
}
