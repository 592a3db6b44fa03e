// A client's state as the planner sees it, whichever format it was read from.

import type { Address, FileTraits } from "../clients/entry.ts";
import type { PackRef } from "../packs/ref.ts";
import { type Bytes, plain } from "../text/bytes.ts";
import { digest } from "../text/digest.ts";
import type { HostTrait } from "../text/host-file.ts";
import type { Choices } from "./manifest.ts";

/** A text that a state names by its digest. A large collection has thousands, so each is read only if it is needed. */
export class StoredText {
  private static readonly known = new Map<Bytes, StoredText>();
  /** It was needed, and was nowhere to be found. */
  isLost = false;

  constructor(
    readonly digest: string,
    private readonly find: (digest: string) => Bytes | undefined,
  ) {}

  /** For a text that is at hand. Several clients often have the same one, and it is summed once. */
  static of(bytes: Bytes): StoredText {
    const text = StoredText.known.get(bytes) ?? new StoredText(digest(bytes), () => bytes);
    StoredText.known.set(bytes, text);
    return text;
  }

  read(): Bytes | undefined {
    const bytes = this.find(this.digest);
    this.isLost = bytes === undefined;
    return bytes;
  }
}

/** What we last installed for one entry. Text is `plain`. */
export interface InstalledEntry extends FileTraits {
  address: Address;
  base: StoredText;
  /** The bases that other branches had, after a merge. */
  otherBases?: StoredText[];
  /** It is never merged, since it is no text or is too large, and keeps its line endings. */
  binary?: true;
  /** The digest of upstream's bytes, where those are not `plain`. */
  exact?: string;
  /** Upstream's lines end in CRLF. */
  crlf?: true;
  /** The file was there before us, so it is never ours to remove. */
  adopted?: true;
  /** The file may be the user's own, although it has a snapshot. */
  unproven?: true;
  /** The two sides of an open conflict. */
  conflict?: { ours: StoredText; theirs: StoredText };
}

/** Whether a whole file with these bytes is what we last installed. */
export function isUnedited({ base, binary }: InstalledEntry, bytes: Bytes): boolean {
  return digest(binary ? bytes : plain(bytes)) === base.digest;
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
  /** The refs that exactly these files came from. There are none after a merge, or in an older format. */
  settledRefs?: PackRef[];
  /** The text of the project's model routes. */
  routes?: string;
  /** The paths that the manifest names, which an older format may do without a snapshot. */
  listed: Set<string>;
  /** It does not say which of its files were there before it. */
  lacksOrigins?: boolean;
  /** Another folder that held part of it, and goes once it is converted. */
  secondFolder?: string;
  /** The places, besides those that we write to, where its entries may be. */
  otherFiles?: RegExp;
  /** It is in a format that lists paths apart from their snapshots, so an entry may have lost its own. */
  lacksSnapshots?: boolean;
  /** Its list of packs is lost. */
  lacksPacks?: boolean;
  /** It is in a format that only a later release knows in full. */
  isNewerFormat?: boolean;
}

export function noFiles(): InstalledFiles {
  return { entries: new Map(), hosts: new Map(), keptFolders: [], copies: new Map() };
}
