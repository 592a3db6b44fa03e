// Plans the writes that record a client's next state.
import { BASH_SHARED_STATE, isOldStateFile } from "../../migrate/old-state.ts";
import { MANIFEST_FILE, ROUTES_FILE, SNAPSHOTS_FILE } from "../../state/folders.ts";
import type { Choices } from "../../state/manifest.ts";
import { stateFileNames } from "../../state/read.ts";
import type { InstalledFiles } from "../../state/state.ts";
import { GIT_FILES, type Recorded, stateFiles } from "../../state/write.ts";
import { type Bytes, encode, plain } from "../../text/bytes.ts";
import type { Draft } from "./draft.ts";
import { type ClientGoal, type Goal, type GuestHome, staysInstalled } from "./goal.ts";
import { laterReleaseAdvice } from "./later-release.ts";
import { createdTracker } from "./trackers.ts";

type Files = [name: string, content: Bytes][];

const OUR_NAMES = [MANIFEST_FILE, SNAPSHOTS_FILE, ROUTES_FILE, ...GIT_FILES.map(([name]) => name)];

/** A release that brings nothing new leaves the version alone, so that teams see no churn. */
function versionOf({ state }: ClientGoal, { entries }: InstalledFiles, current: string): string {
  const isSame =
    state?.entries.size === entries.size &&
    [...entries].every(([key, { base }]) => state.entries.get(key)?.base === base);
  return isSame && state.version !== "0" ? state.version : current;
}

function choicesOf(draft: Draft, goal: Goal, client: ClientGoal, files: InstalledFiles): Choices {
  const guest = client.mode === "guest";
  // What a team commits does not mention one member's guest install.
  const together = goal.clients.filter((other) => staysInstalled(other) && (other.mode === "guest") === guest);
  // Beside the team's install, a guest's own packs wait for a branch that lacks it.
  const { packs, packRefs } = client.ownedByTeam ? (client.state ?? client) : client;
  return {
    version: versionOf(client, files, goal.version),
    guest,
    clients: together.map(({ id }) => id),
    packs,
    packRefs,
    tracker: guest ? createdTracker(draft, goal)?.id : undefined,
  };
}

/** Makes a state folder hold these files, and no others of ours. Files that the user put there stay. */
function fillFolder(draft: Draft, folder: string, files: Files, details: { local?: true; mode?: number } = {}): void {
  for (const [name, content] of files) {
    const current = draft.read(`${folder}/${name}`);
    // Git may have checked it out with CRLF.
    if (current !== content && plain(current ?? "") !== content)
      draft.write(`${folder}/${name}`, content, { state: true, ...details });
  }
  const isSpare = (name: string): boolean =>
    (OUR_NAMES.includes(name) || isOldStateFile(name)) && !files.some(([wanted]) => wanted === name);
  const spare = details.local ? OUR_NAMES.filter(isSpare) : stateFileNames(draft.view, folder).filter(isSpare);
  for (const name of spare.filter((found) => draft.read(`${folder}/${found}`) !== undefined))
    draft.write(`${folder}/${name}`, undefined, { state: true, local: details.local, prunesFolder: details.local });
}

/** Copies of the user's files are no more readable than a private file. */
function fillGuestFolder(draft: Draft, folder: string, state: Recorded | undefined): void {
  fillFolder(draft, folder, state ? stateFiles(state, (name) => draft.read(`${folder}/${name}`)) : [], {
    local: true,
    mode: 0o600,
  });
}

/** The clone stays a guest for as long as any of its work trees has a guest's files. */
function leaveGuestHome(draft: Draft, home: GuestHome, optsOut: boolean): void {
  const isNeeded = home.otherWorktrees.length > 0;
  fillGuestFolder(draft, home.recordFolder, isNeeded && optsOut ? { optedOut: true } : undefined);
  if (!isNeeded) fillGuestFolder(draft, home.choicesFolder, undefined);
}

function planGuestHome(
  draft: Draft,
  home: GuestHome,
  client: ClientGoal,
  choices: Choices,
  files: InstalledFiles,
): void {
  const routes = client.ownedByTeam ? client.state?.routes : client.routes;
  // The version is each work tree's own, since they are upgraded one by one.
  fillGuestFolder(draft, home.choicesFolder, { ...choices, version: "0", routes });
  fillGuestFolder(draft, home.recordFolder, { ...files, version: choices.version, routes });
}

