// Turns a state into the files of its folder.
import type { Bytes } from "../text/bytes.ts";
import { digest } from "../text/digest.ts";
import { MANIFEST_FILE, ROUTES_FILE, SNAPSHOTS_FILE } from "./folders.ts";
import { type Choices, emptyManifest, formatManifest, type Manifest, manifestLines } from "./manifest.ts";
import { formatSnapshots, snapshotsLength } from "./snapshots.ts";
import type { InstalledFiles } from "./state.ts";

/** For a folder that a team commits. No ignore rule for names, such as Python's `MANIFEST`, may hide part of it. */
export const GIT_FILES: [name: string, content: Bytes][] = [
  [".gitattributes", `/${MANIFEST_FILE} merge=union\n/${SNAPSHOTS_FILE} merge=union -diff linguist-generated\n`],
  [
    ".gitignore",
    [".gitattributes", ".gitignore", MANIFEST_FILE, ROUTES_FILE, SNAPSHOTS_FILE].map((name) => `!/${name}\n`).join(""),
  ],
];

export type Recorded = Partial<Choices & InstalledFiles & Pick<Manifest, "routes" | "optedOut">>;

/** The snapshots file, then the manifest that refers to it. `current` reads the files that they replace. */
export function stateFiles(
  state: Recorded,
  current?: (name: string) => Bytes | undefined,
): [name: string, content: Bytes][] {
  const texts = new Map<string, Bytes>();
  const stored = (text: Bytes): string => {
    const name = digest(text);
    texts.set(name, text);
    return name;
  };
  const entries = [...(state.entries?.values() ?? [])].flatMap(({ base, lostBase, otherBases, conflict, ...rest }) =>
    [lostBase ?? stored(base), ...(otherBases ?? []).map(stored)].map((name) => ({
      ...rest,
      base: name,
      conflict: conflict && { ours: stored(conflict.ours), theirs: stored(conflict.theirs) },
    })),
  );
  const lines = manifestLines({
    ...emptyManifest(),
    ...state,
    entries,
    hosts: [...(state.hosts ?? [])].map(([path, traits]) => ({ path, traits: [...traits].sort() })),
    copies: [...(state.copies ?? [])].map(([path, { bytes, inherited, rescued }]) => ({
      path,
      content: stored(bytes),
      inherited,
      rescued,
    })),
  });
  for (const line of lines) stored(line);
  const usersPaths = new Map(
    entries.flatMap(({ conflict, address }) => (conflict ? [[conflict.ours, address.path]] : [])),
  );
  const manifest = formatManifest(lines);
  // The manifest names every text, so if it is unchanged, snapshots of the right length need not be encoded again.
  const snapshots = current?.(MANIFEST_FILE) === manifest ? current(SNAPSHOTS_FILE) : undefined;
  return [
    [SNAPSHOTS_FILE, snapshots?.length === snapshotsLength(texts) ? snapshots : formatSnapshots(texts, usersPaths)],
    [MANIFEST_FILE, manifest],
  ];
}
