// Reads one state folder, in whichever format it is.
import { CLIENT_IDS, type ClientId } from "../clients/index.ts";
import { oldPaths, readOldManifest } from "../migrate/old-state.ts";
import { isNewer } from "../platform/version.ts";
import type { Bytes } from "../text/bytes.ts";
import { digest } from "../text/digest.ts";
import { MANIFEST_FILE, stateFolder } from "./folders.ts";
import { FIRST_LINE_FORMAT, formatsOf, type Manifest, readManifest } from "./manifest.ts";
import { type ReadStateFile, Snapshots } from "./snapshots.ts";

export interface StoredState {
  manifest: Manifest;
  /** The newest format that the manifest names. */
  format: number;
  /** All or part of it is in an older format, whose entries are not in `manifest`. */
  isOld: boolean;
  paths: string[];
  /** Looks a text up by its digest, here and in the snapshots of the other clients. */
  textOf(name: string): Bytes | undefined;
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
  const snapshots = new Snapshots(read);
  const others = CLIENT_IDS.filter((id) => id !== client).map(
    (id) => new Snapshots((name) => read(`../../${stateFolder(id)}/${name}`)),
  );
  const textOf = (name: string): Bytes | undefined =>
    others.reduce((found, other) => found ?? other.text(name), snapshots.text(name));
  let copies: Map<string, Bytes> | undefined;
  const copyOf = (checksum: string): Bytes | undefined => {
    copies ??= new Map(snapshots.manifestLines().map((line) => [digest(line), line]));
    return copies.get(checksum);
  };
  const formats = formatsOf(bytes);
  const current = readManifest(bytes, copyOf);
  const old = formats.some((format) => format < FIRST_LINE_FORMAT) ? readOldManifest(bytes, read, client) : undefined;
  const manifest = current && old ? union(current, old) : (current ?? old);
  if (!manifest) return undefined;
  const paths = new Set([...manifest.entries.map(({ address }) => address.path), ...(old ? oldPaths(bytes) : [])]);
  const format = Math.max(...formats, current ? FIRST_LINE_FORMAT : 0);
  return { manifest, format, isOld: old !== undefined, paths: [...paths], textOf };
}

/** The installed paths that a manifest's text names, such as one read from a commit. */
export function pathsInManifest(bytes: Bytes, client: ClientId): string[] {
  return readStored((name) => (name === MANIFEST_FILE ? bytes : undefined), client)?.paths ?? [];
}
