// Plans the writes that record a client's next state.
import { BASH_SHARED_STATE, isOldStateFile } from "../../migrate/old-state.ts";
import { freeMemoryAfter } from "../../platform/memory.ts";
import { MANIFEST_FILE, ROUTES_FILE, SNAPSHOTS_FILE, stateFolder } from "../../state/folders.ts";
import { type Choices, formatManifest } from "../../state/manifest.ts";
import { stateFileNames } from "../../state/read.ts";
import { formatSnapshots, isSnapshotsFile, Snapshots } from "../../state/snapshots.ts";
import type { InstalledEntry, InstalledFiles } from "../../state/state.ts";
import { GIT_FILES, linesOfState, type Recorded, snapshotsOfState } from "../../state/write.ts";
import { type Bytes, encode, plain } from "../../text/bytes.ts";
import type { Draft } from "./draft.ts";
import { type ClientGoal, type Goal, type GuestHome, hasOwnFiles, staysInstalled } from "./goal.ts";
import { laterReleaseAdvice } from "./later-release.ts";
import { createdTracker } from "./trackers.ts";

/** A file with no content stays as it is. */
type Files = [name: string, content?: Bytes][];

const OUR_NAMES = [MANIFEST_FILE, ROUTES_FILE, ...GIT_FILES.map(([name]) => name)];

/** A release that brings nothing new leaves the version alone, so that teams see no churn. */
function versionOf({ state }: ClientGoal, { entries }: InstalledFiles, current: string): string {
  const isSame =
    state?.entries.size === entries.size &&
    [...entries].every(([key, { base }]) => state.entries.get(key)?.base.digest === base.digest);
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
    if (content === undefined) continue;
    const current = draft.read(`${folder}/${name}`);
    // Git may have checked it out with CRLF.
    if (current !== content && plain(current ?? "") !== content)
      draft.write(`${folder}/${name}`, content, { state: true, ...details });
  }
  const isSpare = (name: string): boolean =>
    (OUR_NAMES.includes(name) || isSnapshotsFile(name) || isOldStateFile(name)) &&
    !files.some(([wanted]) => wanted === name);
  const spare = (details.local ? draft.view.list(folder) : stateFileNames(draft.view, folder)).filter(isSpare);
  for (const name of spare.filter((found) => draft.read(`${folder}/${found}`) !== undefined))
    draft.write(`${folder}/${name}`, undefined, { state: true, local: details.local, prunesFolder: details.local });
}

/** A state as it is to be written. */
class NextState {
  private readonly lines: Bytes[];
  private readonly manifest: Bytes;

  constructor(
    private readonly draft: Draft,
    private readonly folder: string,
    private readonly state: Recorded,
  ) {
    freeMemoryAfter(state.entries?.size ?? 0);
    this.lines = linesOfState(state);
    this.manifest = formatManifest(this.lines);
  }

  get entries(): InstalledEntry[] {
    return [...(this.state.entries?.values() ?? [])];
  }

  /** The manifest names every text, so while it is the same, snapshots of many megabytes need not be read. */
  get isOnDisk(): boolean {
    const { view } = this.draft;
    const isSame = plain(view.stat(`${this.folder}/${MANIFEST_FILE}`).bytes ?? "") === this.manifest;
    return isSame && view.stat(`${this.folder}/${SNAPSHOTS_FILE}`).mode !== undefined;
  }

  /** The snapshots, which hold the texts of `prompts`, then the manifest that refers to them. */
  files(prompts: InstalledEntry[], keepsSnapshots: boolean): Files {
    const { view } = this.draft;
    const old = new Snapshots((name) => view.stat(`${this.folder}/${name}`).bytes);
    const snapshots: Files = keepsSnapshots
      ? view.list(this.folder).flatMap((name): Files => (isSnapshotsFile(name) ? [[name]] : []))
      : formatSnapshots(snapshotsOfState(this.state, this.lines, prompts), old);
    return [...snapshots, [MANIFEST_FILE, this.manifest]];
  }
}

