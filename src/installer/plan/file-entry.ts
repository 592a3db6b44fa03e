import type { FileEntry } from "../../state/entry.ts";
import type { Snapshot } from "../../state/state.ts";
import { type Bytes, encode, plain, styledLike } from "../../text/bytes.ts";
import { clearProposal, type Site } from "./conflict.ts";
import type { Draft } from "./draft.ts";
import type { Item, Outcome } from "./item.ts";
import { reconcile } from "./reconcile.ts";

/** Whether `live` began as a copy of `template`: it still has a third of the template's lines of text. */
function derivesFrom(live: Bytes, template: Bytes): boolean {
  const present = new Set(live.split("\n"));
  const lines = template.split("\n").filter((line) => /\w/.test(line) && !/^(?:name|model|tools)\b/.test(line));
  return lines.filter((line) => present.has(line)).length * 3 >= lines.length;
}

const USERS_OWN: Outcome = { action: "kept", standing: "edited", note: "your own file; move it away to get ours" };

export async function planFile(draft: Draft, item: Item<FileEntry>): Promise<Outcome> {
  const { path } = item.address;
  const wanted = item.wanted && encode(item.wanted.text);
  const bytes = draft.read(path);
  const site: Site = { item, live: plain(bytes ?? ""), fileWith: (content) => styledLike(bytes ?? "", content) };
  if (bytes === undefined) {
    if (item.snapshot?.conflict) await clearProposal(draft, site, item.snapshot);
    if (wanted === undefined) return {};
    draft.write(path, wanted);
    return { action: "created", standing: "missing", snapshot: { base: wanted } };
  }

  const unproven = item.snapshot?.legacy || item.snapshot?.adopted;
  const unrelated = unproven && site.live !== wanted && !derivesFrom(site.live, item.snapshot?.base ?? "");
  if (wanted === undefined) return item.snapshot ? removeFile(draft, site, item.snapshot, unrelated) : {};
  if (unrelated && item.snapshot?.legacy) return USERS_OWN;

  if (!item.snapshot) {
    const identical = site.live === wanted;
    if (identical)
      return { action: "skipped", standing: "current", snapshot: { base: wanted, adopted: !item.installedBefore } };
    if (!item.installedBefore && !derivesFrom(site.live, wanted)) return USERS_OWN;
  }
  const snapshot = item.snapshot ?? { base: wanted, adopted: true };
  if (!item.force && (!item.snapshot || unrelated)) {
    const note = "left as it is: later upstream changes merge in, earlier ones need --force";
    return item.snapshot ? { ...USERS_OWN, snapshot } : { action: "adopted", standing: "edited", note, snapshot };
  }
  const { content, ...outcome } = await reconcile(draft, site, wanted, snapshot);
  if (content !== undefined && content !== site.live) draft.write(path, site.fileWith(content));
  return outcome;
}

async function removeFile(draft: Draft, site: Site, snapshot: Snapshot, unrelated = false): Promise<Outcome> {
  const { path } = site.item.address;
  if (snapshot.conflict) await clearProposal(draft, site, snapshot);
  if (snapshot.adopted || unrelated) return { action: "kept", note: "was here before domestique" };
  if (draft.view.look(path).isLink) return { action: "kept", note: "a link of yours" };

  // The conflict's backup only repeats the file.
  for (const backup of snapshot.conflict ? draft.backupsOf(path) : []) {
    draft.write(backup, undefined);
    draft.changes.push({ path: backup, action: "removed", note: "the same as the file" });
  }
  const edited = site.live !== snapshot.base;
  const copy = edited && !site.item.force ? draft.setAside(path, "uninstalled") : undefined;
  draft.write(path, undefined);
  if (copy) return { action: "kept", standing: "outdated", note: `modified; now ${copy}` };
  return { action: "removed", standing: "outdated", note: edited ? "modified, --force" : undefined };
}
