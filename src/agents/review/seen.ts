// What the last review saw. It is kept per file, so committing part of a reviewed change leaves the rest reviewed.
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findRepository, type Repository } from "../../git/repository.ts";
import { baseOf, type ChangedFile, changedFiles } from "./changed.ts";

function recordPath({ gitDir }: Repository): string {
  return join(gitDir, "domestique/reviewed");
}

function lineFor({ digest, path }: ChangedFile): string {
  return `${digest} ${JSON.stringify(path)}`;
}

export function recordReviewed(repository: Repository, files: ChangedFile[]): void {
  mkdirSync(dirname(recordPath(repository)), { recursive: true });
  writeFileSync(recordPath(repository), files.map(lineFor).join("\n"));
}

/** Whether the work tree around `folder` holds an uncommitted change that a review would read, and none has. */
export function hasUnreviewedChanges(folder: string): boolean {
  const repository = findRepository(realpathSync.native(folder));
  if (!repository) return false;
  const record = recordPath(repository);
  const seen = new Set(existsSync(record) ? readFileSync(record, "utf8").split("\n") : []);
  for (const file of changedFiles(repository.top, baseOf(repository.top))) {
    if (!file.leftOut && !seen.has(lineFor(file))) return true;
  }
  return false;
}
