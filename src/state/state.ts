// A client's state as the planner sees it, whichever format it was read from.
import type { PackRef } from "../packs/ref.ts";
import type { Bytes } from "../text/bytes.ts";
import type { Address, FileTraits } from "./entry.ts";
import type { Choices } from "./manifest.ts";

/**
 * What a file cannot tell about itself once our block is in it: that we created it, that we made it as a copy of its
 * twin, that we ended its last line, or that we put no blank line next to the block.
 */
export const HOST_TRAITS = ["created", "copied", "unterminated", "tight"] as const;
export type HostTrait = (typeof HOST_TRAITS)[number];

/** What we last installed for one entry. Text is `plain`. */
export interface Snapshot {
  base: Bytes;
  /** The digest of a base that the snapshots file has lost. `base` is then empty. */
  lostBase?: string;
  /** The bases that other branches had, after a merge. */
  otherBases?: Bytes[];
  /** The file was there before us, so it is never ours to remove. */
  adopted?: true;
  /** The file may be the user's own, although it has a snapshot. */
  unproven?: true;
  /** The two sides of an open conflict. */
  conflict?: { ours: Bytes; theirs: Bytes };
}

export interface InstalledEntry extends Snapshot, FileTraits {
  address: Address;
  binary?: true;
}

/** A guest's file as we last saw it, kept because git treats hidden files as expendable. */
export interface SavedCopy {
  bytes: Bytes;
  /** It came from another work tree, and has not been edited in this one. */
  inherited?: true;
  /** Git has written over the file, and the user has been given this as a backup. */
  rescued?: true;
}

/** What is installed in one work tree. */
export interface InstalledFiles {
  /** By `keyOf` their addresses. */
  entries: Map<string, InstalledEntry>;
  /** By path, for each file that holds a block or entries of ours. */
  hosts: Map<string, Set<HostTrait>>;
  /** Folders that were there, empty, before us. */
  keptFolders: string[];
  /** By path. */
  copies: Map<string, SavedCopy>;
}

export interface ClientState extends Choices, InstalledFiles {
  packRefs: PackRef[];
  /** The text of the project's model routes. */
  routes?: string;
  /** The paths that the manifest names, which an older format may do without a snapshot. */
  listed: Set<string>;
  /** domestique.sh wrote it, so it does not say which files were created, nor whether blocks have blank lines around. */
  isTakeover?: boolean;
  /** Its list of packs is lost. */
  lacksPacks?: boolean;
  /** It is in a format that only a later release knows in full. */
  isNewerFormat?: boolean;
}

export function noFiles(): InstalledFiles {
  return { entries: new Map(), hosts: new Map(), keptFolders: [], copies: new Map() };
}
