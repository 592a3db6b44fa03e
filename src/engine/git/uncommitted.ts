import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { nulSeparated } from "../../git/run.ts";
import { decode } from "../../text/bytes.ts";
import { gitIn } from "./repo.ts";

/** The uncommitted paths of the user's checkout, each with the time of its last change. */
export type Uncommitted = Map<string, number | undefined>;

function changedAt(repo: Repository, path: string): number | undefined {
  try {
    return lstatSync(join(repo.top, path)).ctimeMs;
  } catch {
    return undefined;
  }
}

export async function readUncommitted(repo: Repository): Promise<Uncommitted> {
  const status = await gitIn(repo, ["status", "--porcelain", "-z", "-uall", "--no-renames"]).catch(() => "");
  const paths = nulSeparated(decode(status)).map((entry) => entry.slice(3));
  return new Map(paths.filter((path) => !path.startsWith(".beads/")).map((path) => [path, changedAt(repo, path)]));
}

/** The paths written to since `before`, by anyone. Committing a file is not writing to it. */
export async function writtenSince(repo: Repository, before: Uncommitted): Promise<string[]> {
  const paths = new Set([...before.keys(), ...(await readUncommitted(repo)).keys()]);
  return [...paths].filter((path) => !before.has(path) || before.get(path) !== changedAt(repo, path));
}
