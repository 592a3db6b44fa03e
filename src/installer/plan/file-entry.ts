// Plans a whole file.
import type { FileEntry } from "../../state/entry.ts";
import type { Snapshot } from "../../state/state.ts";
import { type Bytes, encode, plain, styledLike } from "../../text/bytes.ts";
import { clearProposal, type MergeTarget } from "./conflict.ts";
import type { Draft } from "./draft.ts";
import type { Item, ItemOutcome } from "./item.ts";
import { derivesFrom, withOneBase } from "./likeness.ts";
import type { Write } from "./plan.ts";
import { ADOPTED, reconcile } from "./reconcile.ts";

const USERS_OWN: ItemOutcome = {
  action: "kept",
  reason: "users-own",
  standing: "edited",
  note: "your own file; move it away to get ours",
};

/** The file exactly as it is created. */
export function contentOf({ text, bytes }: FileEntry): Bytes {
  return bytes ?? encode(text);
}

export async function planFile(draft: Draft, item: Item<FileEntry>): Promise<ItemOutcome> {
  const { path } = item.address;
  const bytes = draft.read(path);
  const binary = item.wanted ? item.wanted.bytes !== undefined : item.snapshot?.binary === true;
  const normalized = (content: Bytes): Bytes => (binary ? content : plain(content));
  const live = normalized(bytes ?? "");
  const file: MergeTarget = {
    item,
    live,
    binary,
    fileWith: (content) => (binary ? content : styledLike(bytes ?? "", content)),
  };
  if (!item.wanted) return removeFile(draft, file);

  const wanted = normalized(contentOf(item.wanted));
  // A full disk or a power cut can leave a file empty, and nobody means that as an edit.
  const isTruncated = bytes === "" && wanted !== "" && item.snapshot !== undefined && !item.snapshot.adopted;
  if (bytes === undefined || isTruncated) {
    if (item.snapshot?.conflict) await clearProposal(draft, file, item.snapshot);
    draft.write(path, contentOf(item.wanted), item.wanted.executable ? { mode: 0o755 } : {});
    const reason = item.snapshot ? "restored" : undefined;
    return { action: "created", reason, standing: "missing", snapshot: { base: wanted } };
  }

  const { content, ...outcome } = await updateFile(draft, file, wanted);
  const modes = outcome.snapshot && outcome.reason !== "users-own" ? modeChange(draft, item) : undefined;
  if (content !== undefined && content !== live)
    draft.write(path, file.fileWith(content), { userText: content !== wanted, ...modes });
  else if (modes) {
    draft.write(path, bytes, modes);
    if (outcome.action === "skipped")
      Object.assign(outcome, { action: "updated", standing: "outdated", note: "its mode" });
  }
  if (!item.wanted.mandatory || !outcome.snapshot || (content ?? live) === wanted || outcome.action === "conflicted")
    return outcome;
  return { ...outcome, reason: "mandatory-edited", note: "edited, but its pack makes it mandatory" };
}

/** The user's mode stays, unless upstream has changed whether the file is executable. */
function modeChange(
  { view }: Draft,
  { address, wanted, snapshot }: Item<FileEntry>,
): Pick<Write, "mode" | "modeBefore"> | undefined {
  const { mode: modeBefore = 0o644 } = view.stat(address.path);
  if (!snapshot || wanted?.executable === snapshot.executable) return undefined;
  const mode = wanted?.executable ? modeBefore | ((modeBefore & 0o444) >> 2) : modeBefore & ~0o111;
  return mode === modeBefore ? undefined : { mode, modeBefore };
}

/** A snapshot does not prove that the file is ours if we adopted it, or if domestique.sh took the snapshot. */
function isUnrelated(live: Bytes, { base, adopted, unproven }: Snapshot): boolean {
  return (adopted || unproven) === true && live !== base && !derivesFrom(live, base);
}

async function updateFile(draft: Draft, file: MergeTarget, wanted: Bytes): ReturnType<typeof reconcile> {
  const { item, live } = file;
  if (item.snapshot) {
    const snapshot = withOneBase(item.snapshot, live, wanted);
    if (live !== wanted && isUnrelated(live, snapshot)) {
      if (snapshot.unproven) return USERS_OWN;
      if (!item.force) return { ...USERS_OWN, snapshot };
    }
    return reconcile(draft, file, wanted, snapshot);
  }
  const snapshot: Snapshot = { base: wanted, adopted: item.hadInstall ? undefined : true };
  if (live === wanted) return { action: "skipped", standing: "current", snapshot };
  if (!item.isListed && (file.binary || !derivesFrom(live, wanted))) return USERS_OWN;
  const adopted: Snapshot = { base: wanted, adopted: item.isListed ? undefined : true };
  return item.force ? reconcile(draft, file, wanted, adopted) : { ...ADOPTED, snapshot: adopted };
}

async function removeFile(draft: Draft, file: MergeTarget): Promise<ItemOutcome> {
  const { item, live } = file;
  const { path } = item.address;
  if (!item.snapshot) return {};
  const snapshot = withOneBase(item.snapshot, live, undefined);
  if (snapshot.conflict) await clearProposal(draft, file, snapshot);
  if (draft.read(path) === undefined) return {};
  if (snapshot.adopted || isUnrelated(live, snapshot))
    return { action: "kept", reason: "users-own", note: "was here before domestique" };
  if (draft.view.stat(path).isLink) return { action: "kept", reason: "users-own", note: "a link of yours" };

  // The conflict's backup only repeats the file.
  for (const backup of snapshot.conflict ? draft.backupsOf(path) : []) {
    draft.write(backup, undefined);
    draft.changes.push({ path: backup, action: "removed", note: "the same as the file" });
  }
  const edited = live !== snapshot.base;
  const copy = edited && !item.discardsEdits ? draft.setAside(path, "uninstalled") : undefined;
  draft.write(path, undefined);
  if (copy) return { action: "kept", reason: "set-aside", standing: "outdated", note: `modified; now ${copy}` };
  return { action: "removed", standing: "outdated", note: edited ? "modified, --force" : undefined };
}
