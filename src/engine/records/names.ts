// Which runs a repository has. `status` asks on every call, so this loads nothing else of the engine.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";

/** Beside the repository's own data, so it goes wherever that goes and no two repos can share it. */
export function runsFolder(repo: Repository): string {
  return join(repo.commonDir, "domestique-runs");
}

export function runNames(repo: Repository): string[] {
  const names = existsSync(runsFolder(repo)) ? readdirSync(runsFolder(repo)) : [];
  return names.filter((name) => !name.startsWith(".")).sort();
}
