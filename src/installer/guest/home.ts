// Plans the writes to a guest's state, which is in git's directory. `clone.ts` reads it.
import type { Choices } from "../../state/manifest.ts";
import type { InstalledFiles } from "../../state/state.ts";
import type { Recorded } from "../../state/write.ts";
import type { Draft } from "../plan/draft.ts";
import type { ClientGoal, GuestHome } from "../plan/goal.ts";
import { fillFolder, isDamaged, NextState } from "../plan/state-folder.ts";

/** Copies of the user's files are no more readable than a private file. */
function fillGuestFolder(draft: Draft, folder: string, state: Recorded | undefined, rewrites = false): void {
  const next = state && new NextState(draft, folder, state);
  fillFolder(draft, folder, next?.files(next.entries, next.isOnDisk && !rewrites) ?? [], { local: true, mode: 0o600 });
}

/** The clone stays a guest for as long as any of its work trees has a guest's files. */
export function leaveGuestHome(draft: Draft, home: GuestHome, optsOut: boolean): void {
  const isNeeded = home.otherWorktrees.length > 0;
  fillGuestFolder(draft, home.recordFolder, isNeeded && optsOut ? { optedOut: true } : undefined);
  if (!isNeeded) fillGuestFolder(draft, home.choicesFolder, undefined);
}

export function planGuestHome(
  draft: Draft,
  home: GuestHome,
  client: ClientGoal,
  choices: Choices,
  files: InstalledFiles,
): void {
  const routes = client.ownedByTeam ? client.state?.routes : client.routes;
  // The version is each work tree's own, since they are upgraded one by one.
  fillGuestFolder(draft, home.choicesFolder, { ...choices, version: "0", routes });
  const { version, packRefs } = choices;
  fillGuestFolder(draft, home.recordFolder, { ...files, version, packRefs, routes }, isDamaged(client));
}

/** Clears the records that no install has any more: at the place that it moved from, and of removed work trees. */
export function clearOldRecords(draft: Draft, { former, removedWorktrees }: GuestHome): void {
  if (former) leaveGuestHome(draft, former, false);
  for (const { folder } of removedWorktrees) fillGuestFolder(draft, folder, undefined);
}
