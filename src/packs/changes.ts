// What a run does to the packs of an install, once everything that the user typed has been looked up.
import { refOf } from "./choose.ts";
import type { PackRef, PackSelection } from "./ref.ts";

/** It holds no credential, so it may be stored with the run. */
export interface PackChanges {
  /** The whole packs that are added and dropped. A list is empty, and not absent, if only parts were named. */
  with?: string[];
  without?: string[];
  /** The new ref of each pack that was fetched, or had parts picked or dropped. */
  packRefs?: PackRef[];
  /** By pack, the digests of the acting parts that the user has just allowed. */
  consent?: Record<string, string[]>;
  /** What the user should hear, such as that a newer tag exists. */
  packNotes?: string[];
}

export function applyPackChanges(before: PackSelection, changes: PackChanges): PackSelection {
  const wanted = new Set([...before.packs, ...(changes.with ?? [])]);
  const packs = [...wanted].filter((pack) => !changes.without?.includes(pack)).sort();
  const packRefs = packs.map((pack) => {
    const old = refOf(before, pack);
    return { ...(changes.packRefs?.find((ref) => ref.pack === pack) ?? old), installed: old.installed };
  });
  return { packs, packRefs: refsToStore(packRefs) };
}

/** The refs that have something to remember. Their keys are in one order, so that equal refs are stored alike. */
export function refsToStore(refs: PackRef[]): PackRef[] {
  return refs
    .filter((ref) => (ref.git ?? ref.without ?? ref.installed) !== undefined)
    .map((ref) =>
      Object.assign({ pack: ref.pack }, Object.fromEntries(Object.entries(ref).sort(([a], [b]) => (a < b ? -1 : 1)))),
    );
}
