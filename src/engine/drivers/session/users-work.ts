// Agents in a session share the user's checkout, so the user's uncommitted work is copied as each task starts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { snapshotTree } from "../../../git/snapshot.ts";
import { listed } from "../../../platform/output.ts";
import { bookkeepingPaths } from "../../../project/own-paths.ts";
import { isKind } from "../../../project/path-kinds.ts";
import { hasCredentialsName } from "../../../secrets/paths.ts";
import { isTrackerPath } from "../../../trackers/index.ts";
import { changesBetween } from "../../git/commits.ts";
import type { Backup, CheckoutDamage } from "../../workspace/uncommitted.ts";
import {
  backUp,
  compareWithBackup,
  readBackup,
  readCheckoutStatus,
  removeBackup,
  restoreCommands,
} from "../../workspace/uncommitted.ts";
import { baseOf, isExcepted, transplant } from "./checkout.ts";
import type { Flight, TaskSession } from "./session.ts";

function isWatched(path: string): boolean {
  return !isTrackerPath(path) && !isKind("junk", path);
}

export async function backUpUsersWork({ repo, log }: TaskSession, flight: Flight, isAdopted: boolean): Promise<void> {
  const status = await readCheckoutStatus(repo);
  if (![...status.uncommitted, ...status.ignored].some(isWatched)) return;
  const { folder, skipped } = await backUp(repo, status, log.folder.path, isWatched);
  Object.assign(flight, { backup: folder, adopted: isAdopted ? status.uncommitted : undefined });
  if (skipped.length > 0) log.warn(`These uncommitted files are too large or too many to back up: ${listed(skipped)}`);
}

/** The losses that matter. A task may rightly rewrite some files, such as an earlier task's, and a build rewrites others. */
async function damageTo(session: TaskSession, flight: Flight, backup: Backup): Promise<CheckoutDamage> {
  const { repo, log, state } = session;
  const damage = await compareWithBackup(repo, backup, isWatched, { stashLoses: true });
  if (damage.lost.length === 0) return damage;
  const isBookkeeping = await bookkeepingPaths();
  const rewritable = new Set([
    log.state.invocation?.planPath,
    ...(state.leftUncommitted ?? []),
    ...(flight.adopted ?? []),
    ...state.except,
  ]);
  const lost = damage.lost.filter((path) => {
    const isWiped = damage.wiped.includes(path);
    if (!backup.ignored.includes(path)) return isWiped || !(rewritable.has(path) || isBookkeeping(path));
    if (hasCredentialsName(path)) return true;
    const isText = backup.copied.includes(path) && !readFileSync(join(backup.folder, path)).includes(0);
    return isWiped && isText && !isKind("buildOutput", path);
  });
  return { ...damage, lost };
}

/**
 * Why the task must stop, if work of the user's has been destroyed and they have not been told. A task that has only
 * changed some of their lines goes on, since `done` will ask them about those files.
 */
export async function lossOfUsersWork(session: TaskSession, flight: Flight): Promise<string | undefined> {
  const { repo, notes } = session;
  const backup = readBackup(flight.backup ?? "");
  if (!backup) return undefined;
  const damage = await damageTo(session, flight, backup);
  const isNews = (path: string): boolean => !flight.knownLosses?.includes(path) && !isExcepted(flight, path);
  const lostFromIndex = damage.lostFromIndex.filter(({ path }) => isNews(path));
  const lost = damage.lost.filter(isNews);
  const all = [...new Set([...lost, ...lostFromIndex.map(({ path }) => path)])];
  if (all.length === 0) return undefined;
  flight.knownLosses = [...(flight.knownLosses ?? []), ...all];
  const edited = await editedByTask(
    session,
    flight,
    lost.filter((path) => !damage.wiped.includes(path) && !backup.ignored.includes(path)),
  );
  const destroyed = all.filter((path) => !edited.includes(path));
  if (edited.length > 0) notes.push(`The task has changed uncommitted lines of the user's in ${listed(edited)}.`);
  const commands = restoreCommands(repo, backup, { lost, lostFromIndex });
  notes.push("To restore the user's work as the task found it:", ...commands.map((command) => `  ${command}`));
  return destroyed.length > 0
    ? `uncommitted work of the user's was overwritten or deleted: ${listed(destroyed)}. A copy is in ${backup.folder}`
    : undefined;
}

/** Those of `paths` in which the task's lines cannot be parted from the user's. In any other, the user's were just removed. */
async function editedByTask({ repo }: TaskSession, flight: Flight, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const now = await snapshotTree(repo.top, { base: flight.start, only: (path) => paths.includes(path) });
  const changes = await changesBetween(repo, flight.start, now);
  return (await transplant(repo, changes, flight.start, await baseOf(repo, flight.head))).conflicts;
}

/** The copy stays only if it has lines that are nowhere else. */
export async function releaseBackup(session: TaskSession, flight: Flight): Promise<void> {
  const backup = readBackup(flight.backup ?? "");
  if (backup && (await damageTo(session, flight, backup)).lost.length === 0) removeBackup(backup.folder);
}
