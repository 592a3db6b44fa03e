// Plans a marked block in an instruction file.
import { type BlockEntry, isFilledInByUser } from "../../clients/entry.ts";
import { type Bytes, encode } from "../../text/bytes.ts";
import type { Block } from "../../text/markers.ts";
import { clearProposal } from "./conflict.ts";
import type { Snapshot } from "./item.ts";
import { type ItemOutcome, refused } from "./item.ts";
import { withOneBase } from "./likeness.ts";
import type { PlacedBlock } from "./placed-block.ts";
import { ADOPTED, reconcile } from "./reconcile.ts";

/** A block as it stood in the file that it is moving out of. */
export interface MovedBlock {
  body: Bytes;
  base?: Bytes;
  isEdited: boolean;
  from: { path: string; bytes: Bytes };
  /** Set once another file has its text. */
  hasArrived?: boolean;
}

function labelOf({ item }: PlacedBlock): string {
  return item.address.name === "policy" ? "managed block" : `${item.address.name} block`;
}

function refuseMarkers({ item, markers }: PlacedBlock, problem: string): ItemOutcome {
  return refused(item, `${problem}; leave one ${markers.begin} line, then one ${markers.end} line`);
}

export async function installBlock(place: PlacedBlock, entry: BlockEntry, moved?: MovedBlock): Promise<ItemOutcome> {
  const { draft, item, path } = place;
  if (/^(?:\xff\xfe|\xfe\xff)/.test(place.host))
    return refused(item, "UTF-16, which the clients garble; save it as UTF-8");
  const { block, problem } = place.scan();
  if (problem) return refuseMarkers(place, problem);

  const snapshot = item.snapshot && withOneBase(item.snapshot, block?.body ?? "", encode(entry.text));
  if (moved && moved.body === block?.body) moved.hasArrived = true;
  const takesMovedText = moved?.isEdited && !moved.hasArrived && block?.body === snapshot?.base;
  if (block && !takesMovedText) return updateBlock(place, entry, block, snapshot);

  const body = moved?.body ?? encode(entry.text);
  if (block) place.rewrite(block, body);
  else place.add(body, entry);
  const added = place.scan().block;
  if (added && moved) {
    moved.hasArrived = true;
    const outcome = await updateBlock(place, entry, added, moved.base === undefined ? undefined : { base: moved.base });
    return outcome.action === "skipped" ? { ...outcome, action: "merged", standing: "outdated" } : outcome;
  }
  if (added && snapshot?.conflict) await clearProposal(draft, place.mergeTarget(added), snapshot);
  const action = draft.view.stat(path).bytes === undefined ? "created" : "updated";
  return { action, standing: "missing", note: labelOf(place), snapshot: { base: body } };
}

async function updateBlock(
  place: PlacedBlock,
  entry: BlockEntry,
  block: Block,
  snapshot?: Snapshot,
): Promise<ItemOutcome> {
  const wanted = encode(entry.text);
  if (!snapshot && block.body !== wanted && !place.item.force)
    return { ...ADOPTED, note: `${labelOf(place)} ${ADOPTED.note}`, snapshot: { base: wanted } };
  const { content, ...outcome } = await reconcile(
    place.draft,
    place.mergeTarget(block),
    wanted,
    snapshot ?? { base: wanted },
  );
  if (outcome.action === "conflicted") return outcome;
  place.rewrite(block, content ?? block.body);
  const movedUp = place.moveWithinBudget(entry.budget);
  const note = [labelOf(place), outcome.note, movedUp && "moved to the top"].filter(Boolean).join(", ");
  // Even an unedited block's new text is merged into a file that may be the user's.
  const merged = movedUp || (outcome.action === "updated" && outcome.standing === "outdated");
  return merged ? { ...outcome, action: "merged", standing: "outdated", note } : { ...outcome, note };
}

/** For a block that `isMoving` to another file, it also returns the text to put there. */
export async function uninstallBlock(
  place: PlacedBlock,
  isMoving: boolean,
): Promise<ItemOutcome & { moved?: MovedBlock }> {
  const { draft, item, path } = place;
  const { block, problem } = place.scan();
  if (problem) return refuseMarkers(place, problem);
  if (!block) return {};
  const snapshot = item.snapshot && withOneBase(item.snapshot, block.body, undefined);
  if (snapshot?.conflict) await clearProposal(draft, place.mergeTarget(block), snapshot);

  const isEdited = block.body !== snapshot?.base;
  if (isEdited && !isMoving && !item.discardsEdits && isFilledInByUser(item.address)) {
    place.unwrap(block);
    const note = `${labelOf(place)} has your edits, so only its markers went`;
    return { action: "kept", reason: "unwrapped", standing: "outdated", note };
  }
  const moved = { body: block.body, base: snapshot?.base, isEdited, from: { path, bytes: place.host } };
  if (isEdited && !isMoving) draft.backUp(path);
  place.remove(block);
  const note = draft.read(path) === undefined ? undefined : labelOf(place);
  return { action: "removed", standing: "outdated", note, moved };
}
