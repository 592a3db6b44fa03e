// What a run does to the packs of an install, once everything that the user typed has been looked up.
import { refOf } from "./choose.ts";
import type { PackRef, PackSelection } from "./ref.ts";

export interface PackChanges {
  add: string[];
  drop: string[];
  /** The new ref of each pack that was fetched, or had parts picked or dropped. */
  refs: PackRef[];
  /** By pack, the digests of the acting parts that the user has just allowed. */
  consent: Record<string, string[]>;
  /** What the user should hear, such as that a newer tag exists. */
  notes: string[];
}

export function applyPackChanges(before: PackSelection, { add, drop, refs }: PackChanges): PackSelection {
  const packs = [...new Set([...before.packs, ...add])].filter((pack) => !drop.includes(pack)).sort();
  const packRefs = packs.map((pack) => {
    const old = refOf(before, pack);
    return { ...(refs.find((ref) => ref.pack === pack) ?? old), installed: old.installed };
  });
  return { packs, packRefs: packRefs.filter(hasContent) };
}

export function hasContent({ git, with: picked, without, installed }: PackRef): boolean {
  return (git ?? picked ?? without ?? installed) !== undefined;
}
