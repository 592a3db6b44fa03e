import { type Bytes, decode, isUtf8, plain } from "../../text/bytes.ts";
import type { Sides } from "../../text/merge/lines.ts";
import type { Move } from "../../text/merge/prose.ts";
import { clearProposal, hasLeftoverMarkers, type MergeTarget, merge, removeBackups } from "./conflict.ts";
import type { Draft } from "./draft.ts";
import type { Snapshot } from "./item.ts";
import { type ItemOutcome, refused } from "./item.ts";
import { linesOnlyIn } from "./likeness.ts";

export const MAX_MERGE_BYTES = 1024 * 1024;

const BINARY_CONFLICT: Sides = { base: "", ours: "(your version)\n", theirs: "(the new version)\n" };

/** For an edited copy of ours that has no snapshot. */
export const ADOPTED: ItemOutcome = {
  action: "adopted",
  standing: "edited",
  note: "left as it is: later upstream changes merge in, earlier ones need --force FILE",
};

export const EDITS_KEPT = { action: "skipped", reason: "edited", standing: "edited", note: "your edits kept" } as const;

/** An outcome, and the content to write if there is any. */
export type Reconciled = ItemOutcome & { content?: Bytes };

/** The three-way decision for a file or a block that exists and has a snapshot. */
export async function reconcile(
  draft: Draft,
  target: MergeTarget,
  wanted: Bytes,
  snapshot: Snapshot,
): Promise<Reconciled> {
  const { item, live } = target;
  const { path } = item.address;
  // A user who settled a conflict by restoring the old template chose that text, so it does not count as unedited.
  const chosen = snapshot.conflict && !item.resolve && draft.read(`${path}.new`) === undefined;
  if (live === wanted || item.force || (live === snapshot.base && !chosen)) {
    const current: Snapshot = { base: wanted, adopted: snapshot.adopted };
    if (snapshot.conflict) await clearProposal(draft, target, snapshot);
    if (live === wanted) return { action: "skipped", standing: "current", snapshot: current };
    if (live === snapshot.base) return { action: "updated", standing: "outdated", content: wanted, snapshot: current };
    // The backup now holds the user's text, so an adopted file becomes ours.
    draft.backUp(path);
    return {
      action: "updated",
      reason: "forced",
      standing: "edited",
      note: "forced",
      content: wanted,
      snapshot: { base: wanted },
    };
  }
  if (snapshot.conflict) return followUpConflict(draft, target, wanted, snapshot, snapshot.conflict);
  return mergeEdits(draft, target, wanted, snapshot);
}

function excerpt(text: string): string {
  return `"${text.length > 40 ? `${text.slice(0, 39)}…` : text}"`;
}

/** Such as `your "Use pnpm." is at the end`. */
function describeMoves(moves: Move[]): string | undefined {
  const places = new Set(moves.map(({ text, place }) => `${excerpt(text)} is ${place}`));
  return places.size > 0 ? `your ${[...places].join("; ")}` : undefined;
}

/** Taking one side drops text of the other. The user is told what, and their own is backed up. */
function warnOfLeftOut(draft: Draft, { item, binary }: MergeTarget, sides: Sides, content: Bytes): void {
  const { path } = item.address;
  const dropsUsers = item.resolve === "theirs";
  const lines = linesOnlyIn(dropsUsers ? sides.ours : sides.theirs, [sides.base, content]).filter((line) =>
    line.trim(),
  );
  const [first] = lines;
  if (first === undefined) return;
  const what = binary ? "the content" : `${lines.length} line(s), from ${excerpt(decode(first).trim())},`;
  draft.warnings.push(
    dropsUsers
      ? `${path} leaves out ${what} of yours. Your version is in ${draft.backUp(path)}.`
      : `${path} leaves out ${what} of the new template. domestique --force ${path} takes all of that.`,
  );
}

async function mergeEdits(
  draft: Draft,
  target: MergeTarget,
  wanted: Bytes,
  snapshot: Snapshot,
  ours = target.live,
): Promise<Reconciled> {
  const { item } = target;
  const current: Snapshot = { base: wanted, adopted: snapshot.adopted };
  if (snapshot.base === wanted && !item.repin) return { ...EDITS_KEPT, snapshot: current };
  if (!target.binary && Math.max(ours.length, snapshot.base.length) > MAX_MERGE_BYTES)
    return refused(item, "over the 1 MiB limit for a merge; shorten it, or pass --force FILE to replace it");
  if (!target.binary && !isUtf8(ours)) return refused(item, "not UTF-8, so it cannot be merged; save it as UTF-8");
  const { path } = item.address;
  const { content, conflicts, moves } = target.binary
    ? { content: item.resolve === "ours" ? ours : wanted, conflicts: [BINARY_CONFLICT], moves: [] }
    : await merge(item, snapshot.base, ours, wanted, item.resolve);
  if (item.resolve && conflicts.length > 0)
    warnOfLeftOut(draft, target, { base: snapshot.base, ours, theirs: wanted }, content);
  if (item.resolve || conflicts.length === 0) {
    const note = describeMoves(moves);
    return { action: "merged", reason: "edited", standing: "outdated", note, conflicts, content, snapshot: current };
  }

  const proposal = draft.view.stat(`${path}.new`);
  if (proposal.isLink || proposal.isFolder || proposal.refusal || (item.guest && draft.view.isTracked(`${path}.new`))) {
    return refused(item, `conflict, and ${path}.new is in the way; move it`);
  }
  await clearProposal(draft, target, snapshot);
  draft.backUp(path);
  draft.writeBeside(path, ".new", target.fileWith(content));
  return stillOpen(path, { ...snapshot, conflict: { ours, theirs: wanted } });
}

function stillOpen(path: string, snapshot: Snapshot): ItemOutcome {
  return {
    action: "conflicted",
    reason: "conflict",
    standing: "conflicted",
    note: `conflict; see ${path}.new`,
    snapshot,
  };
}

async function followUpConflict(
  draft: Draft,
  target: MergeTarget,
  wanted: Bytes,
  snapshot: Snapshot,
  conflict: NonNullable<Snapshot["conflict"]>,
): Promise<Reconciled> {
  const { item, live } = target;
  const { path } = item.address;
  const unreconciled = !target.binary && hasLeftoverMarkers(live, conflict.ours + conflict.theirs);
  if (item.resolve) {
    await clearProposal(draft, target, snapshot);
    const ours = unreconciled ? conflict.ours : live;
    const resolved = await mergeEdits(draft, target, wanted, snapshot, ours);
    const keepsUsersText = linesOnlyIn(live, [snapshot.base, resolved.content ?? ours]).every((line) => !line.trim());
    if (keepsUsersText) removeBackups(draft, path);
    else draft.backUp(path);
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
  if (proposal === undefined && live === conflict.ours) {
    draft.notes.push(`To keep your version of ${path} where the two clash: domestique resolve ${path} --ours`);
    return mergeEdits(draft, target, wanted, snapshot);
  }

  await clearProposal(draft, target, snapshot);
  const leftOut = target.binary ? 0 : linesOnlyIn(conflict.theirs, [snapshot.base, live]).length;
  if (leftOut > 0) {
    draft.warnings.push(
      `${path}: the conflict is taken as settled, by a version that leaves out ${leftOut} upstream line(s). domestique --force ${path} takes upstream.`,
    );
  }
  const settled = await mergeEdits(draft, target, wanted, { base: conflict.theirs, adopted: snapshot.adopted });
  return settled.action === "skipped" ? { ...settled, action: "merged", note: "conflict settled" } : settled;
}
