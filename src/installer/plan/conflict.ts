// The life of a conflict: raised into a `.new` file, open until the user settles it, then cleared away.

import type { ClientId } from "../../clients/client.ts";
import { keyOf } from "../../state/entry.ts";
import { type Snapshot, stateFolder } from "../../state/state.ts";
import { type Bytes, decode, encode, plain } from "../../text/bytes.ts";
import type { Draft } from "./draft.ts";
import type { Item, Side } from "./item.ts";

/** A file or a block that is being brought up to date. */
export interface Site {
  item: Item;
  /** Its plain content now. */
  live: Bytes;
  /** The whole file as it would be with this content. */
  fileWith(content: Bytes): Bytes;
}

export async function merge(
  { address, repin }: Item,
  base: Bytes,
  ours: Bytes,
  theirs: Bytes,
  favour?: Side,
): Promise<{ content: Bytes; clean: boolean }> {
  const { mergeText } = await import("../../text/merge/merge.ts");
  const sides = { base: decode(base), ours: decode(ours), theirs: decode(theirs) };
  const { alignPins } = await import("./pins.ts");
  const { text, clean } = await mergeText(
    address.path,
    address.kind === "file" ? alignPins(sides, repin) : sides,
    favour,
  );
  return { content: plain(encode(text)), clean };
}

/** Marker lines that were not in the user's text when the conflict was raised. */
export function hasLeftoverMarkers(live: Bytes, before: Bytes): boolean {
  const count = (text: Bytes): number => text.match(/^(?:[<|>]{7}(?: .*)?|={7} *)$/gm)?.length ?? 0;
  return count(live) > count(before);
}

/**
 * Whether the user has saved the file since a run here raised its conflict. Keeping all of one's own side changes no
 * byte. A conflict that git brought is newer than the last run, or there was none.
 */
export function wasSavedAgain({ view }: Draft, { address, clients }: Item): boolean {
  const ranAt = view.lastRunAt();
  const recordedAt = (id: ClientId): number =>
    view.look(`${stateFolder(id)}/conflicts/${keyOf(address)}.ours`).modifiedAt ?? 0;
  return (
    ranAt !== undefined &&
    clients.every((id) => recordedAt(id) <= ranAt) &&
    (view.look(address.path).modifiedAt ?? 0) >= ranAt
  );
}

/** Removes the `.new` file. One that holds work found nowhere else becomes a backup. */
export async function clearProposal(draft: Draft, site: Site, { base, conflict }: Snapshot): Promise<void> {
  const { path } = site.item.address;
  const proposal = draft.read(`${path}.new`);
  if (proposal === undefined || draft.view.look(`${path}.new`).isLink) return;
  if (site.item.guest && draft.view.isTracked(`${path}.new`)) return;
  const asWritten = conflict && site.fileWith((await merge(site.item, base, conflict.ours, conflict.theirs)).content);
  if (![asWritten, draft.read(path)].some((known) => known !== undefined && plain(known) === plain(proposal))) {
    draft.changes.push({ path: draft.setAside(path, "bak", proposal), action: "backed-up", note: `was ${path}.new` });
  }
  draft.write(`${path}.new`, undefined);
}

/** How many of the lines that upstream added are not in the user's resolution. */
export function linesLeftOut(base: Bytes, theirs: Bytes, resolution: Bytes): number {
  const present = new Set([...base.split("\n"), ...resolution.split("\n")]);
  return theirs.split("\n").filter((line) => !present.has(line)).length;
}