/** Whether planning needed a text that the snapshots should have had. */
function isDamaged({ state }: ClientGoal): boolean {
  return [...(state?.entries.values() ?? [])].some(({ base, binary }) => base.isLost && !binary);
}

/** Copies of the user's files are no more readable than a private file. */
function fillGuestFolder(draft: Draft, folder: string, state: Recorded | undefined, isDamaged = false): void {
  const next = state && new NextState(draft, folder, state);
  fillFolder(draft, folder, next?.files(next.entries, next.isOnDisk && !isDamaged) ?? [], { local: true, mode: 0o600 });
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
  const { version, packRefs } = choices;
  fillGuestFolder(draft, home.recordFolder, { ...files, version, packRefs, routes }, isDamaged(client));
}

/** The files of each state that lies beside its client's files. A team's clients share one copy of each text. */
function statesInTree(draft: Draft, goal: Goal, installed: Map<ClientGoal, InstalledFiles>): Map<ClientGoal, Files> {
  const states = [...installed]
    .filter(([client]) => hasOwnFiles(client) && !(client.mode === "guest" && client.guestHome))
    .map(([client, files]) => ({
      client,
      next: new NextState(draft, client.stateFolder, { ...choicesOf(draft, goal, client, files), ...files }),
    }));
  const sharing = states.filter(
    ({ client }) => client.mode === "normal" && client.stateFolder === stateFolder(client.id),
  );
  const teams = goal.clients.flatMap(({ teamState }) => [...(teamState?.entries.values() ?? [])]);
  const isCurrent = ({ client, next }: (typeof states)[number]): boolean => next.isOnDisk && !isDamaged(client);
  const areAllCurrent = states.every(isCurrent);
  return new Map(
    states.map((state) => {
      const shared = state === sharing[0] ? [...sharing.flatMap(({ next }) => next.entries), ...teams] : [];
      return [state.client, state.next.files(sharing.includes(state) ? shared : state.next.entries, areAllCurrent)];
    }),
  );
}

function planOwnState(draft: Draft, goal: Goal, client: ClientGoal, files: InstalledFiles, inTree: Files): void {
  const { mode, stateFolder, guestHome } = client;
  const routes: Files = client.routes === undefined ? [] : [[ROUTES_FILE, encode(client.routes)]];
  if (!staysInstalled(client)) {
    if (guestHome?.exists) leaveGuestHome(draft, guestHome, false);
    fillFolder(draft, stateFolder, []);
  } else if (mode === "guest" && guestHome) {
    planGuestHome(draft, guestHome, client, choicesOf(draft, goal, client, files), files);
    fillFolder(draft, stateFolder, routes);
  } else {
    // An open conflict's snapshot holds the user's text, so it is no more readable than their file.
    const conflicted = [...files.entries.values()].filter(({ conflict }) => conflict);
    const modes = conflicted.map(({ address }) => draft.view.stat(address.path).mode ?? 0o644);
    const privacy = modes.some((found) => (found & 0o044) === 0) ? { mode: 0o600 } : {};
    const all = [...(mode === "normal" ? GIT_FILES : []), ...routes, ...inTree];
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

export function planStates(draft: Draft, goal: Goal, installed: Map<ClientGoal, InstalledFiles>): void {
  const inTree = statesInTree(draft, goal, installed);
  for (const [client, files] of installed) planState(draft, goal, client, files, inTree.get(client) ?? []);
}

function planState(draft: Draft, goal: Goal, client: ClientGoal, files: InstalledFiles, inTree: Files): void {
  if (client.state && client.isFromLaterRelease) {
    draft.warnings.push(laterReleaseAdvice(client.state.version, client.state.isNewerFormat));
    return;
  }
  const before = draft.writes.length;
  if (client.ownedByTeam) planBesideTeam(draft, goal, client, files);
  else planOwnState(draft, goal, client, files, inTree);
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
