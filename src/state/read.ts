// Reads a state in full, snapshots included, for the planner.
import type { ClientId } from "../clients/index.ts";
import type { View } from "../installer/plan/view.ts";
import { hasOldGuestMark, type ReadStateFile, readOldEntries } from "../migrate/old-state.ts";
import { type PackRef, readPackRefs } from "../packs/ref.ts";
import { UserError } from "../platform/errors.ts";
import { type Bytes, plain } from "../text/bytes.ts";
import { digest } from "../text/digest.ts";
import { markersOf, scan } from "../text/markers.ts";
import { keyOf } from "./entry.ts";
import { MANIFEST_FILE, ROUTES_FILE, SNAPSHOTS_FILE } from "./folders.ts";
import { type EntryLine, formatManifest, type Manifest, STATE_FORMAT } from "./manifest.ts";
import { readRoutes } from "./routes.ts";
import { allSnapshots, type SnapshotLookup } from "./snapshots.ts";
import { type ClientState, HOST_TRAITS, type InstalledEntry, type SavedCopy } from "./state.ts";
import { readStored, type StoredState } from "./stored.ts";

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
    const { isFolder, bytes } = statInState(view, path);
    if (isFolder) for (const name of view.list(path)) visit(`${path}/${name}`);
    else if (bytes !== undefined && path !== folder) names.push(path.slice(folder.length + 1));
  };
  visit(folder);
  return names;
}

/** Rebuilds a lost manifest from the snapshots, which hold a copy of each of its lines. Other texts end in a newline. */
function rebuilt(read: ReadStateFile, client: ClientId): StoredState | undefined {
  const lines = allSnapshots(read(SNAPSHOTS_FILE)).filter((text) => /^\w+ ["{][^\n]*$/.test(text));
  return readStored((name) => (name === MANIFEST_FILE ? formatManifest(lines) : read(name)), client);
}

function liveText(view: View, { address, binary }: Pick<EntryLine, "address" | "binary">): Bytes | undefined {
  const bytes = address.kind === "json" ? undefined : view.stat(address.path).bytes;
  if (bytes === undefined || binary) return bytes;
  return address.kind === "block" ? scan(bytes, markersOf(address.name)).block?.body : plain(bytes);
}

function entryOf(view: View, { base: name, conflict, ...rest }: EntryLine, textOf: SnapshotLookup): InstalledEntry {
  // An entry that nobody has edited is its own base, which saves decoding the snapshot.
  const live = liveText(view, rest);
  const base = live !== undefined && digest(live) === name ? live : textOf(name);
  const [ours, theirs] = conflict ? [textOf(conflict.ours), textOf(conflict.theirs)] : [];
  return {
    ...rest,
    base: base ?? "",
    lostBase: base === undefined ? name : undefined,
    conflict: ours === undefined || theirs === undefined ? undefined : { ours, theirs },
  };
}

/** After a merge, an entry can have a line from each branch. */
function byKey(entries: InstalledEntry[]): Map<string, InstalledEntry> {
  const found = new Map<string, InstalledEntry>();
  for (const entry of entries) {
    const first = found.get(keyOf(entry.address));
    if (!first || first.lostBase) found.set(keyOf(entry.address), entry);
    else if (!entry.lostBase && entry.base !== first.base) first.otherBases = [...(first.otherBases ?? []), entry.base];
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

function copiesOf({ copies }: Manifest, textOf: SnapshotLookup): Map<string, SavedCopy> {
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
  const read: ReadStateFile = (name) => (names.includes(name) ? view.stat(`${folder}/${name}`).bytes : undefined);
  if (names.length === 0) return undefined;
  const recorded = readStored(read, client) ?? rebuilt(read, client);
  const oldEntries = recorded && !recorded.isOld ? [] : readOldEntries(names, read, (path) => view.stat(path).bytes);
  const isBareOld = !recorded && (oldEntries.length > 0 || hasOldGuestMark(read));
  const stored = isBareOld
    ? readStored((name) => (name === MANIFEST_FILE ? "snapshot_format=1" : read(name)), client)
    : recorded;
  if (!stored) return undefined;

  const { manifest, format, paths, textOf } = stored;
  return {
    ...manifest,
    guest: manifest.guest || hasOldGuestMark(read),
    packRefs: mergeRefs(readPackRefs(manifest.packRefs)),
    entries: byKey([...manifest.entries.map((line) => entryOf(view, line, textOf)), ...oldEntries]),
    hosts: new Map(
      manifest.hosts.map(({ path, traits }) => [path, new Set(HOST_TRAITS.filter((trait) => traits.includes(trait)))]),
    ),
    copies: isInGitDirectory ? copiesOf(manifest, textOf) : new Map(),
    routes: manifest.routes ?? readRoutes(read(ROUTES_FILE)),
    listed: new Set(paths),
    isTakeover: format === 1,
    lacksPacks: isBareOld,
    isNewerFormat: format > STATE_FORMAT,
  };
}
