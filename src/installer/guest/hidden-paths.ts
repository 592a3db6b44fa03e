import { basename, dirname, join } from "node:path";
import { addressOf } from "../../state/entry.ts";
import { stateFolder } from "../../state/state.ts";
import type { Draft } from "../plan/draft.ts";
import { type ClientGoal, staysInstalled } from "../plan/goal.ts";
import type { NextState } from "../plan/write-state.ts";
import type { Hiding } from "./exclude.ts";

const BACKUP = /\.bak\.\d+$/;
const SIDE_FILE = /\.(?:new|(?:bak|uninstalled)\.\d+)$/;

function managedPaths(state: Pick<NextState, "snapshots"> | undefined): string[] {
  return [...(state?.snapshots.keys() ?? [])].map((key) => addressOf(key).path);
}

/** A guest install that has no record of which files it created: domestique.sh's, or one whose state is gone. */
function isUnrecordedGuest({ state, stateless, mode }: ClientGoal): boolean {
  return state ? state.format === 1 && state.guest : stateless && mode === "guest";
}

function madeByGuest({ view }: Draft, client: ClientGoal, state: NextState | undefined): string[] {
  if (!state) return [`${stateFolder(client.id)}/mode`];
  const ours = [...state.snapshots].flatMap(([key, { adopted }]) => {
    const { kind, path } = addressOf(key);
    const created = state.hosts.get(path)?.has("created") || view.look(path).bytes === undefined;
    return (kind === "file" ? !adopted : created || isUnrecordedGuest(client)) ? [path] : [];
  });
  return [`${stateFolder(client.id)}/`, ...ours, ...(state.beadsOwned ? [".beads/"] : [])];
}

/** The backups and `.new` files of a client's entries that the exclude file may not list yet. */
function sideFilesOf(draft: Draft, client: ClientGoal, state: NextState | undefined): string[] {
  const managed = [...managedPaths(state), ...managedPaths(client.state), ...client.strays.map(({ path }) => path)];
  const siblings = (path: string): string[] =>
    draft.view
      .list(dirname(path))
      .filter((name) => name.startsWith(`${basename(path)}.`))
      .map((name) => join(dirname(path), name));
  const listedAlready = !client.state || (client.state.guest && !isUnrecordedGuest(client));
  return [...draft.sideFiles, ...(listedAlready ? [] : managed.flatMap(siblings))].filter(
    (path) => SIDE_FILE.test(path) && managed.includes(path.replace(SIDE_FILE, "")) && draft.read(path) !== undefined,
  );
}

/** Decides what git must not see: what guest installs made, and nothing that was the host's. */
export function whatToHide(draft: Draft, clients: ClientGoal[], states: Map<ClientGoal, NextState>): Hiding {
  const isGuest = (client: ClientGoal): boolean => client.mode === "guest" && staysInstalled(client);
  const guests = clients.filter(isGuest);
  const formerGuests = clients.filter((client) => client.state?.guest && !isGuest(client));
  const shown = clients
    .filter((client) => client.mode !== "guest" && states.has(client))
    .flatMap((client) => [stateFolder(client.id), ...managedPaths(states.get(client))]);
  const released = [...shown, ...formerGuests.map(({ id }) => stateFolder(id)), ".beads"];
  const refused = draft.changes.filter(({ action }) => action === "conflicted").map(({ path }) => path);
  const sideFiles = (client: ClientGoal): string[] => sideFilesOf(draft, client, states.get(client));
  return {
    required: guests.length > 0,
    paths: [
      ...guests.flatMap((client) => [...madeByGuest(draft, client, states.get(client)), ...sideFiles(client)]),
      // A backup may hold private notes, so it stays hidden for as long as it is there.
      ...formerGuests.flatMap(sideFiles).filter((path) => BACKUP.test(path)),
    ],
    globs: guests.flatMap((client) => client.hiddenGlobs),
    keeps: (path) => !released.includes(path) && (guests.length > 0 || refused.includes(path) || BACKUP.test(path)),
    shown,
    replacesLegacy: clients.some(isUnrecordedGuest),
  };
}
