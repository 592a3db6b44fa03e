import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { ancestors, findRepository, inMainCheckout } from "../../git/repository.ts";

export const FOLDER = ".beads";
/** From 1.3, bd locks this file beside its folder, and never deletes it. */
export const LOCK_FILE = ".beads.gate.lock";

/** The folder that bd would use from `root`: there, above it in the repository, or in the main checkout. */
export function findDatabaseFolder(root: string): string | undefined {
  if (existsSync(join(root, FOLDER))) return join(root, FOLDER);
  const real = existsSync(root) ? realpathSync.native(root) : root;
  const repository = findRepository(real);
  if (!repository) return undefined;
  return ancestors(real, repository.top)
    .flatMap((folder) => [folder, inMainCheckout(folder, repository) ?? []].flat())
    .map((folder) => join(folder, FOLDER))
    .find((folder) => existsSync(join(folder, "metadata.json")));
}
