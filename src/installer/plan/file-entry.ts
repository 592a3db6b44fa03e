// Plans a whole file.
import type { FileEntry } from "../../clients/entry.ts";
import type { InstalledEntry } from "../../state/state.ts";
import { isAsInstalled, type View } from "../../state/view.ts";
import { type Bytes, encode, lineEnding, plain, styledLike } from "../../text/bytes.ts";
import { digest } from "../../text/digest.ts";
import { clearProposal, type MergeTarget, removeBackups } from "./conflict.ts";
import type { Draft } from "./draft.ts";
import type { Item, ItemOutcome, Snapshot } from "./item.ts";
import type { EntryClaims } from "./items.ts";
import { derivesFrom, withOneBase } from "./likeness.ts";
import type { PlanChange, Write } from "./plan.ts";
import { ADOPTED, EDITS_KEPT, MAX_MERGE_BYTES, reconcile } from "./reconcile.ts";

const USERS_OWN: ItemOutcome = {
  action: "kept",
  reason: "users-own",
  standing: "edited",
  note: "your own file; move it away to get ours",
};

const contents = new WeakMap<FileEntry, Bytes>();

/** The file exactly as it is created. Several steps ask, and encoding a large collection is slow. */
export function contentOf(entry: FileEntry): Bytes {
  const content = entry.bytes ?? contents.get(entry) ?? encode(entry.text);
  contents.set(entry, content);
  return content;
}

/** Whether the file is never merged. A text that is too large for that is handled as a binary is. */
function isBinary({ text, bytes }: FileEntry): boolean {
  return bytes !== undefined || text.length > MAX_MERGE_BYTES;
}

/** What the state records of a wanted file, besides its text. */
export function traitsOf(wanted: FileEntry): Partial<InstalledEntry> {
  const { executable, mandatory, part } = wanted;
  const [binary, content] = [isBinary(wanted) || undefined, contentOf(wanted)];
  const exact = binary || plain(content) === content ? undefined : digest(content);
  return { executable, mandatory, part, binary, exact, crlf: (exact && lineEnding(content) === "\r\n") || undefined };
}

/** How a file stands that is wanted as it was last installed. */
export function unchangedFile(view: View, claims: EntryClaims): PlanChange {
  const { path } = claims[0].address;
  const installed = claims.find((claim) => claim.installed)?.installed;
  const clients = [...new Set(claims.map(({ client }) => client.id))];
  if (view.stat(path).size === undefined) return { path, action: "skipped", standing: "missing", clients };
  return installed && isAsInstalled(view, installed)
    ? { path, action: "skipped", standing: "current", clients }
    : { path, ...EDITS_KEPT, clients };
}

/**
 * The file with this plain content. Line endings merge like the text: they follow upstream's, unless the user's editor
 * or git has converted them.
 */
function restyled({ wanted, snapshot, force }: Item<FileEntry>, bytes: Bytes, content: Bytes): Bytes {
  if (!wanted || !snapshot) return styledLike(bytes, content);
  const upstream = contentOf(wanted);
  const isUpstreamsBytes = snapshot.exact ? digest(bytes) === snapshot.exact : bytes === snapshot.base;
  if (content === plain(upstream) && (isUpstreamsBytes || force)) return upstream;
  const hasUpstreamsEndings = (lineEnding(bytes) === "\r\n") === (snapshot.crlf === true);
  return styledLike(bytes, content, lineEnding(hasUpstreamsEndings ? upstream : bytes));
}

export async function planFile(draft: Draft, item: Item<FileEntry>): Promise<ItemOutcome> {
  const { path } = item.address;
  const bytes = draft.read(path);
  const binary = item.wanted ? isBinary(item.wanted) : item.snapshot?.binary === true;
  const normalized = (content: Bytes): Bytes => (binary ? content : plain(content));
  const live = normalized(bytes ?? "");
  const file: MergeTarget = {
    item,
    live,
    binary,
    fileWith: (content) => (binary ? content : restyled(item, bytes ?? "", content)),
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
  const isOurs = outcome.snapshot !== undefined && outcome.reason !== "users-own";
  const modes = isOurs ? modeChange(draft, item) : undefined;
  const isRewritten = content !== undefined && content !== live;
  const after = isRewritten || (isOurs && hasNewStyle(item, bytes, live)) ? file.fileWith(content ?? live) : bytes;
  if (after !== bytes || modes) {
    draft.write(path, after, { userText: (content ?? live) !== wanted, ...modes });
    const note = after === bytes ? "its mode" : "its line endings";
    if (outcome.action === "skipped") Object.assign(outcome, { action: "updated", standing: "outdated", note });
  }
  if (!item.wanted.mandatory || !outcome.snapshot || (content ?? live) === wanted || outcome.action === "conflicted")
    return outcome;
  return { ...outcome, reason: "mandatory-edited", note: "edited, but its pack makes it mandatory" };
}

/** Whether a file whose text stays is to be written all the same, since upstream saves it in another way. */
function hasNewStyle({ wanted, snapshot, force }: Item<FileEntry>, bytes: Bytes, live: Bytes): boolean {
  if (!wanted || !snapshot || snapshot.conflict || snapshot.adopted || bytes === contentOf(wanted)) return false;
  if (live !== plain(contentOf(wanted))) return traitsOf(wanted).crlf !== snapshot.crlf;
  return force || bytes === snapshot.base || digest(bytes) === snapshot.exact;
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

/** A snapshot does not prove that the file is ours if we adopted it, or if another tool took the snapshot. */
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

  if (snapshot.conflict) removeBackups(draft, path);
  const edited = live !== snapshot.base;
  const copy = edited && !item.discardsEdits ? draft.setAside(path, "uninstalled") : undefined;
  draft.write(path, undefined);
  if (copy) return { action: "kept", reason: "set-aside", standing: "outdated", note: `modified; now ${copy}` };
  return { action: "removed", standing: "outdated", note: edited ? "modified, --force" : undefined };
}
