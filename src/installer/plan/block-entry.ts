import type { BlockEntry } from "../../state/entry.ts";
import type { Snapshot } from "../../state/state.ts";
import { type Bytes, encode } from "../../text/bytes.ts";
import type { Block } from "../../text/markers.ts";
import { clearProposal } from "./conflict.ts";
import { type Outcome, refused } from "./item.ts";
import type { PlacedBlock } from "./placed-block.ts";
import { reconcile } from "./reconcile.ts";

/** The user fills these in, so what they wrote stays in the file when the block goes. */
const FILLED_IN_BY_USER = ["contract", "facts", "workspace"];

/** The policy as it stood in the file that it is moving out of. */
export interface MovedBlock {
  body: Bytes;
  snapshot?: Snapshot;
}

function labelOf({ item }: PlacedBlock): string {
  return item.address.name === "policy" ? "managed block" : `${item.address.name} block`;
}

function refuseMarkers({ item, markers }: PlacedBlock, problem: string): Outcome {
  return refused(item, `${problem}; leave one ${markers.begin} line, then one ${markers.end} line`);
}

export async function installBlock(place: PlacedBlock, entry: BlockEntry, moved?: MovedBlock): Promise<Outcome> {
  const { draft, item, path } = place;
  if (/^(?:\xff\xfe|\xfe\xff)/.test(place.host))
    return refused(item, "UTF-16, which the clients garble; save it as UTF-8");
  const { block, problem } = place.scan();
  if (problem) return refuseMarkers(place, problem);

  const bringsEdits = moved !== undefined && moved.body !== moved.snapshot?.base && moved.body !== block?.body;
  if (block && !(bringsEdits && block.body === item.snapshot?.base)) {
    if (bringsEdits)
      draft.warnings.push(`${path} now holds the one policy. Your edits to the other are in its backup.`);
    return updateBlock(place, entry, block, item.snapshot);
  }

  const body = moved?.body ?? encode(entry.text);
  if (block) place.rewrite(block, body);
  else place.add(body, entry);
  const added = place.scan().block;
  if (added && moved) {
    const outcome = await updateBlock(place, entry, added, moved.snapshot && { base: moved.snapshot.base });
    return outcome.action === "skipped" ? { ...outcome, action: "merged", standing: "outdated" } : outcome;
  }
  if (added && item.snapshot?.conflict) await clearProposal(draft, place.site(added), item.snapshot);
  const action = draft.view.look(path).bytes === undefined ? "created" : "updated";
  return { action, standing: "missing", note: labelOf(place), snapshot: { base: body } };
}

async function updateBlock(place: PlacedBlock, entry: BlockEntry, block: Block, snapshot?: Snapshot): Promise<Outcome> {
  const wanted = encode(entry.text);
  if (!snapshot && block.body !== wanted && !place.item.force) {
    const note = `${labelOf(place)} left as it is: later upstream changes merge in, earlier ones need --force`;
    return { action: "adopted", standing: "edited", note, snapshot: { base: wanted } };
  }
  const { content, ...outcome } = await reconcile(place.draft, place.site(block), wanted, snapshot ?? { base: wanted });
  if (outcome.action === "conflicted") return outcome;
  place.rewrite(block, content ?? block.body);
  const raised = place.raiseInto(entry.budget);
  const note = [labelOf(place), outcome.note, raised && "moved to the top"].filter(Boolean).join(", ");
  // Even an unedited block's new text is merged into a file that may be the user's.
  const merged = raised || (outcome.action === "updated" && outcome.standing === "outdated");
  return merged ? { ...outcome, action: "merged", standing: "outdated", note } : { ...outcome, note };
}

/** Also returns the block's text, in case it goes on in another file. */
export async function uninstallBlock(place: PlacedBlock): Promise<Outcome & { moved?: MovedBlock }> {
  const { draft, item, path } = place;
  const { block, problem } = place.scan();
  if (problem) return refuseMarkers(place, problem);
  if (!block) return {};
  if (item.snapshot?.conflict) await clearProposal(draft, place.site(block), item.snapshot);

  const edited = block.body !== item.snapshot?.base;
  if (edited && !item.force && FILLED_IN_BY_USER.includes(item.address.name)) {
    place.unwrap(block);
    return { action: "kept", standing: "outdated", note: `${labelOf(place)} has your edits, so only its markers went` };
  }
  if (edited) draft.backUp(path);
  place.remove(block);
  const note = draft.read(path) === undefined ? undefined : labelOf(place);
  return { action: "removed", standing: "outdated", note, moved: { body: block.body, snapshot: item.snapshot } };
}
