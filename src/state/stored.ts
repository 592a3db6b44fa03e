// Reads one state folder, in whichever format it is.
import type { ClientId } from "../clients/index.ts";
import { oldPaths, type ReadStateFile, readOldManifest } from "../migrate/old-state.ts";
import { isNewer } from "../platform/version.ts";
import type { Bytes } from "../text/bytes.ts";
import { MANIFEST_FILE, SNAPSHOTS_FILE } from "./folders.ts";
import { formatsOf, type Manifest, readManifest, STATE_FORMAT } from "./manifest.ts";
import { type SnapshotLookup, snapshotLookup } from "./snapshots.ts";

export interface StoredState {
  manifest: Manifest;
  /** The newest format that the manifest names. */
  format: number;
  /** All or part of it is in an older format, whose entries are not in `manifest`. */
  isOld: boolean;
  paths: string[];
  textOf: SnapshotLookup;
}

/** For a merge of a branch that has been converted with one that has not. */
function union(current: Manifest, old: Manifest): Manifest {
  return {
    ...current,
    version: isNewer(old.version, current.version) ? old.version : current.version,
    clients: [...new Set([...current.clients, ...old.clients])],
    packs: [...new Set([...current.packs, ...old.packs])],
    hosts: [...current.hosts, ...old.hosts],
  };
}

/** Undefined if the folder has no manifest, or one with nothing in it that can be read. */
export function readStored(read: ReadStateFile, client: ClientId): StoredState | undefined {
  const bytes = read(MANIFEST_FILE);
  if (bytes === undefined) return undefined;
  const textOf = snapshotLookup(() => read(SNAPSHOTS_FILE));
  const formats = formatsOf(bytes);
  const current = readManifest(bytes, textOf);
  const old = formats.some((format) => format < STATE_FORMAT) ? readOldManifest(bytes, read, client) : undefined;
  const manifest = current && old ? union(current, old) : (current ?? old);
  if (!manifest) return undefined;
  const paths = new Set([...manifest.entries.map(({ address }) => address.path), ...(old ? oldPaths(bytes) : [])]);
  const format = Math.max(...formats, current ? STATE_FORMAT : 0);
  return { manifest, format, isOld: old !== undefined, paths: [...paths], textOf };
}

/** The installed paths that a manifest's text names, such as one read from a commit. */
export function pathsInManifest(bytes: Bytes, client: ClientId): string[] {
  return readStored((name) => (name === MANIFEST_FILE ? bytes : undefined), client)?.paths ?? [];
}
