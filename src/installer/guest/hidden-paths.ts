// Decides what git must not see: what guest installs made, and nothing that was the host's.

import { basename, dirname, join } from "node:path";
import type { InstalledFiles } from "../../state/state.ts";
import { isGuest, isLeavingGuestMode } from "../mode/mode.ts";
import type { Draft } from "../plan/draft.ts";
import { type ClientGoal, type Goal, hasOwnFiles, staysInstalled, type TrackerGoal } from "../plan/goal.ts";
import { createdTracker } from "../plan/trackers.ts";
import type { ExcludeSpec } from "./exclude.ts";

const BACKUP = /\.bak\.\d+$/;
export const SIDE_FILE = /\.(?:new|(?:bak|uninstalled)\.\d+)$/;

export function managedPaths(files: InstalledFiles | undefined): string[] {
  return [...(files?.entries.values() ?? [])].map(({ address }) => address.path);
}

/** A guest install that has no record of which files it created, or whose state is gone. */
function isUnrecordedGuest({ state, stateless, mode }: ClientGoal): boolean {
  return state ? state.lacksOrigins === true && state.guest : stateless && isGuest({ mode });
}

function madeByGuest({ view }: Draft, client: ClientGoal, { entries, hosts }: InstalledFiles): string[] {
  const ours = [...entries.values()].filter(({ address: { kind, path }, adopted }) => {
    if (kind === "file") return !adopted || isUnrecordedGuest(client);
    return hosts.get(path)?.has("created") || view.stat(path).mode === undefined || isUnrecordedGuest(client);
  });
  return [...(client.ownedByTeam ? [] : [`${client.stateFolder}/`]), ...ours.map(({ address }) => address.path)];
}

/** The backups and `.new` files of a client's entries that the exclude file may not list yet. */
function sideFilesOf(draft: Draft, client: ClientGoal, files: InstalledFiles | undefined): string[] {
  const departed = client.guestHome?.removedWorktrees.map((removed) => removed.files) ?? [];
  const managed = new Set([
    ...[files, client.state, ...departed].flatMap(managedPaths),
    ...client.strays.map(({ path }) => path),
  ]);
  const siblings = (path: string): string[] =>
    draft.view
      .list(dirname(path))
      .filter((name) => name.startsWith(`${basename(path)}.`))
      .map((name) => join(dirname(path), name));
  const listedAlready = !client.state || (client.state.guest && !isUnrecordedGuest(client));
  return [...draft.sideFiles, ...(listedAlready ? [] : [...managed].flatMap(siblings))].filter(
    (path) => SIDE_FILE.test(path) && managed.has(path.replace(SIDE_FILE, "")) && draft.read(path) !== undefined,
  );
}

/** `purged` is a folder that this run takes away. */
export function whatToHide(
  draft: Draft,
  goal: Goal,
  installed: Map<ClientGoal, InstalledFiles>,
  purged?: string,
): ExcludeSpec {
  const all = [...installed];
  const guests = all.filter(([client]) => isGuest(client));
  const staying = guests.filter(([client]) => staysInstalled(client));
  const converted = all.filter(([client]) => isLeavingGuestMode(client));
  const shown = all
    .filter(([client]) => !isGuest(client) && hasOwnFiles(client))
    .flatMap(([client, files]) => [`${client.stateFolder}/.gitignore`, ...managedPaths(files)]);
  const tracker = createdTracker(draft, goal)?.folder;
  const isInUse = ({ folder, action }: TrackerGoal): boolean =>
    action === "create" || (folder !== purged && draft.view.stat(folder).isFolder === true);
  // Where the team's own client has the pack, what its agents create is meant to be committed.
  const teamsGlobs = goal.clients.flatMap((client) =>
    isGuest(client) || !staysInstalled(client) ? [] : client.hiddenGlobs,
  );
  const isLastGuestLeaving = converted.length > 0 && staying.length === 0;
  const released = new Set([
    ...shown,
    ...guests.flatMap(([{ stateFolder, ownedByTeam }]) =>
      ownedByTeam || !holdsUsersFiles(draft, stateFolder) ? stateFolder : [],
    ),
    ...converted.map(([{ stateFolder }]) => stateFolder),
    ...(isLastGuestLeaving ? [tracker] : []),
    purged,
  ]);
  return {
    required: staying.length > 0,
    paths: [
      ...staying.flatMap(([client, files]) => madeByGuest(draft, client, files)),
      ...guests.flatMap(([client, files]) => sideFilesOf(draft, client, files)),
      ...(staying.length > 0 ? [...draft.hidden, ...(tracker ? [`${tracker}/`] : [])] : []),
      ...(goal.clients.some(staysInstalled)
        ? goal.trackers.filter(isInUse).flatMap(({ localFiles }) => localFiles)
        : []),
      // A backup may hold private notes, so it stays hidden for as long as it is there.
      ...converted.flatMap(([client, files]) => sideFilesOf(draft, client, files)).filter((path) => BACKUP.test(path)),
    ],
    globs: staying.flatMap(([client]) => client.hiddenGlobs).filter((glob) => !teamsGlobs.includes(glob)),
    keeps: (path) => !released.has(path),
    keepsMatches: !isLastGuestLeaving,
    shown,
    newlyShown: shown.filter(
      (path) => draft.has(path) && (converted.length > 0 || draft.view.stat(path).mode === undefined),
    ),
    replacesUnheaded: goal.clients.some(isUnrecordedGuest)
      ? goal.clients.flatMap(({ entries }) => entries.map(({ path }) => path))
      : undefined,
  };
}

/** Whether a state folder will still hold a file, which the user must have put there. */
function holdsUsersFiles(draft: Draft, folder: string): boolean {
  const isLeft = (name: string): boolean => draft.read(`${folder}/${name}`) !== undefined;
  return draft.view.list(folder).some(isLeft);
}
