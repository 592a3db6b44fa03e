import type { Snapshot } from "../../state/state.ts";
import { type Bytes, isUtf8, plain } from "../../text/bytes.ts";
import { clearProposal, hasLeftoverMarkers, linesLeftOut, merge, type Site, wasSavedAgain } from "./conflict.ts";
import type { Draft } from "./draft.ts";
import { type Outcome, refused } from "./item.ts";

const MAX_MERGE_BYTES = 1024 * 1024;

/** An outcome, and the content to write if there is any. */
export type Reconciled = Outcome & { content?: Bytes };

/** The three-way decision for a file or a block that exists and has a snapshot. */
export async function reconcile(draft: Draft, site: Site, wanted: Bytes, snapshot: Snapshot): Promise<Reconciled> {
  const { item, live } = site;
  const { path } = item.address;
  // A conflict that the user has settled by going back to the old template is no file to upgrade.
  const chosen = snapshot.conflict && !item.resolve && draft.read(`${path}.new`) === undefined;
  if (live === wanted || item.force || (live === snapshot.base && !chosen)) {
    const current: Snapshot = { base: wanted, adopted: snapshot.adopted };
    if (snapshot.conflict) await clearProposal(draft, site, snapshot);
    if (live === wanted) return { action: "skipped", standing: "current", snapshot: current };
    if (live === snapshot.base) return { action: "updated", standing: "outdated", content: wanted, snapshot: current };
    // What was the user's is in the backup from here on, so the file is ours.
    draft.backUp(path);
    return { action: "updated", standing: "edited", note: "forced", content: wanted, snapshot: { base: wanted } };
  }
  if (snapshot.conflict) return followUpConflict(draft, site, wanted, snapshot, snapshot.conflict);
  return mergeEdits(draft, site, wanted, snapshot);
}

async function mergeEdits(
  draft: Draft,
  site: Site,
  wanted: Bytes,
  snapshot: Snapshot,
  ours = site.live,
): Promise<Reconciled> {
  const { item } = site;
  const current: Snapshot = { base: wanted, adopted: snapshot.adopted };
  if (snapshot.base === wanted && !item.repin)
    return { action: "skipped", standing: "edited", note: "your edits kept", snapshot: current };
  if (Math.max(ours.length, snapshot.base.length) > MAX_MERGE_BYTES) {
    return refused(item, "over the 1 MiB limit for a merge; shorten it, or pass --force to replace it");
  }
  if (!isUtf8(ours)) return refused(item, "not UTF-8, so it cannot be merged; save it as UTF-8");
  const { content, clean } = await merge(item, snapshot.base, ours, wanted, item.resolve);
  if (clean) return { action: "merged", standing: "outdated", content, snapshot: current };

  const { path } = item.address;
  const proposal = draft.view.look(`${path}.new`);
  if (proposal.isLink || proposal.isFolder || proposal.refusal || (item.guest && draft.view.isTracked(`${path}.new`))) {
    return refused(item, `conflict, and ${path}.new is in the way; move it`);
  }
  await clearProposal(draft, site, snapshot);
  draft.backUp(path);
  draft.writeBeside(path, ".new", site.fileWith(content));
  return stillOpen(path, { ...snapshot, conflict: { ours, theirs: wanted } });
}

function stillOpen(path: string, snapshot: Snapshot): Outcome {
  return { action: "conflicted", standing: "conflicted", note: `conflict; see ${path}.new`, snapshot };
}

async function followUpConflict(
  draft: Draft,
  site: Site,
  wanted: Bytes,
  snapshot: Snapshot,
  conflict: NonNullable<Snapshot["conflict"]>,
): Promise<Reconciled> {
  const { item, live } = site;
  const { path } = item.address;
  const unreconciled = hasLeftoverMarkers(live, conflict.ours + conflict.theirs);
  if (item.resolve) {
    await clearProposal(draft, site, snapshot);
    draft.backUp(path);
    const ours = unreconciled ? conflict.ours : live;
    const resolved = await mergeEdits(draft, site, wanted, snapshot, ours);
    return resolved.action === "skipped" ? { ...resolved, action: "merged", content: ours } : resolved;
  }
  if (unreconciled) return refused(item, "conflict markers are still in the file; reconcile them");

  const proposal = draft.read(`${path}.new`);
  if (proposal !== undefined && plain(proposal) !== plain(draft.read(path) ?? "")) {
    const mayBeStale = item.address.kind === "block" || live !== conflict.ours;
    if (mayBeStale && draft.backupsOf(path).length === 0) {
      draft.backUp(path);
      draft.warnings.push(
        `${path} may have edits that ${path}.new lacks. Carry them over, or use domestique resolve, which keeps them.`,
      );
    }
    return stillOpen(path, snapshot);
  }
  // Deleting the .new file alone decides nothing, so the conflict is raised again.
  if (proposal === undefined && live === conflict.ours && !wasSavedAgain(draft, item)) {
    return mergeEdits(draft, site, wanted, snapshot);
  }

  await clearProposal(draft, site, snapshot);
  const leftOut = linesLeftOut(snapshot.base, conflict.theirs, live);
  if (leftOut > 0) {
    draft.warnings.push(
      `${path}: the conflict is taken as settled, by a version that leaves out ${leftOut} upstream line(s). --force takes upstream.`,
    );
  }
  const settled = await mergeEdits(draft, site, wanted, { base: conflict.theirs, adopted: snapshot.adopted });
  return settled.action === "skipped" ? { ...settled, action: "merged", note: "conflict settled" } : settled;
}
