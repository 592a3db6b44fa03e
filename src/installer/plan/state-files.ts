// Plans the writes that record a client's next state.
import { isOldStateFile } from "../../migrate/old-state.ts";
import { ROUTES_FILE, stateFolder } from "../../state/folders.ts";
import type { Choices } from "../../state/manifest.ts";
import { stateFileNames } from "../../state/read.ts";
import type { InstalledFiles } from "../../state/state.ts";
import { GIT_FILES } from "../../state/write.ts";
import { encode } from "../../text/bytes.ts";
import { clearOldRecords, leaveGuestHome, planGuestHome } from "../guest/home.ts";
import { isCommitted, isGuest, isLeavingGuestMode } from "../mode/mode.ts";
import type { Draft } from "./draft.ts";
import { type ClientGoal, type Goal, hasOwnFiles, staysInstalled } from "./goal.ts";
import { laterReleaseAdvice } from "./later-release.ts";
import { fillFolder, isDamaged, NextState, type StateFiles } from "./state-folder.ts";
import { createdTracker } from "./trackers.ts";

/** A release that brings nothing new leaves the version alone, so that teams see no churn. */
function versionOf({ state }: ClientGoal, { entries }: InstalledFiles, current: string): string {
  const isSame =
    state?.entries.size === entries.size &&
    [...entries].every(([key, { base }]) => state.entries.get(key)?.base.digest === base.digest);
  return isSame && state.version !== "0" ? state.version : current;
}

function choicesOf(draft: Draft, goal: Goal, client: ClientGoal, files: InstalledFiles): Choices {
  const guest = isGuest(client);
  // What a team commits does not mention one member's guest install.
  const together = goal.clients.filter((other) => staysInstalled(other) && isGuest(other) === guest);
  // Beside the team's install, a guest's own packs wait for a branch that lacks it.
  const { packs, packRefs } = client.ownedByTeam ? (client.state ?? client) : client;
  return {
    version: versionOf(client, files, goal.version),
    guest,
    clients: together.map(({ id }) => id),
    packs,
    packRefs,
    tracker: guest ? createdTracker(draft, goal)?.id : undefined,
    plansIn: guest ? undefined : client.plansIn,
  };
}

/** The files of each state that lies beside its client's files. A team's clients share one copy of each text. */
function statesInTree(
  draft: Draft,
  goal: Goal,
  installed: Map<ClientGoal, InstalledFiles>,
): Map<ClientGoal, StateFiles> {
  const states = [...installed]
    .filter(([client]) => hasOwnFiles(client) && !(isGuest(client) && client.guestHome))
    .map(([client, files]) => ({
      client,
      next: new NextState(draft, client.stateFolder, { ...choicesOf(draft, goal, client, files), ...files }),
    }));
  // A plugin's state is committed too, but lies where the other clients do not look.
  const sharing = states.filter(({ client }) => isCommitted(client) && client.stateFolder === stateFolder(client.id));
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

function planOwnState(draft: Draft, goal: Goal, client: ClientGoal, files: InstalledFiles, inTree: StateFiles): void {
  const { stateFolder, guestHome } = client;
  const routes: StateFiles = client.routes === undefined ? [] : [[ROUTES_FILE, encode(client.routes)]];
  if (!staysInstalled(client)) {
    if (guestHome?.exists) leaveGuestHome(draft, guestHome, false);
    fillFolder(draft, stateFolder, []);
  } else if (isGuest(client) && guestHome) {
    planGuestHome(draft, guestHome, client, choicesOf(draft, goal, client, files), files);
    fillFolder(draft, stateFolder, routes);
  } else {
    // An open conflict's snapshot holds the user's text, so it is no more readable than their file.
    const conflicted = [...files.entries.values()].filter(({ conflict }) => conflict);
    const modes = conflicted.map(({ address }) => draft.view.stat(address.path).mode ?? 0o644);
    const privacy = modes.some((found) => (found & 0o044) === 0) ? { mode: 0o600 } : {};
    const all = [...(isCommitted(client) ? GIT_FILES : []), ...routes, ...inTree];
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
  const isLastGuestLeaving = goal.clients.every((other) => !isGuest(other) || !staysInstalled(other));
  if (guestHome && (isGuest(client) || isLastGuestLeaving)) {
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

function planState(draft: Draft, goal: Goal, client: ClientGoal, files: InstalledFiles, inTree: StateFiles): void {
  if (client.state && client.isFromLaterRelease) {
    draft.warnings.push(laterReleaseAdvice(client.state.version, client.state.isNewerFormat));
    return;
  }
  const before = draft.writes.length;
  if (client.ownedByTeam) planBesideTeam(draft, goal, client, files);
  else planOwnState(draft, goal, client, files, inTree);
  if (client.state?.secondFolder && !client.ownedByTeam) fillFolder(draft, client.state.secondFolder, []);
  if (client.guestHome) clearOldRecords(draft, client.guestHome);
  reportState(
    draft,
    client,
    draft.writes.slice(before).map(({ local }) => local === true),
  );
}

/** `areLocal` has an item for each write to the state. */
function reportState(draft: Draft, client: ClientGoal, areLocal: boolean[]): void {
  const { id, action, ownedByTeam, state, stateFolder: path } = client;
  if (areLocal.length === 0) return;
  const local = areLocal.every(Boolean) || undefined;
  const isReported = draft.changes.some(
    (change) => change.clients?.includes(id) && change.action !== "skipped" && change.action !== "kept",
  );
  if (action === "remove" && !ownedByTeam) {
    const note = state?.routes === undefined ? undefined : `with ${ROUTES_FILE}, which domestique undo brings back`;
    draft.changes.push({ path, action: "removed", reason: "state", note, local });
  } else if (isLeavingGuestMode(client)) {
    draft.changes.push({ path, action: "updated", reason: "state", note: "remove mode marker" });
  } else if (!isReported) draft.changes.push({ path, action: "updated", reason: "state", note: "state", local });
}
