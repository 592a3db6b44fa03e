// The life of a conflict: raised into a `.new` file, open until the user settles it, then cleared away.

import { type Bytes, decode, encode, plain } from "../../text/bytes.ts";
import type { TemplateMerge } from "../../text/merge/merge.ts";
import type { Draft } from "./draft.ts";
import type { Item, Side, Snapshot } from "./item.ts";
import { linesOnlyIn } from "./likeness.ts";

/** A file or a block that is being brought up to date. */
export interface MergeTarget {
  item: Item;
  /** Its plain content now. */
  live: Bytes;
  binary?: boolean;
  /** The whole file as it would be with this content. */
  fileWith(content: Bytes): Bytes;
}

export async function merge(
  { address, repin }: Item,
  base: Bytes,
  ours: Bytes,
  theirs: Bytes,
  favour?: Side,
): Promise<Omit<TemplateMerge, "text"> & { content: Bytes }> {
  const { mergeTemplate } = await import("../../text/merge/merge.ts");
  const sides = { base: decode(base), ours: decode(ours), theirs: decode(theirs) };
  const { alignPins } = await import("./pins.ts");
  const { text, ...details } = await mergeTemplate(
    // A block is Markdown, whatever its file is called.
    address.kind === "block" ? "block.md" : address.path,
    address.kind === "file" ? alignPins(sides, repin) : sides,
    favour,
  );
  return { content: plain(encode(text)), ...details };
}

/** Marker lines that were not in the user's text when the conflict was raised. */
export function hasLeftoverMarkers(live: Bytes, before: Bytes): boolean {
  const count = (text: Bytes): number => text.match(/^(?:[<|>]{7}(?: .*)?|={7} *)$/gm)?.length ?? 0;
  return count(live) > count(before);
}

/** Removes the `.new` file. One that holds work found nowhere else becomes a backup. */
export async function clearProposal(draft: Draft, target: MergeTarget, { base, conflict }: Snapshot): Promise<void> {
  const { path } = target.item.address;
  const proposal = draft.read(`${path}.new`);
  if (proposal === undefined || draft.view.stat(`${path}.new`).isLink) return;
  if (target.item.guest && draft.view.isTracked(`${path}.new`)) return;
  const asWritten =
    conflict &&
    (target.binary
      ? conflict.theirs
      : target.fileWith((await merge(target.item, base, conflict.ours, conflict.theirs)).content));
  const isKnown = [asWritten, draft.read(path)].some(
    (known) => known !== undefined && plain(known) === plain(proposal),
  );
  // An earlier release drew its markers elsewhere, so what counts is that they are there, and nothing new is.
  const sides = conflict ? [base, conflict.ours, conflict.theirs, plain(draft.read(path) ?? "")] : [];
  const newLines = linesOnlyIn(plain(proposal), sides);
  const isUntouched = newLines.length > 0 && newLines.every((line) => hasLeftoverMarkers(line, ""));
  if (!isKnown && !isUntouched) {
    draft.changes.push({ path: draft.setAside(path, "bak", proposal), action: "backed-up", note: `was ${path}.new` });
  }
  draft.write(`${path}.new`, undefined);
}

/** Deletes the backups that a conflict made, once all that they hold stays elsewhere. */
export function removeBackups(draft: Draft, path: string): void {
  for (const backup of draft.backupsOf(path)) {
    draft.write(backup, undefined);
    draft.changes.push({ path: backup, action: "removed", note: "no longer needed" });
  }
}
