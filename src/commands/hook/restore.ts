// Our git hooks call this when another tool has overwritten a script that held our check, or the clone has moved.

import { rmSync } from "node:fs";
import { findRepository } from "../../git/repository.ts";
import { writeFile } from "../../installer/apply/write-file.ts";
import { diskView } from "../../installer/disk-view.ts";
import { readClone } from "../../installer/git-hooks/clone.ts";
import { GitHookPlanner } from "../../installer/git-hooks/plan.ts";
import { Draft } from "../../installer/plan/draft.ts";
import { projectTarget } from "../../installer/target.ts";
import { printError } from "../../platform/output.ts";

/** It writes only in git's directory, and is no step in the history that `undo` goes through. */
export function restoreGitHooks(): void {
  const repository = findRepository(process.cwd());
  if (!repository) return;
  const draft = new Draft(diskView(projectTarget(repository.top)), () => "");
  const obstacles = new GitHookPlanner(draft, readClone(repository.top, repository)).restore();
  for (const { path, real, after, mode } of draft.writes) {
    if (after === undefined) rmSync(real);
    else writeFile(real, `${real}.domestique-tmp`, after, { mode });
    if (after?.includes("domestique hook pre-"))
      printError(`domestique: its check was overwritten, and is back in ${path}. To turn it off, remove its pack.`);
  }
  for (const obstacle of Object.values(obstacles)) printError(`domestique: ${obstacle}`);
}