function planOwnState(draft: Draft, goal: Goal, client: ClientGoal, files: InstalledFiles): void {
  const { mode, stateFolder, guestHome } = client;
  const choices = choicesOf(draft, goal, client, files);
  const routes: Files = client.routes === undefined ? [] : [[ROUTES_FILE, encode(client.routes)]];
  if (!staysInstalled(client)) {
    if (guestHome?.exists) leaveGuestHome(draft, guestHome, false);
    fillFolder(draft, stateFolder, []);
  } else if (mode === "guest" && guestHome) {
    planGuestHome(draft, guestHome, client, choices, files);
    fillFolder(draft, stateFolder, routes);
  } else {
    // An open conflict's snapshot holds the user's text, so it is no more readable than their file.
    const conflicted = [...files.entries.values()].filter(({ conflict }) => conflict);
    const modes = conflicted.map(({ address }) => draft.view.stat(address.path).mode ?? 0o644);
    const privacy = modes.some((found) => (found & 0o044) === 0) ? { mode: 0o600 } : {};
    const isDamaged = [...(client.state?.entries.values() ?? [])].some(({ lostBase }) => lostBase);
    const current = (name: string): Bytes | undefined => (isDamaged ? undefined : draft.read(`${stateFolder}/${name}`));
    const all = [...(mode === "normal" ? GIT_FILES : []), ...routes, ...stateFiles({ ...choices, ...files }, current)];
    fillFolder(draft, stateFolder, all, privacy);
    if (guestHome?.exists) leaveGuestHome(draft, guestHome, true);
  }
}

/**
 * The team's state is not a guest's to write. The guest's mark outlasts an uninstall, or a second uninstall would take
 * out the team's files.
 */
function planBesideTeam(draft: Draft, goal: Goal, client: ClientGoal, files: InstalledFiles): void {
  const { guestHome, stateFolder } = client;
  const isLastGuestLeaving = goal.clients.every((other) => other.mode !== "guest" || !staysInstalled(other));
  if (guestHome && (client.mode === "guest" || isLastGuestLeaving)) {
    const choices = choicesOf(draft, goal, { ...client, mode: "guest" }, files);
    planGuestHome(draft, guestHome, client, choices, files);
  }
  // A guest who was here before the team has its routes saved in git's directory, so their copy goes too.
  const isGuests = (name: string): boolean =>
    isOldStateFile(name) || (name === ROUTES_FILE && (client.state?.entries.size ?? 0) > 0);
  for (const name of stateFileNames(draft.view, stateFolder).filter(isGuests)) {
    const path = `${stateFolder}/${name}`;
    if (!draft.view.isTracked(path)) draft.write(path, undefined, { state: true });
  }
}

export function planState(draft: Draft, goal: Goal, client: ClientGoal, files: InstalledFiles): void {
  if (client.state && client.isFromLaterRelease) {
    draft.warnings.push(laterReleaseAdvice(client.state.version, client.state.isNewerFormat));
    return;
  }
  const before = draft.writes.length;
  if (client.ownedByTeam) planBesideTeam(draft, goal, client, files);
  else planOwnState(draft, goal, client, files);
  if (client.state?.isTakeover && !client.ownedByTeam) fillFolder(draft, BASH_SHARED_STATE, []);
  if (client.guestHome?.former) leaveGuestHome(draft, client.guestHome.former, false);
  for (const { folder } of client.guestHome?.removedWorktrees ?? []) fillGuestFolder(draft, folder, undefined);
  reportState(
    draft,
    client,
    draft.writes.slice(before).map(({ local }) => local === true),
  );
}

/** `areLocal` has an item for each write to the state. */
function reportState(draft: Draft, client: ClientGoal, areLocal: boolean[]): void {
  const { id, action, ownedByTeam, mode, state, stateFolder: path } = client;
  if (areLocal.length === 0) return;
  const local = areLocal.every(Boolean) || undefined;
  const isReported = draft.changes.some(
    (change) => change.clients?.includes(id) && change.action !== "skipped" && change.action !== "kept",
  );
  if (action === "remove" && !ownedByTeam) {
    const note = state?.routes === undefined ? undefined : `with ${ROUTES_FILE}, which domestique undo brings back`;
    draft.changes.push({ path, action: "removed", reason: "state", note, local });
  } else if (state?.guest && mode !== "guest") {
    draft.changes.push({ path, action: "updated", reason: "state", note: "remove mode marker" });
  } else if (!isReported) draft.changes.push({ path, action: "updated", reason: "state", note: "state", local });
}
