// Watches over the user's own checkout and branches, which a run must leave alone.
import { resolve } from "node:path";
import { isInstructionFile } from "../../../clients/entry.ts";
import { git } from "../../../git/run.ts";
import { Exit, ignoring } from "../../../platform/errors.ts";
import { readIfExists } from "../../../platform/files.ts";
import { listed } from "../../../platform/output.ts";
import { isOurOutput } from "../../../platform/output-files.ts";
import { ownPaths } from "../../../project/own-paths.ts";
import { plain } from "../../../text/bytes.ts";
import { withoutBlocks } from "../../../text/markers.ts";
import { isTrackerPath } from "../../../trackers/index.ts";
import type { RunLog } from "../../records/log.ts";
import type { RunEnding } from "../../records/state.ts";
import type { Backup } from "../../workspace/uncommitted.ts";
import {
  backUp,
  type CheckoutStatus,
  compareWithBackup,
  remainingBackups,
  removeBackup,
  restoreCommands,
} from "../../workspace/uncommitted.ts";

export class CheckoutWatch {
  private backup?: Backup;

  /** `sourceFile` is the plan or job, which the run reads where it lies, and may tick. */
  constructor(
    private readonly log: RunLog,
    private readonly status: CheckoutStatus,
    private readonly sourceFile?: string,
  ) {}

  /** An uncommitted install is not worth a warning, since the run reads its roles from the user's checkout. */
  async warnOfUnseen(): Promise<void> {
    const { top } = this.log.folder.repo;
    const changed = this.status.uncommitted.filter((path) => this.isWatched(path));
    if (changed.length === 0) return;
    const isOurs = await ownPaths(top, "HEAD");
    const unseen = changed.filter((path) => !isOurs(path) && !differsOnlyInBlocks(top, path));
    if (unseen.length > 0) this.log.warn(`Workers do not see uncommitted changes: ${listed(unseen)}`);
  }

  private isWatched(path: string): boolean {
    const file = resolve(this.log.folder.repo.top, path);
    return !isTrackerPath(path) && file !== this.sourceFile && !isOurOutput(file);
  }

  async backUp(): Promise<void> {
    const { repo, path: parent } = this.log.folder;
    for (const folder of await remainingBackups(repo, parent))
      this.log.warn(
        `${folder} has uncommitted work of yours that is no longer in your checkout. Restore or delete it.`,
      );
    this.backup = await backUp(repo, this.status, parent, (path) => this.isWatched(path));
    const { skipped } = this.backup;
    if (skipped.length > 0)
      this.log.warn(`These uncommitted files are too large or too many to back up: ${listed(skipped)}`);
  }

  /** Says how to end if uncommitted work is lost. Unless an agent `ranUnconfined`, only the user can have done it. */
  async compare(ranUnconfined: boolean): Promise<{ ending: RunEnding; restoreCommands: string[] } | undefined> {
    const { backup, log } = this;
    if (!backup || !ranUnconfined) return void (backup && removeBackup(backup.folder));
    const damage = await compareWithBackup(log.folder.repo, backup, (path) => this.isWatched(path));
    const { changed } = damage;
    const lost = [...new Set([...damage.lost, ...damage.lostFromIndex.map(({ path }) => path)])];
    if (changed.length > 0)
      log.warn(`Your checkout changed during the run: ${listed(changed)}. If that was not you, an agent left its own.`);
    if (lost.length === 0) return void removeBackup(backup.folder);
    log.warn(
      `A copy of your uncommitted work from before the run is in ${backup.folder}. If the change was your own, run again.`,
    );
    const reason = `uncommitted work in your checkout was overwritten or deleted during the run: ${listed(lost)}`;
    return {
      ending: { outcome: "failed", reason, exitCode: Exit.failed },
      restoreCommands: restoreCommands(log.folder.repo, backup, damage),
    };
  }
}

function differsOnlyInBlocks(top: string, path: string): boolean {
  if (!isInstructionFile(path)) return false;
  const committed = git(top, ["cat-file", "blob", `HEAD:${path}`], { allow: [128], encoding: "latin1" });
  const now = ignoring(["EISDIR", "EACCES"], () => readIfExists(resolve(top, path), "latin1")) ?? "";
  return plain(withoutBlocks(now)).trim() === plain(withoutBlocks(committed)).trim();
}
