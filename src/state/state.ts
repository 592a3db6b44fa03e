import type { ClientId } from "../clients/client.ts";
import type { HostTrait } from "../installer/plan/host-file.ts";
import type { Bytes } from "../text/bytes.ts";

export const STATE_FORMAT = 2;

/** What we last installed for one entry. All content is plain. */
export interface Snapshot {
  base: Bytes;
  /** The file was there before us, so it is never ours to remove. */
  adopted?: boolean;
  /** Left by domestique.sh, which took snapshots for the user's own files too. */
  legacy?: boolean;
  /** The two sides of an open conflict. */
  conflict?: { ours: Bytes; theirs: Bytes };
}

/** One client's record of an install. */
export interface State {
  format: number;
  /** The release that last changed the install. */
  version: string;
  guest: boolean;
  /** The clients installed together with this one. */
  platforms: ClientId[];
  packs: string[];
  /** By entry key. */
  snapshots: Map<string, Snapshot>;
  /** The paths that the manifest names. */
  listed: Set<string>;
  /** By path, for each file that holds a block or entries of ours. */
  hosts: Map<string, Set<HostTrait>>;
  /** Folders that were there, empty, before us. */
  keptFolders: string[];
  /** A guest run created `.beads/`, so we hide it. */
  beadsOwned: boolean;
  /** The text of the project's model routes. */
  routes?: string;
}

export { stateFolder } from "./folders.ts";
