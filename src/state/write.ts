// Turns a state into the files of its folder.
import { basename, dirname } from "node:path";
import type { Bytes } from "../text/bytes.ts";
import { MANIFEST_FILE, ROUTES_FILE, SNAPSHOTS_FILE } from "./folders.ts";
import { type Choices, type EntryLine, emptyManifest, type Manifest, manifestLines } from "./manifest.ts";
import type { SnapshotsContent, TopicText } from "./snapshots.ts";
import { type InstalledEntry, type InstalledFiles, StoredText } from "./state.ts";

const FILE_PATTERNS = [".gitattributes", ".gitignore", MANIFEST_FILE, ROUTES_FILE, `${SNAPSHOTS_FILE}*`];

/** For a folder that a team commits. No ignore rule for names, such as Python's `MANIFEST`, may hide part of it. */
export const GIT_FILES: [name: string, content: Bytes][] = [
  [".gitattributes", `/${MANIFEST_FILE} merge=union\n/${SNAPSHOTS_FILE}* merge=union -diff linguist-generated\n`],
  [".gitignore", FILE_PATTERNS.map((name) => `!/${name}\n`).join("")],
];

export type Recorded = Partial<Choices & InstalledFiles & Pick<Manifest, "routes" | "optedOut">>;

/** The lines of a state's manifest, without their checksums. */
export function linesOfState(state: Recorded): Bytes[] {
  const entries = [...(state.entries?.values() ?? [])].flatMap((entry) => {
    const conflict = entry.conflict && { ours: entry.conflict.ours.digest, theirs: entry.conflict.theirs.digest };
    const lineWith = (base: StoredText): EntryLine => ({ ...entry, base: base.digest, conflict });
    return entry.otherBases ? [entry.base, ...entry.otherBases].map(lineWith) : lineWith(entry.base);
  });
  return manifestLines({
    ...emptyManifest(),
    ...state,
    entries,
    hosts: [...(state.hosts ?? [])].map(([path, traits]) => ({ path, traits: [...traits].sort() })),
    copies: [...(state.copies ?? [])].map(([path, { bytes, inherited, rescued }]) => ({
      path,
      content: StoredText.of(bytes).digest,
      inherited,
      rescued,
    })),
  });
}

/** A part has the same name in every client. A pack's scripts have none, and go by their folder. */
function topicOf({ address, part }: InstalledEntry): string {
  return address.kind === "block" ? address.name : (part ?? basename(dirname(address.path)));
}

function textsOf(entries: InstalledEntry[]): TopicText[] {
  // What cannot be merged needs only its digest.
  return entries
    .filter(({ binary }) => !binary)
    .flatMap((entry) => {
      const { base, otherBases = [], conflict } = entry;
      return [base, ...otherBases, ...(conflict ? [conflict.theirs] : [])].map((text) => ({
        topic: topicOf(entry),
        text,
      }));
    });
}

/**
 * What a state's snapshots hold. `prompts` are the entries whose files and blocks it stores: a team's are all stored
 * with its first client. The record of our settings, and what the user wrote, stay with their own client.
 */
export function snapshotsOfState(state: Recorded, lines: Bytes[], prompts: InstalledEntry[]): SnapshotsContent {
  const own = [...(state.entries?.values() ?? [])];
  const isSettings = ({ address }: InstalledEntry): boolean => address.kind === "json";
  const copies = [...(state.copies ?? [])].map(([path, { bytes }]) => ({ topic: path, text: StoredText.of(bytes) }));
  return {
    manifestLines: lines,
    texts: [...textsOf([...own.filter(isSettings), ...prompts.filter((entry) => !isSettings(entry))]), ...copies],
    usersTexts: own.flatMap(({ address, binary, conflict }) => {
      const ours = binary ? undefined : conflict?.ours.read();
      return ours === undefined ? [] : [[address.path, ours]];
    }),
  };
}
