import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { digest } from "../../git/fingerprint.ts";
import { findRepository } from "../../git/repository.ts";
import { waitForLock } from "../../platform/lock.ts";
import { isOnPath } from "../../platform/programs.ts";
import type { SetUpReport, SetUpRequest } from "../tracker.ts";
import { INSTALL_COMMAND } from "./bd.ts";
import { createDatabase, DATABASE_CREATED, emptyClone, existingDatabase } from "./database.ts";
import { runRecipes } from "./recipes.ts";
import { combined, skipped } from "./report.ts";

/** Gives `root` a beads database and, outside guest mode, bd's own set-up for each client. */
export async function setUpBeads(options: SetUpRequest): Promise<SetUpReport> {
  const { root, guest, dryRun } = options;
  if (!isOnPath("bd")) {
    const warning = `bd is not on PATH, so beads was not set up. Install it with \`${INSTALL_COMMAND}\`, and run this again with --with-beads.`;
    return skipped(".beads/", "bd is not on PATH", warning);
  }
  if (dryRun) return combined([existingDatabase(root) ?? DATABASE_CREATED, await setUpClients(options)]);
  const release = await lockBeads(root);
  try {
    const existing = existingDatabase(root);
    const database = existing ? ((await emptyClone(root)) ?? existing) : await createDatabase(root, guest);
    return combined([database, await setUpClients(options)]);
  } finally {
    release();
  }
}

async function setUpClients({ root, guest, clients, dryRun }: SetUpRequest): Promise<SetUpReport> {
  if (guest) return skipped("bd setup", "it would edit the host's files");
  if (dryRun) return skipped("bd setup", "a real run does this with bd 1.0 or later");
  if (!existsSync(join(root, ".beads"))) return skipped("bd setup", "no database in this folder");
  return runRecipes(root, clients);
}

/** Without it, a run whose `bd init` fails could remove the database that another run has just made. */
function lockBeads(root: string): Promise<() => void> {
  const name = `domestique-beads-${digest(root).slice(0, 16)}.lock`;
  const path = join(findRepository(root)?.gitDir ?? tmpdir(), name);
  return waitForLock(path);
}
