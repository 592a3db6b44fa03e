// Reads a state in full, snapshots included, for the planner.
import { join } from "node:path";
import { keyOf } from "../clients/entry.ts";
import type { ClientId } from "../clients/index.ts";
import { takenOver } from "../migrate/format-1.ts";
import { BARE_MANIFEST, hasOldGuestMark, readOldEntries } from "../migrate/old-state.ts";
import { type PackRef, readPackRefs } from "../packs/ref.ts";
import { UserError } from "../platform/errors.ts";
import { STATE_FORMAT } from "../platform/version.ts";
import { type Bytes, plain } from "../text/bytes.ts";
import { digest } from "../text/digest.ts";
import { HOST_TRAITS } from "../text/host-file.ts";
import { markersOf, scan } from "../text/markers.ts";
import { MANIFEST_FILE, ROUTES_FILE } from "./folders.ts";
import { type EntryLine, formatManifest } from "./manifest.ts";
import { readRoutes } from "./routes.ts";
import { type ReadStateFile, Snapshots } from "./snapshots.ts";
import { type ClientState, type InstalledEntry, type SavedCopy, StoredText } from "./state.ts";
import { readStored, type StoredState } from "./stored.ts";
import type { View } from "./view.ts";

const MAX_STATE_FILES = 10_000;

function statInState(view: View, path: string): ReturnType<View["stat"]> {
  const found = view.stat(path);
  // A link here could pass one of the host's files off as ours.
  if (found.isLink)
    throw new UserError(`${path} is a symbolic link, which domestique's state never holds. Delete the link.`);
  if (found.refusal) throw new UserError(`${path}: ${found.refusal}`);
  return found;
}

/** The name of every file in a state folder. */
export function stateFileNames(view: View, folder: string): string[] {
  const names: string[] = [];
  const visit = (path: string): void => {
    if (names.length > MAX_STATE_FILES)
      throw new UserError(`${folder} holds over ${MAX_STATE_FILES} files. Move the others out.`);
    const { isFolder, mode } = statInState(view, path);
    if (isFolder) for (const name of view.list(path)) visit(`${path}/${name}`);
    else if (mode !== undefined && path !== folder) names.push(path.slice(folder.length + 1));
  };
  visit(folder);
  return names;
}

/** Rebuilds a lost manifest from the copy in the snapshots. */
function rebuilt(read: ReadStateFile, client: ClientId): StoredState | undefined {
  const manifest = formatManifest(new Snapshots(read).manifestLines());
  return readStored((name) => (name === MANIFEST_FILE ? manifest : read(name)), client);
}

function liveText(view: View, { address, binary }: EntryLine): Bytes | undefined {
  const bytes = address.kind === "json" ? undefined : view.stat(address.path).bytes;
  if (bytes === undefined || binary) return bytes;
  return address.kind === "block" ? scan(bytes, markersOf(address.name)).block?.body : plain(bytes);
}

function entryOf(view: View, line: EntryLine, { textOf }: StoredState): InstalledEntry {
  // An entry that nobody has edited is its own base, which saves decoding the snapshot.
  const find = (name: string): Bytes | undefined => {
    const live = liveText(view, line);
    return live !== undefined && digest(live) === name ? live : textOf(name);
  };
  const { base, conflict } = line;
  return {
    ...line,
    base: new StoredText(base, find),
    conflict: conflict && { ours: new StoredText(conflict.ours, find), theirs: new StoredText(conflict.theirs, find) },
  };
}

/** After a merge, an entry can have a line from each branch. */
function byKey(entries: InstalledEntry[]): Map<string, InstalledEntry> {
  const found = new Map<string, InstalledEntry>();
  for (const entry of entries) {
    const first = found.get(keyOf(entry.address));
    if (first?.base.read() === undefined) found.set(keyOf(entry.address), entry);
    else if (entry.base.digest !== first.base.digest && entry.base.read() !== undefined)
      first.otherBases = [...(first.otherBases ?? []), entry.base];
  }
  return found;
}

/** After a merge, a pack can have a ref from each branch. The first one's commit stands, and a dropped part stays dropped. */
export function mergeRefs(refs: PackRef[]): PackRef[] {
  const found = new Map<string, PackRef>();
  for (const ref of refs) {
    const first = found.get(ref.pack);
    const without = first && ref.without && [...new Set([...(first.without ?? []), ...ref.without])].sort();
    found.set(ref.pack, without ? { ...first, without } : (first ?? ref));
  }
  return [...found.values()];
}

function copiesOf({ manifest: { copies }, textOf }: StoredState): Map<string, SavedCopy> {
  return new Map(
    copies.flatMap(({ path, content, ...flags }) => {
      const bytes = textOf(content);
      return bytes === undefined ? [] : [[path, { bytes, ...flags }] as const];
    }),
  );
}

/**
 * The state in a folder, with its `models.json` for routes. Undefined if the folder records no install. Saved copies
 * are written back as they are, so they count only in git's directory, where no stranger's repo can put them.
 */
export function readState(
  view: View,
  folder: string,
  client: ClientId,
  { isInGitDirectory = false } = {},
): (ClientState & { optedOut?: boolean }) | undefined {
  const names = stateFileNames(view, folder);
  const read: ReadStateFile = (name) => {
    if (name.startsWith("../")) return view.stat(join(folder, name)).bytes;
    return names.includes(name) ? view.stat(`${folder}/${name}`).bytes : undefined;
  };
  if (names.length === 0) return undefined;
  const recorded = readStored(read, client) ?? rebuilt(read, client);
  const oldEntries = recorded && !recorded.isOld ? [] : readOldEntries(names, read, (path) => view.stat(path).bytes);
  const isBareOld = !recorded && (oldEntries.length > 0 || hasOldGuestMark(read));
  const stored = isBareOld
    ? readStored((name) => (name === MANIFEST_FILE ? BARE_MANIFEST : read(name)), client)
    : recorded;
  if (!stored) return undefined;

  const { manifest, format, paths } = stored;
  const refs = readPackRefs(manifest.packRefs);
  const packRefs = mergeRefs(refs);
  const isSettled = format === STATE_FORMAT && !stored.isOld && refs.length === packRefs.length;
  const state: ClientState = {
    ...manifest,
    guest: manifest.guest || hasOldGuestMark(read),
    packRefs,
    settledRefs: isSettled ? packRefs : undefined,
    entries: byKey([...manifest.entries.map((line) => entryOf(view, line, stored)), ...oldEntries]),
    hosts: new Map(
      manifest.hosts.map(({ path, traits }) => [path, new Set(HOST_TRAITS.filter((trait) => traits.includes(trait)))]),
    ),
    copies: isInGitDirectory ? copiesOf(stored) : new Map(),
    routes: manifest.routes ?? readRoutes(read(ROUTES_FILE)),
    listed: new Set(paths),
    lacksSnapshots: stored.isOld,
    lacksPacks: isBareOld,
    isNewerFormat: format > STATE_FORMAT,
  };
  const readOther = (other: string): ClientState | undefined =>
    other === folder ? undefined : readState(view, other, client);
  return format === 1 ? takenOver(view, state, readOther) : state;
}
